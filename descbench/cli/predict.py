"""`descbench predict`"""

import csv
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json, print_table
from descbench.cli.working import Jobs, working
from descbench.text import printable, to_cell

if TYPE_CHECKING:
    from descbench.answers import Answers

# Below this, starting workers costs more than it saves.
_MANY_IMAGES = 2000


def command(
    model: Annotated[Path, typer.Argument(help="A file that `descbench train` wrote.")],
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Pictures, or folders of them.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many classes to give for each image.")] = 3,
    lexicon: Annotated[str | None, typer.Option(help="For a word model: a word list's file, or a pattern.")] = None,
    plugin: Plugins = None,
    jobs: Jobs = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV instead of a table.")] = False,
    as_json: AsJson = False,
) -> None:
    """Classify crops with a saved model."""
    from descbench.data.loading import image_samples
    from descbench.modelfile import load_model
    from descbench.use.predicting import listing_unreadable, posed_for

    load_plugins(plugin)
    loaded = load_model(model)
    samples = posed_for(loaded, image_samples(images), lexicon)
    with listing_unreadable(samples):
        if jobs or len(samples) >= _MANY_IMAGES:
            with working(jobs, no_cache=True) as engine:
                answers = loaded.predict(samples, engine.runner(loaded.recipe.name))
        else:
            answers = loaded.predict(samples)
    records = _records([sample.id for sample in samples], answers, top, loaded.reject_below)
    if as_json:
        print_json(records)
    elif as_csv:
        _print_csv(records)
    else:
        print_table(("image", "predicted", "score", "", "then"), map(_table_row, records))


def _records(ids: list[str], answers: "Answers", top: int, reject_below: float | None) -> list[dict[str, Any]]:
    return [
        {
            "image": image,
            "predicted": ranking[0][0],
            "score": ranking[0][1],
            "accepted": reject_below is None or ranking[0][1] >= reject_below,
            "top": [{"label": label, "score": score} for label, score in ranking],
        }
        for image, ranking in zip(ids, answers.top(top), strict=True)
    ]


def _table_row(record: dict[str, Any]) -> tuple[str, ...]:
    others = "   ".join(f"{each['label']} {each['score']:.3f}" for each in record["top"][1:])
    return (
        record["image"],
        record["predicted"],
        f"{record['score']:.3f}",
        "" if record["accepted"] else "rejected",
        others,
    )


def _print_csv(records: list[dict[str, Any]]) -> None:
    def cell(text: str) -> str:
        return to_cell(printable(text) if sys.stdout.isatty() else text)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    others = [f"{column}_{rank}" for rank in range(2, len(records[0]["top"]) + 1) for column in ("label", "score")]
    writer.writerow(["image", "predicted", "score", "accepted", *others])
    for record in records:
        ranked = [value for each in record["top"] for value in (cell(each["label"]), f"{each['score']:.6g}")]
        writer.writerow([cell(record["image"]), *ranked[:2], int(record["accepted"]), *ranked[2:]])
