"""Upright SIFT with 4-pixel cells at a stride of 4, at the 81 points of a 48 x 48 crop that VLFeat describes.

VLFeat runs in its fast mode, which like ours weighs whole cells, and neither side blurs first.
"""

import ctypes

import common
import numpy as np

WORK, PEER, UNIT, TARGET = "Upright dense SIFT, 81 points", "VLFeat `dsift`, flat window", "crop", 2
CONDA = "vlfeat"
CELL, STRIDE, SIDE = 4, 4, 9


class DsiftFilter(ctypes.Structure):
    """VlDsiftFilter as far as its output; the library's accessors are inline functions, which it does not export."""

    _fields_ = (
        ("size_steps_and_bounds", ctypes.c_int * 8),
        ("geometry", ctypes.c_int * 5),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("n_frames", ctypes.c_int),
        ("length", ctypes.c_int),
        ("frames", ctypes.c_void_p),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


def inputs(limit):
    return common.crops(limit=limit or 256)


def ours(data):
    import descbench
    from descbench_builtin.numerics.keypoints import squares

    sift = descbench.create("descriptor", "sift", smoothing=0)
    centres = 0.5 + 1.5 * CELL + STRIDE * np.arange(SIDE)
    boxes = squares(np.array([(x, y) for y in centres for x in centres]), 4 * CELL)

    def work():
        batches = common.batches(data["images"])
        return np.concatenate([sift.describe(b, descbench.Regions.repeated(boxes, len(b))).values for b in batches])

    return work


def peer(data):
    library = ctypes.CDLL(str(next((common.PEERS / CONDA / "lib").glob("libvl.*"))))
    library.vl_dsift_new_basic.restype = ctypes.POINTER(DsiftFilter)
    library.vl_dsift_process.argtypes = (ctypes.POINTER(DsiftFilter), ctypes.c_void_p)
    dsift, images = library.vl_dsift_new_basic(48, 48, STRIDE, CELL), data["images"]
    dsift.contents.flat_window = 1
    # The first call allocates the output, which later calls reuse.
    library.vl_dsift_process(dsift, images.ctypes.data)
    described = np.ctypeslib.as_array(dsift.contents.descriptors, (dsift.contents.n_frames, dsift.contents.length))

    def work():
        rows = np.empty((len(images), *described.shape), np.float32)
        for image, out in zip(images, rows, strict=True):
            library.vl_dsift_process(dsift, image.ctypes.data)
            out[:] = described
        return rows.reshape(-1, 128)

    return work


def check(data, ours, peer):
    cosine = common.cosines(ours, peer).mean()
    return cosine > 0.98, f"mean cosine {cosine:.3f}"
