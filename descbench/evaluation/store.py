"""A run's results on disk: writing them, reading them back, and merging runs."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import tomli_w

from descbench import archive
from descbench.answers import Answers, Predictions
from descbench.errors import InputError
from descbench.evaluation.results import FORMAT, Data, Result, Run, StageCost, Sweep, Workload
from descbench.evaluation.statistics import interval
from descbench.text import to_cell

RESULTS = "results.json"
RAW = "raw.zip"
STUDY = "resolved-study.toml"
_COLUMNS = ("method", "dataset", "condition", "seed", "sample", "label", "predicted", "score", "correct", "per_class")


def as_json(run: Run) -> dict[str, Any]:
    """The content of results.json."""
    records = []
    for result in run.results:
        record = asdict(replace(result, predictions=None))
        del record["predictions"]
        records.append(record | {"interval": list(interval(result)) if result.predictions else None})
    return {"format": FORMAT, "results": records, "origins": run.origins}


def write_run(run: Run, folder: Path) -> None:
    """Write into an empty folder, such as the one that `publishing` gives."""
    (folder / RESULTS).write_text(json.dumps(as_json(run), indent=1), encoding="utf-8")
    stored = [r.predictions and vars(r.predictions) | {"answers": vars(r.predictions.answers)} for r in run.results]
    with (folder / RAW).open("wb") as file:
        archive.dump(stored, file)
    _write_predictions(run, folder / "predictions.csv", str, "utf-8")
    if any(to_cell(text) != text for text in _texts(run)):
        _write_predictions(run, folder / "predictions-spreadsheet.csv", to_cell, "utf-8-sig")
    if len(run.origins) == 1:
        (folder / STUDY).write_text(tomli_w.dumps(_without_null(run.origins[0]["study"])), "utf-8", "backslashreplace")


def _texts(run: Run) -> set[str]:
    texts: set[str] = set()
    for result in run.results:
        if found := result.predictions:
            texts.update((result.method, result.dataset), found.samples, found.labels, found.answers.predicted)
    return texts


def _write_predictions(run: Run, path: Path, cell: Callable[[str], str], encoding: str) -> None:
    with path.open("w", newline="", encoding=encoding, errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for result in run.results:
            if found := result.predictions:
                head = (cell(result.method), cell(result.dataset), result.condition, result.seed)
                texts = (map(cell, column) for column in (found.samples, found.labels, found.answers.predicted))
                numbers = (map("{:.6g}".format, column.tolist()) for column in (found.answers.score, found.correct))
                writer.writerows((*head, *row, result.per_class) for row in zip(*texts, *numbers, strict=True))


def _without_null(value: Any) -> Any:
    """TOML has no null; recipes write it as "none"."""
    if isinstance(value, dict):
        return {key: _without_null(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_null(item) for item in value]
    return "none" if value is None else value


def read_run(folder: Path) -> Run:
    folder = folder.parent if folder.name == RESULTS else folder
    for name in (RESULTS, RAW):
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Give a folder that `descbench run` wrote, with all its files.")
    try:
        content = json.loads((folder / RESULTS).read_bytes())
        if content["format"] != FORMAT:
            problem = f"has format {content['format']!r}, and this descbench reads format {FORMAT}"
            raise NotImplementedError(f"{folder / RESULTS} {problem}. Upgrade descbench.")
        pairs = zip(content["results"], archive.load(folder / RAW), strict=True)
        return Run([_result(record, raw) for record, raw in pairs], content["origins"])
    except NotImplementedError as error:
        raise InputError(str(error)) from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"The results in {folder} are damaged ({error}). Run the study again.") from None


def _result(record: dict[str, Any], raw: dict[str, Any] | None) -> Result:
    stages = [StageCost(**stage) for stage in record["workload"]["stages"]]
    if raw:
        raw["answers"] = Answers(**raw["answers"])
    parts: dict[str, Any] = {
        "data": Data(**record["data"]),
        "workload": Workload(**record["workload"] | {"stages": stages}),
        "sweep": record["sweep"] and Sweep(**record["sweep"]),
        "predictions": raw and Predictions(**raw),
    }
    return Result(**{key: value for key, value in record.items() if key != "interval"} | parts)


def merge(runs: Sequence[Run]) -> Run:
    """One run. A result that was repeated stands once; a name that means another method in a later run is numbered."""
    meanings: dict[tuple[str, str, str], list[str]] = {}
    merged: dict[tuple[Any, ...], Result] = {}
    names: dict[str, str] = {}
    for stored in (result for run in runs for result in run.results):
        # The same data may have been typed as `crops`, `./crops/` or a whole path.
        result = replace(stored, dataset=names.setdefault(stored.data.fingerprint, stored.dataset))
        task = json.dumps([result.task, result.task_options], sort_keys=True)
        known = meanings.setdefault((result.method, result.dataset, task), [])
        meaning = json.dumps(
            [result.recipe, result.code, result.data.fingerprint, result.data.scoring, result.metric], sort_keys=True
        )
        known += [] if meaning in known else [meaning]
        for number in range(known.index(meaning) + 1, len(runs) + len(known) + 1):
            named = replace(result, method=f"{result.method} ({number})") if number > 1 else result
            key = (named.method, named.dataset, task, named.condition, named.seed, named.per_class)
            if key not in merged or merged[key].status != "ok":
                merged[key] = named
            if named.status != "ok" or merged[key].metrics == named.metrics:
                break
    samples = {name: found for run in runs for name, found in run.samples.items()}
    return Run(list(merged.values()), [origin for run in runs for origin in run.origins], samples)
