"""A real Dask scheduler and two workers on loopback, whose folders are not the client's."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from support import cli, predictions_in, results_in, write_plugin

pytest.importorskip("distributed")

# The first call on a cluster worker kills that worker, the parent of the process that runs the job.
PLUGIN = """
    from helper import pick

    @descbench.descriptor
    def rows(image):
        if "DASK_TEST_FOLDER" in os.environ:
            assert os.path.abspath(__file__).startswith(os.environ["TMPDIR"])
            try:
                os.mkdir(os.path.join(os.environ["DASK_TEST_FOLDER"], "killed"))
                os.kill(os.getppid(), 9)
            except FileExistsError:
                pass
        return pick(image)
"""


@pytest.fixture
def scheduler(tmp_path):
    def start(name, *arguments):
        (home := tmp_path / name).mkdir()
        own = dict.fromkeys(("DESCBENCH_CACHE", "DESCBENCH_DATA", "TMPDIR"), str(home))
        command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", str(contact)]
        environment = os.environ | own | {"DASK_TEST_FOLDER": str(tmp_path)}
        return subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL)

    contact = tmp_path / "scheduler.json"
    processes = [start("scheduler", "scheduler", "--port", 0)]
    processes += [start(name, "worker", "--nthreads", 1, "--no-nanny") for name in ("one", "two")]
    try:
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        yield json.loads(contact.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_predictions_although_a_worker_is_killed(scheduler, shapes, tmp_path):
    client = shutil.copytree(shapes, tmp_path / "client/data").parent
    write_plugin(client / "rows.py", PLUGIN)
    (client / "helper.py").write_text("def pick(image): return image[::4, ::4].ravel()")
    # Relative paths lead nowhere from the workers' folders.
    study = ("run", "rows", "hog-bow", "--dataset", "data", "--condition", "blur", "--plugin", "rows.py", "--no-cache")
    cli(*study, "--out", "here", cwd=client)
    cli(*study, "--out", "there", "--scheduler", scheduler, cwd=client)
    assert (tmp_path / "killed").exists()
    assert {result["status"] for result in results_in(client / "there")} == {"ok"}
    assert predictions_in(client / "there") == predictions_in(client / "here")
