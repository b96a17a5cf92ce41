import pickle
import subprocess
import sys
from typing import Literal

import cloudpickle
import numpy as np
import pytest
from support import shape_samples

import descbench


def describe(function, boxes=None, colour=False, **values):
    batch = descbench.create("preparation", "resize", colour=colour).prepare(shape_samples(1))
    regions = descbench.Regions.repeated(np.array([[24, 24, 48, 48, 0, 1]] if boxes is None else boxes), len(batch))
    with descbench.charged_to("function"):
        return batch, function.descbench_plugin(**values).describe(batch, regions)


@descbench.descriptor
def quarters(image, gain: float = 1.0):
    """Sums of the four quarters."""
    return gain * image.reshape(2, 24, 2, 24).sum(axis=(1, 3)).ravel()


def test_a_global_function_gives_one_row_a_crop_and_stays_callable():
    batch, rows = describe(quarters, gain=2)
    assert np.allclose(rows.values, [quarters(image, 2) for image in batch.images])
    assert rows.counts.tolist() == [1, 1, 1]
    assert quarters.descbench_plugin.function is quarters
    assert quarters.descbench_plugin.summary() == "Sums of the four quarters."


def test_local_rows_may_vary_in_number_and_be_absent():
    returns = iter([np.ones((2, 5)), [], np.ones((3, 5), bool)])
    _, rows = describe(descbench.descriptor(name="local")(lambda image: next(returns)))
    assert (rows.counts.tolist(), rows.values.shape, rows.values.dtype) == ([2, 0, 3], (5, 5), np.float32)


def test_keyword_arguments_are_validated_parameters():
    table = np.arange(3)

    @descbench.descriptor(name="tuned", size=32, colour=True, invariances=["rotation"])
    def function(image, bins=8, *, norm: Literal["l1", "l2"] = "l1", k: int = descbench.param(2, "K.", ge=1), t=table):
        return [bins, k, t.sum()]

    plugin = function.descbench_plugin
    assert plugin(bins="4").values == {"bins": 4, "norm": "l1", "k": 2}
    assert (plugin.name, plugin.wants, plugin().invariances) == ("tuned", {"size": 32, "colour": True}, ("rotation",))
    assert function(None) == [8, 2, 3]
    for wrong in ({"bins": 1.5}, {"norm": "l3"}, {"k": 0}, {"bin": 1}):
        with pytest.raises(descbench.InputError, match=next(iter(wrong))):
            plugin(**wrong)


@pytest.mark.parametrize(("ops", "total"), [(None, None), (100, 300), (lambda image, k: k * image.size, 6 * 48 * 48)])
def test_operations_are_counted_as_declared(ops, total):
    with descbench.measuring() as costs:
        describe(descbench.descriptor(name="counted", ops=ops)(lambda image, k=2: [k]))
    assert costs["function"].ops == total


def test_a_function_may_change_its_input_and_reuse_its_output():
    buffer = np.zeros(1, np.float32)

    @descbench.descriptor
    def careless(image):
        buffer[0] = image.mean()
        image[:] = 0
        return descbench.Rows.of(buffer[None])

    batch, rows = describe(careless)
    assert batch.images.any(axis=(1, 2)).all()
    assert np.allclose(rows.values[:, 0], batch.images.mean(axis=(1, 2)))


@pytest.mark.parametrize("colour", [False, True])
def test_each_region_is_described_upright_at_the_images_size(colour):
    @descbench.descriptor
    def flat(image):
        return descbench.Rows.of(image.reshape(1, -1), positions=[[1, 0]])

    boxes = [[24, 24, 48, 48, np.pi / 2, 1], [12, 36, 24, 24, 0, 1]]
    batch, rows = describe(flat, boxes, colour)
    turned, corner = rows.values[:2].reshape(2, *batch.images.shape[1:])
    assert np.allclose(turned, np.rot90(batch.images[0]), atol=1e-4)
    assert np.abs(corner[::2, ::2] / 2 + corner[1::2, 1::2] / 2 - batch.images[0, 24:, :24]).mean() < 0.01
    assert np.allclose(rows.positions[:2], [[0, 1], [0, 0.5]], atol=1e-6)
    assert rows.counts.tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (lambda image: None, "returned None"),
        (lambda image: "text", "returned a str"),
        (lambda image: {"a": 1}, "returned a dict"),
        (lambda image: np.fft.fft(image[0]), "complex"),
        (lambda image: [[1], [1, 2]], "unequal length"),
        (lambda image: np.zeros((2, 2, 2)), r"returned \(2, 2, 2\)"),
        (lambda image: image[image > 0.5], "length varies"),
    ],
)
def test_wrong_returns_are_explained(returned, message):
    with pytest.raises(descbench.StageError, match=message):
        describe(descbench.descriptor(name="wrong")(returned))


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("name", {}, "takes a function"),
        (lambda image: 1, {"name": None}, "cannot name"),
        (lambda: 1, {}, "image as its first"),
        (lambda image, cells: 1, {}, "with a default"),
        (lambda image, kind=1: 1, {}, "Rename"),
        (lambda image: 1, {"ops": "many"}, "ops must be"),
        (lambda image: 1, {"invariances": ["rotaton"]}, "Did you mean rotation"),
    ],
)
def test_wrong_declarations_are_explained(function, options, message):
    with pytest.raises(descbench.InputError, match=message):
        descbench.descriptor(function, **{"name": "declared"} | options)


def test_a_function_in_main_is_registered_and_can_be_sent_to_another_process():
    script = """
import sys, cloudpickle, descbench
for offset in (1, 10):
    @descbench.descriptor
    def mine(image, k: int = 1):
        return [k + offset]
sys.stdout.buffer.write(cloudpickle.dumps(descbench.create("descriptor", "mine", k=5)))
"""
    plugin = pickle.loads(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert repr(plugin.clone()) == "mine[k=5]"
    assert describe(plugin.function, k=5)[1].values.tolist() == [[15]] * 3


def test_a_function_in_a_module_pickles():
    assert repr(pickle.loads(cloudpickle.dumps(quarters.descbench_plugin(gain=3)))) == "quarters[gain=3.0]"
