"""A stale hit is a wrong result: whatever a result depends on must change its key."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import cli, write_plugin

from descbench import provenance
from descbench.execution.cache import MISSING, Cache

PLUGIN = """
    @descbench.descriptor
    def rows(image, step: int = 4):
        import helper
        with open(os.environ["CALLS"], "a") as calls:
            calls.write(".")
        return helper.pick(image, step) * np.load(os.path.join(os.path.dirname(__file__), "gain.npy"))
"""


@pytest.fixture
def project(shapes, tmp_path):
    shutil.copytree(shapes, tmp_path / "data")
    write_plugin(tmp_path / "rows.py", PLUGIN)
    (tmp_path / "helper.py").write_text("def pick(image, step): return image[::step, ::step].ravel()")
    np.save(tmp_path / "gain.npy", 1.0)
    return tmp_path


def run(project, *arguments):
    """The results, and how often the descriptor was called."""
    calls = project / "calls"
    calls.write_text("")
    options = ("--dataset", project / "data", "--plugin", project / "rows.py", "--json", "-j", 1)
    done = cli("run", *arguments, *options, env={"CALLS": calls})
    return json.loads(done.stdout)["results"], len(calls.read_text())


def test_only_what_is_new_is_computed_and_timings_are_the_original_ones(project):
    [first], calls = run(project, "rows")
    assert 48 <= calls < 55  # each crop once, and a few trials
    (again, other, added), calls = run(project, "rows", "rows[classifier=knn]", "pixels")
    assert calls == 0
    assert [result["cached"] for result in (first, again, other, added)] == [False, True, False, False]
    assert again["workload"]["ms_per_image"] == first["workload"]["ms_per_image"]
    shared = [next(s for s in r["workload"]["stages"] if s["stage"] == "rows") for r in (first, other)]
    assert shared[1] == shared[0] | {"cached": True}


def test_a_sweep_computes_shared_stages_once_even_without_the_cache(project):
    assert 78 <= run(project, "rows[svm.C=1,2,4,8]", "--no-cache")[1] < 85  # 48 crops, and 30 of them in validation
    assert json.loads(cli("cache", "--json").stdout)["entries"] == 0


def test_every_change_of_input_is_a_miss(project):
    def edit(name, old, new):
        (project / name).write_text((project / name).read_text().replace(old, new))

    image = next((project / "data/test/bar").iterdir())
    changes = [
        lambda: None,
        lambda: edit("rows.py", "return helper", "return 2 * helper"),
        lambda: edit("helper.py", "image[::", "1 - image[::"),
        lambda: np.save(project / "gain.npy", 3.0),
        lambda: Image.open(image).rotate(90).save(image),
        lambda: image.rename(project / "data/test/ring/moved.png"),
    ]
    for change in changes:
        change()
        assert not run(project, "rows[classifier=knn]")[0][0]["cached"]
    assert not run(project, "rows[classifier=knn,rows.step=3]")[0][0]["cached"]
    assert not run(project, "rows[classifier=knn]", "--seed", 1)[0][0]["cached"]
    assert run(project, "rows[classifier=knn]")[0][0]["cached"]


def test_another_library_version_is_a_miss(monkeypatch):
    cache = Cache.open()
    assert cache.remember(("key",), lambda: 1) == cache.remember(("key",), lambda: 2) == 1
    upgraded = provenance.versions() | {"numpy": "99"}
    with monkeypatch.context() as patch:
        patch.setattr(provenance, "versions", lambda: upgraded)
        provenance.core_digest.cache_clear()
        value = cache.remember(("key",), lambda: 3)
    provenance.core_digest.cache_clear()
    assert value == 3


def test_two_runs_share_a_cache_and_damaged_entries_are_recomputed(shapes):
    def accuracy(_):
        [result] = json.loads(cli("run", "pixels", "--dataset", shapes, "--json").stdout)["results"]
        return result["metrics"], result["cached"]

    with ThreadPoolExecutor() as threads:
        one, two = threads.map(accuracy, range(2))
    for number, (path, status) in enumerate(Cache.open().entries()):
        content = bytearray(path.read_bytes())
        content[status.st_size // 2] ^= 1
        path.write_bytes(content if number % 2 else content[:10])
    assert accuracy(None) == (one[0], False) == (two[0], False)


def test_a_cache_that_cannot_be_written_stops_nothing(shapes, tmp_path):
    (tmp_path / "file").touch()
    assert "pixels" in cli("run", "pixels", "--dataset", shapes, env={"DESCBENCH_CACHE": tmp_path / "file"}).stdout


def test_the_least_recently_used_entries_go_first(tmp_path):
    cache = Cache(tmp_path, limit_bytes=3500)
    names = [cache.name(number) for number in range(4)]
    for age, name in enumerate(names[:3]):
        cache.put(name, bytes(1000))
        os.utime(tmp_path / name, (age, age))
    cache.get(names[0])
    cache.put(names[3], bytes(1000))
    assert [cache.get(name) is MISSING for name in names] == [False, True, False, False]


def test_clearing_deletes_entries_and_nothing_else():
    cache = Cache.open()
    cache.remember(("key",), lambda: 1)
    mine = Path(cache.folder, "notes.txt")
    mine.write_text("mine")
    assert "1 entries" in cli("cache").stdout
    cli("cache", "clear")
    assert list(cache.folder.iterdir()) == [mine]


def test_a_file_whose_name_the_plugin_computes_is_watched_too(project):
    source = (project / "rows.py").read_text().replace('"gain.npy"', 'f"gain{step}.npy"')
    (project / "rows.py").write_text(source)
    for gain, cached in ((1.0, False), (None, True), (0.0, False)):
        if gain is not None:
            np.save(project / "gain4.npy", gain)
        [result], _ = run(project, "rows[classifier=knn]")
        assert (result["cached"], result["metrics"]["accuracy"] > 0.5) == (cached, gain != 0)
