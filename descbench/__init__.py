"""Compare character descriptors for scene text by accuracy and compute workload."""

from descbench.answers import Answers, Predictions
from descbench.arrays import Array, Floats, Ints, Pixels
from descbench.batches import Batch, Regions, Rows, offsets_of
from descbench.data.dataset import Dataset, Part
from descbench.data.files import FileSource
from descbench.data.split import Fold, Split
from descbench.data.store import Archive
from descbench.errors import InputError, StageError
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
from descbench.training import Training

__version__ = "0.1.0"
__all__ = [
    "Answers",
    "Archive",
    "Array",
    "ArraySource",
    "Batch",
    "Classifier",
    "Condition",
    "Dataset",
    "Descriptor",
    "Detector",
    "Encoder",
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
    "charged_to",
    "count",
    "create",
    "descriptor",
    "digest",
    "fit",
    "hookimpl",
    "kernel",
    "keyed_rng",
    "measuring",
    "note",
    "offsets_of",
    "param",
    "register",
]
