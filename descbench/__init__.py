"""Compare character descriptors for scene text by accuracy and compute workload."""

import importlib
from typing import TYPE_CHECKING, Any

from descbench.answers import Answers, Predictions
from descbench.arrays import Array, Floats, Ints, Pixels
from descbench.batches import Batch, Regions, Rows, offsets_of
from descbench.checks.contracts import check
from descbench.data.dataset import Dataset, Part
from descbench.data.files import FileSource
from descbench.data.manifest import read_manifest
from descbench.data.split import Fold, Split
from descbench.data.store import Archive
from descbench.data.tables import read_table
from descbench.errors import InputError, StageError, unknown
from descbench.functions import descriptor
from descbench.hashing import digest, keyed_rng
from descbench.hookspecs import Register, hookimpl
from descbench.kernels import kernel
from descbench.meter import charged_to, count, measuring, note
from descbench.method import Model, fit
from descbench.pipeline import Pipeline
from descbench.plugin import Plugin, param
from descbench.registry import create, register
from descbench.samples import ArraySource, Sample, Source
from descbench.stages import Classifier, Descriptor, Detector, Encoder, Preparation, Stage, Views
from descbench.tasks import Condition, Reader, Task
from descbench.text import from_cell
from descbench.training import Training

if TYPE_CHECKING:
    from descbench.api import compare, describe, train
    from descbench.catalogue import available
    from descbench.comparison import Comparison
    from descbench.estimator import Estimator
    from descbench.modelfile import load_model, save_model
    from descbench.use.latency import bench
    from descbench.use.predicting import predict
    from descbench.use.reading import read

__version__ = "0.1.0"
__all__ = [
    "Answers",
    "Archive",
    "Array",
    "ArraySource",
    "Batch",
    "Classifier",
    "Comparison",
    "Condition",
    "Dataset",
    "Descriptor",
    "Detector",
    "Encoder",
    "Estimator",
    "FileSource",
    "Floats",
    "Fold",
    "InputError",
    "Ints",
    "Model",
    "Part",
    "Pipeline",
    "Pixels",
    "Plugin",
    "Predictions",
    "Preparation",
    "Reader",
    "Regions",
    "Register",
    "Rows",
    "Sample",
    "Source",
    "Split",
    "Stage",
    "StageError",
    "Task",
    "Training",
    "Views",
    "available",
    "bench",
    "charged_to",
    "check",
    "compare",
    "count",
    "create",
    "describe",
    "descriptor",
    "digest",
    "fit",
    "from_cell",
    "hookimpl",
    "kernel",
    "keyed_rng",
    "load_model",
    "measuring",
    "note",
    "offsets_of",
    "param",
    "predict",
    "read",
    "read_manifest",
    "read_table",
    "register",
    "save_model",
    "train",
    "unknown",
]
# Plugins and workers need none of these, so they load on first use.
_ON_DEMAND = {
    "Comparison": "comparison",
    "Estimator": "estimator",
    "available": "catalogue",
    "bench": "use.latency",
    "compare": "api",
    "describe": "api",
    "load_model": "modelfile",
    "predict": "use.predicting",
    "read": "use.reading",
    "save_model": "modelfile",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module 'descbench' has no attribute {name!r}")
    return getattr(importlib.import_module(f"descbench.{_ON_DEMAND[name]}"), name)
