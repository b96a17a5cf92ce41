"""One region that covers the crop."""

import numpy as np

import descbench


class Whole(descbench.Detector):
    """The whole crop as one region, for global descriptors."""

    name = "whole"

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        height, width = batch.images.shape[1:3]
        descbench.count(0)
        return descbench.Regions.repeated(np.array([[width / 2, height / 2, width, height, 0, 1]]), len(batch))
