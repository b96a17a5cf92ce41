"""Square regions on a regular grid, centred on the crop and listed in reading order."""

import numpy as np

import descbench
from descbench import Array
from descbench_builtin.numerics.keypoints import squares


class Dense(descbench.Detector):
    """Regions on a regular grid."""

    name = "dense"
    stride: int = descbench.param(4, "Pixels between neighbouring centres.", ge=1)
    grid: int = descbench.param(0, "Points along each side, in place of a stride; 0 uses the stride.", ge=0, le=1024)
    size: int = descbench.param(16, "Side of a region in pixels.", ge=1, le=4096)
    inside: bool = descbench.param(False, "Keep regions wholly inside the crop; otherwise only their centres are.")

    def detect(self, batch: descbench.Batch) -> descbench.Regions:
        height, width = batch.images.shape[1:3]
        x, y = np.meshgrid(self._centres(width), self._centres(height))
        boxes = squares(np.column_stack([x.ravel(), y.ravel()]), self.size)
        descbench.count(0)
        return descbench.Regions.repeated(boxes, len(batch))

    def _centres(self, extent: int) -> Array:
        if self.inside:
            room = max(extent - self.size, 0)
            count = self.grid or room // self.stride + 1
            step = room / max(count - 1, 1) if self.grid else self.stride
        else:
            count = self.grid or max(extent // self.stride, 1)
            step = extent / count if self.grid else self.stride
        return extent / 2 + (np.arange(count) - (count - 1) / 2) * step
