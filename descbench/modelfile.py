"""A fitted model in one versioned file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from descbench import archive
from descbench.errors import InputError
from descbench.files import atomically
from descbench.fitting import lay_out, with_views
from descbench.method import Model
from descbench.pipeline import Pipeline
from descbench.recipe import build_recipe

FORMAT = 1


def is_model_path(text: str) -> bool:
    """Whether a METHOD argument means a saved model rather than a name or a recipe."""
    return Path(text[:255]).suffix.lower() != ".toml" and Path(text[:255]).is_file()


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
    return model
