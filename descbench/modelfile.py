"""A fitted model in one versioned file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from descbench import archive
from descbench.arrays import Floats
from descbench.checks import probes
from descbench.errors import InputError
from descbench.files import atomically
from descbench.fitting import lay_out, with_views
from descbench.method import Model
from descbench.pipeline import Pipeline
from descbench.provenance import OWN_PACKAGES
from descbench.recipe import build_recipe
from descbench.registry import method_like_names
from descbench.specs import is_file

FORMAT = 1
# Rounding on another processor can move a few rows to a neighbouring word.
_PROBE_TOLERANCE = 0.2


def is_model_path(text: str) -> bool:
    """Whether a METHOD argument means a saved model rather than a name or a recipe."""
    return text not in method_like_names() and is_file(text) and not text.lower().endswith(".toml")


def require_replaceable(path: Path) -> None:
    """Refuse, before any fitting, a path where a model could not be written or would destroy another kind of file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file, such as {path / 'model.dbm'}.")
    if path.exists() and path.stat().st_size:
        try:
            archive.load(path, only="model_format")
        except InputError:
            raise InputError(f"{path} exists and is not a descbench model. Choose another name.") from None
    path.parent.mkdir(parents=True, exist_ok=True)


def save_model(model: Model, path: Path | str) -> None:
    """Write the model. Only an earlier model is ever overwritten."""
    path = Path(path)
    require_replaceable(path)
    content = {
        "model_format": FORMAT,
        "name": model.recipe.name,
        "recipe": model.recipe.table(keep_paths=True),
        "seed": model.seed,
        "classes": model.pipeline and list(model.pipeline.classes),
        "vector_length": model.pipeline and model.pipeline.vector_length,
        "states": [stage.state for stage in model.stages.values()],
        "temperature": model.temperature,
        "reject_below": model.reject_below,
        "about": model.about,
        "probe": _probe(model),
    }
    with atomically(path) as file:
        archive.dump(content, file)


def load_model(path: Path | str) -> Model:
    """Open a model that `train` wrote. Nothing that the file names is imported or run."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Make one with: descbench train METHOD --dataset D --out FILE")
    try:
        if (found := archive.load(path, only="model_format")) != FORMAT:
            raise InputError(f"It has format {found!r}, and this descbench reads format {FORMAT}. Upgrade descbench.")
        return _assemble(archive.load(path))
    except (archive.DamagedArchiveError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged or is not a descbench model ({error}). Copy or train it again.") from None
    except InputError as error:
        remedy = " Install the missing plugin, or give its file with --plugin." if "Unknown" in str(error) else ""
        raise InputError(f"Cannot open the model {path}. {error}{remedy}") from None


def describe_model(model: Model) -> dict[str, Any]:
    """What the model is and how it was trained, as JSON values."""
    training = {key: value for key, value in model.about.items() if key != "training_marks"}
    training |= {"classes": model.pipeline and list(model.pipeline.classes), "reject_below": model.reject_below}
    return {"kind": "model", "name": model.recipe.name, "recipe": model.recipe.table(), "training": training}


def _assemble(content: dict[str, Any]) -> Model:
    recipe, seed = build_recipe(content["name"], content["recipe"]), content["seed"]
    pipeline = None
    if recipe.branches:
        # A second copy of the stages takes the state, so that the recipe's own stay unfitted.
        features, classifier = lay_out(build_recipe(recipe.name, content["recipe"]), seed)
        features = with_views(features, "search", recipe.search, seed)
        pipeline = Pipeline(features, classifier, content["classes"], content["vector_length"])
    reader = recipe.reader and recipe.reader.clone()
    model = Model(recipe, pipeline, reader, seed, content["about"], content["temperature"], content["reject_below"])
    if len(model.stages) != len(content["states"]):
        raise archive.DamagedArchiveError("its stages and their states do not match")
    for stage, state in zip(model.stages.values(), content["states"], strict=True):
        archive.restore(stage, state)
    if (then := content["probe"]) is not None and (now := _probe(model)) is not None:
        spread = np.linalg.norm(then - then.mean(axis=0)) or np.linalg.norm(then)
        if now.shape != then.shape or np.linalg.norm(now - then) > _PROBE_TOLERANCE * spread:
            raise InputError("Its plugin no longer computes what it did in training. Restore its code, or train again.")
    return model


def _probe(model: Model) -> Floats | None:
    """The vectors of a few drawn crops, if code from outside descbench makes them, which may change under the model."""
    if model.pipeline is None or not all(branch.descriptor.measured for branch in model.recipe.branches):
        return None
    foreign = any(type(stage).__module__.partition(".")[0] not in OWN_PACKAGES for stage in model.stages.values())
    return model.pipeline.vectors(probes.clean()) if foreign else None
