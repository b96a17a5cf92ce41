"""`descbench bench`"""

from pathlib import Path
from typing import Annotated

import typer

from descbench.cli.common import AsJson, Plugins, load_plugins, print_json, print_table

_CROPS = 256


def command(
    model: Annotated[Path, typer.Argument(help="A file that `descbench train` wrote.")],
    images: Annotated[
        list[Path] | None, typer.Argument(metavar="[IMAGE...]", help="Crops to time. Default: synthetic characters.")
    ] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """Measure a saved model's latency, start-up and memory on this machine."""
    from descbench.data.loading import image_samples, load_training
    from descbench.modelfile import load_model
    from descbench.use.latency import bench

    load_plugins(plugin)
    name = load_model(model).recipe.name
    samples = image_samples(images) if images else load_training(["synthetic"]).folds[0].train
    figures = bench(model, [sample.pixels() for sample in samples[:: max(1, len(samples) // _CROPS)][:_CROPS]])
    if as_json:
        print_json(figures)
        return
    rows = [
        ("one crop, median", f"{figures['median_ms']:.3f} ms"),
        ("one crop, 95th percentile", f"{figures['p95_ms']:.3f} ms"),
        (f"a crop in a batch of {figures['batch_size']}", f"{figures['batch_ms_per_image']:.3f} ms"),
        ("start-up to the first answer", f"{figures['startup_seconds']:.2f} s"),
        ("memory of the process", f"{figures['memory_bytes'] / 1e6:.0f} MB"),
        ("crops", "your images, decoded" if images else "synthetic characters"),
        ("processor", f"{figures['hardware']}, one thread"),
    ]
    print_table(("measure", name), rows)
