import numpy as np
from descbench_lbp import LocalBinaryPatterns

import descbench


def test_keeps_the_contract():
    descbench.check("lbp")


def test_a_dark_dot_has_eight_brighter_neighbours_and_they_have_none():
    image = np.ones((1, 5, 5), np.float32)
    image[0, 2, 2] = 0
    assert np.array_equal(LocalBinaryPatterns(radius=1).codes(image), 255 * (1 - image))
