"""What the report says, in the terminal and in Markdown."""

import io
from dataclasses import replace

import numpy as np
import pytest
from made_up import first_right, recipe, result, run_of, workload
from rich.cells import cell_len
from rich.console import Console

import descbench
from descbench.evaluation.results import Data, Sweep
from descbench.report import costs, markdown, mistakes
from descbench.report.blocks import Figure, walk
from descbench.report.comparisons import benches
from descbench.report.document import document
from descbench.report.table import records
from descbench.report.terminal import print_run

BOX = [1, 1, 5, 5]


def screen(*results, width=200):
    text = io.StringIO()
    print_run(run_of(*results), Console(file=text, width=width))
    return text.getvalue()


def written(*results):
    return markdown.render(document(run_of(*results)), {})


def charts(*results):
    return {block.name: block.chart for block in walk([document(run_of(*results))]) if isinstance(block, Figure)}


def failed(method, status="failed"):
    error = {"stage": "zoning", "cause": "it broke"}
    return replace(result(method, first_right(0)), status=status, metrics={}, predictions=None, error=error)


@pytest.mark.parametrize("output", [screen, written])
def test_a_tie_is_a_tie_and_names_the_cheaper(output):
    slow = result("slow", first_right(203), workload=workload(ms=3.1, ops=4e6))
    text = output(slow, result("quick", first_right(200)))
    assert "There is no clear winner" in text
    assert (
        "slow and quick cannot be told apart (1.0 points, p = 0.25); quick is 3.1 times cheaper in time and 4.0 in"
        in text
    )
    assert "more than the descriptor" not in text
    assert text.index("no clear winner") < text.index("Balanced")


def test_the_verdict_says_what_else_differs():
    plain = result("plain", first_right(150), data=Data("other", "test"))
    text = screen(plain, result("rich", first_right(250), recipe=recipe("sift", "knn", augment={"use": "jitter"})))
    assert "rich beats plain by 33.3 points (p < 0.001)" in text
    assert "in more than the descriptor: in classifier, augmentation and training data" in text
    assert "With augmentation (jitter): rich" in text


def test_the_table_has_costs_stages_and_marks():
    text = screen(result("hog", first_right(200), cached=True), failed("bad"), failed("ocr", "skipped"))
    row = next(line for line in text.splitlines() if line.startswith("hog †"))
    assert row.split()[2:] == ["66.7", "(61.2-71.8)", "66.7", "1M", "1", "1.1", "2MB"]
    assert "clusters=19.6" in text and "C=4" in text
    assert "bad failed, in zoning: it broke" in text and "ocr skipped, in zoning" in text


def test_a_run_in_which_everything_failed_still_reports():
    assert "No method gave a result" in screen(failed("bad"))
    assert "it broke" in written(failed("bad"))
    assert records(run_of(failed("bad")))[0]["error"] == "zoning: it broke"


def test_uncounted_methods_stay_off_the_front():
    results = [
        result("unknown", first_right(290), workload=workload(ops=None)),
        result("good", first_right(250), workload=workload(ops=5e6)),
        result("cheap", first_right(200), workload=workload(ops=1e6)),
        result("beaten", first_right(190), workload=workload(ops=2e6)),
    ]
    assert "at least 2k" in screen(*results) and "uncounted" in written(*results)
    front = {point.name: point.on_front for point in charts(*results)["operations"].points}
    assert front == {"good": True, "cheap": True, "beaten": False}


def test_times_from_different_hardware_are_not_ranked():
    elsewhere = result("b", first_right(150), workload=workload(ms=9, hardware="another"))
    results = (result("a", first_right(200)), elsewhere)
    assert "cheaper" not in screen(*results) and "timed on different hardware" in screen(*results)
    figures = costs.cost_figures(benches(run_of(*results))[0])
    assert [len(figure.chart.points) for figure in figures if figure.name == "time"] == [1, 1]


def sweep(count):
    return [
        result(f"bow[words={n}]", first_right(100 + n), sweep=Sweep("bow", {"words": n}, 1 - abs(n - 2) / 99, n == 2))
        for n in range(1, count + 1)
    ]


def test_only_the_chosen_point_stands_for_a_sweep():
    assert screen(*sweep(50)).splitlines()[1].startswith("bow[words=2] reaches 34.0%")
    test, validation = charts(*sweep(50))["sweep-bow"].series
    assert test.x[test.marked] == 2 and len(test.x) == 50 and max(validation.y) == 100


def test_a_learning_curve_is_no_further_seed():
    results = [result("a", first_right(100 * k), per_class=k, n_train=3 * k) for k in (1, 2)]
    results.append(result("a", first_right(270)))
    assert "a reaches 90.0%" in screen(*results)
    assert charts(*results)["learning"].series[0].x == [3, 6, 90]


def test_conditions_give_curves_and_a_degradation_table():
    levels = {"clean": 200, "jpeg[quality=5]": 50, "jpeg[quality=40]": 150, "rotate": 100}
    results = [result("a", first_right(count), condition=name) for name, count in levels.items()]
    assert "33.3 (-50%)" in screen(*results) and "a does worst under jpeg[quality=5]" in screen(*results)
    curve = charts(*results)["robustness-jpeg-quality"]
    assert [text for _, text in curve.ticks] == ["clean", "40", "5"]
    assert curve.series[0].y == pytest.approx([200 / 3, 50, 50 / 3])


def test_many_methods_and_conditions_stay_short_and_fit_80_columns():
    conditions = ["clean", *(f"blur[sigma={sigma}]" for sigma in range(1, 20))]
    results = [
        result(f"chog-compressed-{n}", first_right(250 - 9 * n - place), condition=condition)
        for n in range(10)
        for place, condition in enumerate(conditions)
    ]
    lines = screen(*results, *sweep(50), width=80).splitlines()
    assert len(lines) < 90 and max(map(cell_len, lines)) <= 80


def test_different_test_samples_are_not_paired():
    with pytest.raises(descbench.InputError, match="a and b on signs cannot be paired"):
        screen(result("a", first_right(9)), result("b", first_right(9), data=Data("all", "other")))


def test_other_scorings_are_reported_apart():
    folded = result("a", first_right(250), data=Data("all", "test", scoring="folded"))
    titles = [bench.title for bench in benches(run_of(result("a", first_right(200)), folded))]
    assert titles == ["signs (scoring exact)", "signs (scoring folded)"]


def test_synthetic_data_is_named_in_the_verdict_and_every_figure():
    made = result("a", first_right(200), data=Data("all", "test", synthetic=True))
    assert "on this synthetic data" in screen(made)
    assert all("synthetic" in chart.title for chart in charts(made).values())


@pytest.mark.parametrize(
    ("standard", "scoring", "shown"),
    [("Chars74K-15", "exact", True), (None, "exact", False), ("Chars74K-15", "x", False)],
)
def test_published_figures_need_the_same_protocol(standard, scoring, shown):
    text = written(result("a", first_right(200), data=Data("all", "test", standard=standard, scoring=scoring)))
    assert ("| Multiple kernel learning | 55.3 | published: de Campos" in text) == shown


def test_groups_and_manifest_columns_are_scored():
    columns = {"font": ["serif"] * 200 + ["sans"] * 100, "height": list(map(str, range(300)))}
    text = written(result("a", first_right(205), groups=np.arange(300) // 10, columns=columns))
    assert "| sans | 100 | 5.0 |" in text and "| 225 to 299 | 75 | 0.0 |" in text
    assert "| Method | Whole groups right % |\n| --- | ---: |\n| a | 66.7 |" in text


def test_class_figures_and_rejection():
    predictions = result("a", [True, True, False, True, False, False], classes="ab").predictions
    rows = [[cell.text for cell in row] for row in mistakes.Confusions(predictions).table().rows]
    assert rows == [["a", "3", "50.0", "33.3", "b (2)"], ["b", "3", "50.0", "66.7", "a (1)"]]
    assert mistakes.error_when_accepting(predictions, np.array([0.5, 0.75, 1])) == pytest.approx([0, 1 / 3, 0.5])


def test_a_matrix_of_600_classes_keeps_the_worst_and_every_crop_of_theirs():
    classes = [f"class {number}" for number in range(600)]
    matrix = charts(result("a", np.arange(3000) % 600 != 77, classes=classes))["confusion-a"]
    assert len(matrix.rows) <= 64 and {sum(row) for row in matrix.counts} == {5}
    assert matrix.counts[matrix.rows.index("class 77")][matrix.columns.index("class 78")] == 5


def judged_by(task, method, answers, **options):
    """A result of another task, for 30 scenes that each hold one box and are labelled a, b or c."""
    samples = [
        descbench.Sample(str(n), descbench.ArraySource(np.full((9, 9), n, "u1")), "abc"[n % 3], extra={"boxes": [BOX]})
        for n in range(30)
    ]
    judge = descbench.create("task", task, **options)
    predictions = judge.judge(descbench.Split("signs", []), samples, answers)
    changes = {"task": task, "task_options": options, "metric": judge.metrics[0], "predictions": predictions}
    return replace(result(method, first_right(30, 30)), metrics=judge.summarise(predictions), **changes)


def test_words_have_no_class_parts():
    text = written(judged_by("words", "ocr", descbench.Answers(list("abx" * 10), np.ones(30, np.float32))))
    assert "ocr reaches 66.7%" in text and "Rejecting doubtful answers" in text
    assert "Top-5" not in text and "confused" not in text


def test_detection_goes_by_its_own_metric():
    def finding(count):
        return descbench.Answers([""] * 30, np.ones(30, np.float32), details=[[BOX][: n < count] for n in range(30)])

    results = [judged_by("detection", "keen", finding(28)), judged_by("detection", "shy", finding(10))]
    assert "keen is best, with F-score 96.6%" in screen(*results, width=80)
    assert "paired bootstrap" in written(*results) and "Rejecting" not in written(*results)


def test_retrieval_is_resampled_with_the_queries_that_it_was_run_with():
    scores = np.random.default_rng(0).random((2, 30, 3), np.float32)
    scores[1, :, 0] = scores[0, :, 0]
    answers = [descbench.Answers.from_scores(each, "abc") for each in scores]
    first, second = benches(run_of(*(judged_by("retrieval", str(id(a)), a, queries=["a"]) for a in answers)))[
        0
    ].main.entries
    assert first.deviations == pytest.approx(second.deviations) and first.deviations.any()


def test_the_terminal_obeys_no_markup_or_control_characters():
    text = screen(result("[red]:smile:\x1b[2J\n", first_right(200)))
    assert text.count(r"[red]:smile:\x1b[2J\n") == 3 and "\x1b" not in text
