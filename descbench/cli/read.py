"""`descbench read`"""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json, print_table, say
from descbench.errors import InputError
from descbench.text import printable

if TYPE_CHECKING:
    from descbench.samples import Sample
    from descbench.use.reading import PhotoReader


def command(
    model: Annotated[Path, typer.Argument(help="A file that `descbench train` wrote, best for word-reader.")],
    photos: Annotated[list[Path], typer.Argument(metavar="PHOTO...", help="Photos, or folders of them.")],
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE|PATTERN", help="A file with one word a line, or such as AA99AAA.")
    ] = None,
    detector: Annotated[
        str | None, typer.Option(metavar="MODEL|METHOD", help="What finds the words. Default: layout, unfitted.")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Drop words that are read with less confidence. Default: 0.3.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the annotated photo, the colour layers and the groups.")
    ] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Find and read the text in photos."""
    from descbench.data.loading import image_samples
    from descbench.modelfile import load_model
    from descbench.use.reading import MIN_CONFIDENCE, PhotoReader

    load_plugins(plugin)
    loaded = load_model(model)
    reader = PhotoReader.of(loaded, lexicon, detector, MIN_CONFIDENCE if min_confidence is None else min_confidence)
    if reader.model is not loaded:
        say(f"{loaded.recipe.name} was trained on single characters. A model of word-reader reads far better.")
    samples = image_samples(photos)
    if draw:
        _make_folder(draw)
    records = []
    for sample in samples:
        records.append(_record(reader, sample, draw))
        if not as_json:
            _print_words(records[-1])
    if as_json:
        print_json(records)
    if problems := [record["error"] for record in records if "error" in record]:
        raise InputError("\n".join(problems))


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path}: {error.strerror}. Give --draw another path.") from None


def _record(reader: "PhotoReader", photo: "Sample", draw: Path | None) -> dict[str, Any]:
    """An unreadable photo does not cost the others their answers."""
    from descbench.use.annotating import annotated, write_pictures

    try:
        pixels = photo.pixels()
    except InputError as error:
        return {"image": photo.id, "words": [], "error": str(error)}
    words = reader.words(photo)
    if draw:
        steps = getattr(reader.detector.reader, "pictures", None)
        pictures = {"words": annotated(pixels, words)} | (steps(pixels) if steps else {})
        write_pictures(draw, Path(photo.id).stem, pictures)
    return {"image": photo.id, "words": [asdict(word) for word in words]}


def _print_words(record: dict[str, Any]) -> None:
    if record["words"]:
        typer.echo(printable(record["image"]))
        rows = [(*word["box"], word["text"], f"{word['confidence']:.3f}") for word in record["words"]]
        print_table(("x", "y", "width", "height", "text", "confidence"), rows)
        typer.echo()
    elif "error" not in record:
        say(f"No text found in {record['image']}.")
