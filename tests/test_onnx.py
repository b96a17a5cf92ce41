import numpy as np
import pytest
from support import shape_samples

import descbench
from descbench.recipe import load_recipe

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")


def network(path, shape, pool=True):
    """Means of 4 x 4 cells or, without `pool`, the input itself."""
    cells = {"kernel_shape": [4, 4], "strides": [4, 4]} if pool else {}
    node = onnx.helper.make_node("AveragePool" if pool else "Identity", ["x"], ["y"], **cells)
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in (("x", shape), ("y", None)))
    graph = onnx.helper.make_graph([node], "network", [x], [y])
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9), path)
    return path


def describe(file, options=""):
    branch = load_recipe(f"onnx[file={file}{options}]").branches[0]
    batch = branch.prepare.prepare(shape_samples(1))
    return batch.images, branch.descriptor.describe(batch, branch.detector.detect(batch))


@pytest.mark.parametrize("batch", ["n", 1, 2])
def test_the_crop_is_prepared_as_the_network_asks(tmp_path, batch):
    images, rows = describe(network(tmp_path / "net.onnx", [batch, 1, 32, 32]), ",mean=[0.5],std=[0.25]")
    expected = (images.reshape(3, 8, 4, 8, 4).mean(axis=(2, 4)) - 0.5) / 0.25
    assert np.allclose(rows.values, expected.reshape(3, -1), atol=1e-5)


def test_channels_may_come_last_and_sizes_be_free_or_oblong(tmp_path):
    images, rows = describe(network(tmp_path / "last.onnx", ["n", "h", "w", 3], pool=False), ",maps=mean")
    assert images.shape == (3, 48, 48, 3) and np.allclose(rows.values, images.mean(axis=(1, 2)), atol=1e-4)
    images, rows = describe(network(tmp_path / "wide.onnx", ["n", 1, 8, 16]), ",maps=local,colour=true")
    assert rows.counts.tolist() == [8] * 3
    assert rows.positions[[0, 1, 7]].tolist() == [[-0.75, -0.5], [-0.25, -0.5], [0.75, 0.5]]
    assert rows.values[1, 0] == pytest.approx(images[0, :8, 4:8].mean(), abs=1e-3)


def test_it_passes_check_and_a_saved_model_carries_the_network(tmp_path):
    file = network(tmp_path / "net.onnx", ["n", 3, 32, 32])
    descbench.check(f"onnx[file={file}]")
    model, samples = descbench.fit(f"onnx[file={file}]", shape_samples(6)), shape_samples(2, 1)
    expected = model.predict(samples).scores
    descbench.save_model(model, tmp_path / "model.dbm")
    file.unlink()
    assert np.array_equal(descbench.load_model(tmp_path / "model.dbm").predict(samples).scores, expected)


def test_mistakes_are_explained(tmp_path):
    good = network(tmp_path / "net.onnx", ["n", 1, 8, 8])
    (tmp_path / "text.onnx").write_text("not a network")
    for method, message in {
        "onnx": "needs a network",
        f"onnx[file={tmp_path / 'text.onnx'}]": "is not an ONNX network",
        f"onnx[file={network(tmp_path / 'flat.onnx', ['n', 64], pool=False)}]": "one batch of images",
        f"onnx[file={good},output=z]": "Choose from: y",
        f"onnx[file={good},mean=[1,2,3]]": "mean and std",
    }.items():
        with pytest.raises(descbench.InputError, match=message):
            load_recipe(method)
