"""Files that a released descbench wrote must open, whole, in every later one. They hold only drawn shapes."""

import json

import numpy as np
import pytest
from support import ROOT, cli, results_in

import descbench

FORMATS = sorted((ROOT / "tests/stored").iterdir())


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_stored_models_give_the_scores_that_they_gave(folder):
    expected = json.loads((folder / "expected.json").read_text())
    assert expected["scores"]
    for name, scores in expected["scores"].items():
        answers = descbench.predict(descbench.load_model(folder / name), np.array(expected["images"], np.uint8))
        np.testing.assert_allclose(answers.scores, scores, atol=0.02, err_msg=name)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_stored_run_is_reported_and_written_again_whole(folder, tmp_path):
    cli("report", folder / "run", "--out", tmp_path)
    for old, new in zip(results_in(folder / "run"), results_in(tmp_path), strict=True):
        assert {key: new[key] for key in old if key != "interval"} == {
            key: old[key] for key in old if key != "interval"
        }
