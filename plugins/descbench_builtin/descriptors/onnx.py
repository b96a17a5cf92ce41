"""Learned features: one output of an ONNX network whose only input is a batch of images.

The input is (n, channels, height, width) or (n, height, width, channels), with 1 or 3 channels. The network runs on
one thread, like every other stage, and its operations are not counted.
"""

import importlib.util
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

import descbench
from descbench_builtin.numerics.gradients import grey

_INPUT_TYPES = {"tensor(float)": "f4", "tensor(float16)": "f2", "tensor(double)": "f8", "tensor(uint8)": "u1"}


@dataclass(frozen=True)
class _Network:
    """A session and what its input takes. An axis that may have any length is None."""

    session: Any
    dtype: str
    channels_first: bool
    batch: int | None
    channels: int
    height: int | None
    width: int | None


class Onnx(descbench.Descriptor):
    """The output of a neural network in an ONNX file."""

    name = "onnx"
    file: Path | None = descbench.param(None, "The network, with its weights in the same file.")
    output: str | None = descbench.param(None, "The name of the output to take; none takes the first.")
    mean: tuple[float, ...] = descbench.param((0.0,), "Taken from pixels of 0 to 1: one value, or one a channel.")
    std: tuple[float, ...] = descbench.param((1.0,), "What pixels are then divided by: one value, or one a channel.")
    maps: Literal["flatten", "mean", "local"] = descbench.param(
        "flatten", "What becomes of feature maps: one long row, their means, or a local row for each place."
    )

    @classmethod
    def unavailable(cls) -> str | None:
        missing = importlib.util.find_spec("onnxruntime") is None
        return "It needs ONNX Runtime: pip install onnxruntime" if missing else None

    @property
    def wants(self) -> dict[str, object]:  # type: ignore[override]
        if self.unavailable():
            return {}
        network = self._network()
        side = max(network.height or 0, network.width or 0)
        return {"colour": network.channels == 3} | ({"size": side} if side else {})

    def validate(self) -> None:
        if self.unavailable():
            return
        network = self._network()
        outputs = [output.name for output in network.session.get_outputs()]
        if self.output is not None and self.output not in outputs:
            raise descbench.unknown("output of the network:", self.output, outputs)
        if {len(self.mean), len(self.std)} - {1, network.channels} or 0 in self.std:
            problem = f"mean and std need one value, or one for each of {network.channels} channels, and no std of 0"
            raise descbench.InputError(f"The descriptor onnx: {problem}.")

    def describe(self, batch: descbench.Batch, regions: descbench.Regions) -> descbench.Rows:
        if (np.diff(regions.offsets) != 1).any():
            raise descbench.InputError("A network describes whole crops. Use detector=whole; maps=local gives rows.")
        network = self._network()
        outputs = self._run(network, self._inputs(network, batch.images))
        if outputs.ndim != 4 or self.maps == "flatten":
            return descbench.Rows.of(outputs.reshape(len(batch), -1))
        maps = np.moveaxis(outputs, 1, -1) if network.channels_first else outputs
        if self.maps == "mean":
            return descbench.Rows.of(maps.mean(axis=(1, 2), dtype=np.float32))
        y, x = ((np.arange(length) + 0.5) * 2 / length - 1 for length in maps.shape[1:3])
        places = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
        offsets = descbench.offsets_of([len(places)] * len(batch))
        return descbench.Rows.of(maps.reshape(-1, maps.shape[3]), offsets, np.tile(places, (len(batch), 1)))

    def _network(self) -> _Network:
        if reason := self.unavailable():
            raise descbench.InputError(f"The descriptor onnx cannot run. {reason}")
        if self.file is None:
            raise descbench.InputError("The descriptor onnx needs a network: onnx[file=model.onnx].")
        with descbench.charged_to(None):
            return _open(self.file, self.file.stat().st_mtime_ns)

    def _inputs(self, network: _Network, images: descbench.Floats) -> descbench.Array:
        import cv2

        size = (network.width or images.shape[2], network.height or images.shape[1])
        if size != images.shape[2:0:-1]:
            images = np.array([cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images], np.float32)
        if images.ndim == 4 and network.channels == 1:
            images = grey(images)
        planes = images if images.ndim == 4 else np.repeat(images[..., None], network.channels, axis=3)
        scaled = (planes - np.array(self.mean, np.float32)) / np.array(self.std, np.float32)
        scaled = np.rint(scaled * 255).clip(0, 255) if network.dtype == "u1" else scaled
        return np.ascontiguousarray(np.moveaxis(scaled, -1, 1) if network.channels_first else scaled, network.dtype)

    def _run(self, network: _Network, inputs: descbench.Array) -> descbench.Array:
        session, step = network.session, network.batch or len(inputs)
        wanted, fed = [self.output or session.get_outputs()[0].name], session.get_inputs()[0].name
        # A network with a fixed batch size gets its last batch filled up with repeats.
        parts = [
            session.run(wanted, {fed: inputs.take(range(first, first + step), axis=0, mode="clip")})[0]
            for first in range(0, len(inputs), step)
        ]
        if np.shape(parts[0])[:1] != (step,):
            raise ValueError(f"wrong shape: the output {wanted[0]} is {np.shape(parts[0])} for {step} images")
        return np.concatenate(parts)[: len(inputs)]


@lru_cache(maxsize=4)
def _open(file: Path, changed: int) -> _Network:
    """`changed` is only part of the key, so that a file that is exported again is read again."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(file.read_bytes(), options, ["CPUExecutionProvider"])
    except Exception as error:
        raise descbench.InputError(f"{file} is not an ONNX network with its weights inside it: {error}") from None
    inputs = session.get_inputs()
    shape = [length if isinstance(length, int) else None for length in inputs[0].shape] if len(inputs) == 1 else []
    if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3} or inputs[0].type not in _INPUT_TYPES:
        found = ", ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)
        raise descbench.InputError(f"{file} must take one batch of images with 1 or 3 channels, but takes: {found}.")
    first = shape[1] in (1, 3)
    channels, height, width = shape[1:] if first else (shape[3], *shape[1:3])
    return _Network(session, _INPUT_TYPES[inputs[0].type], first, shape[0], channels or 1, height, width)
