"""A method that fails harms no other, and a run that is killed loses no finished work."""

import signal
import subprocess
import sys
import time

import psutil
import pytest
from support import cli, results_in, write_plugin

FAULTS = {
    "raises": ("raise RuntimeError('no luck')", "RuntimeError: no luck"),
    "nan": ("return np.full(3, np.nan)", "NaN"),
    "ragged": ("return np.ones(1 + int(image.sum()) % 5)", ""),
    "crashes": ("import ctypes; ctypes.string_at(0)", "SIGSEGV"),
    "quits": ("os._exit(3)", "status 3"),
}


def test_each_failure_is_recorded_with_its_stage_and_cause(shapes, tmp_path):
    source = "".join(f"@descbench.descriptor\ndef {name}(image):\n    {body}\n" for name, (body, _) in FAULTS.items())
    source += "@descbench.descriptor\ndef chatty(image):\n    print('noise')\n    return image[24]\n"
    plugin = write_plugin(tmp_path / "faults.py", source)
    done = cli("run", *FAULTS, "chatty", "--dataset", shapes, "--plugin", plugin, "--out", tmp_path, status=1)
    results = {result["method"]: result for result in results_in(tmp_path)}
    for name, (_, cause) in FAULTS.items():
        assert (results[name]["status"], results[name]["error"]["stage"]) == ("failed", name)
        assert cause in results[name]["error"]["cause"]
    assert results["chatty"]["status"] == "ok"
    assert results["chatty"]["workload"]["ops_per_image"] is None
    assert "noise" not in done.stdout
    assert "no luck" in (tmp_path / "report.md").read_text()


HANGS = """
    @descbench.descriptor
    def hangs(image):
        if not os.path.exists(__file__ + ".go"):
            open(__file__ + ".pid", "w").write(str(os.getpid()))
            time.sleep(200)
        return image[24]
"""


def test_a_method_that_runs_past_the_limit_fails(shapes, tmp_path):
    plugin = write_plugin(tmp_path / "slow.py", HANGS)
    cli("run", "pixels", "--dataset", shapes)
    cli("run", "hangs", "pixels", "--dataset", shapes, "--plugin", plugin, "--timeout", 5, "--out", tmp_path, status=1)
    hangs, pixels = results_in(tmp_path)
    assert "timed out" in hangs["error"]["cause"]
    assert pixels["status"] == "ok"


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_goes_on_from_what_finished(shapes, tmp_path, how):
    plugin = write_plugin(tmp_path / "slow.py", HANGS)
    arguments = ["run", "hangs", "pixels", "--dataset", shapes, "--plugin", plugin, "-j", 2, "--out", tmp_path]
    command = [sys.executable, "-m", "descbench", *map(str, arguments)]
    pid = tmp_path / "slow.py.pid"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=_obey_ctrl_c) as run:
        assert run.stderr.readline().startswith("done: pixels")
        while not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        worker = psutil.Process(int(pid.read_text()))
        run.send_signal(getattr(signal, how))
        # The worker shares this pipe, so it ends only when the worker has gone too.
        assert "Traceback" not in run.communicate(timeout=30)[1]
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([worker], 10)[1]
    (tmp_path / "slow.py.go").touch()
    cli(*arguments)
    assert [result["cached"] for result in results_in(tmp_path)] == [False, True]


def _obey_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
