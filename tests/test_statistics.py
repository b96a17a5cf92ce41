import itertools

import numpy as np
import pytest
from made_up import first_right, result, run_of
from scipy.stats import binomtest

from descbench.evaluation.statistics import Estimate, holm, interval, paired_test, sign_flip
from descbench.report.comparisons import benches


def estimate(*seeds, metric="accuracy", **options):
    return Estimate([result("method", right, **options) for right in seeds], metric)


@pytest.mark.parametrize("count", [0, 1, 200, 300])
def test_independent_samples_get_wilsons_interval(count):
    expected = binomtest(count, 300).proportion_ci(method="wilson")
    assert interval(result("a", first_right(count))) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy"])
def test_copies_of_a_crop_do_not_narrow_the_interval(metric):
    right = np.random.default_rng(0).random(60) < 0.7
    labels, copies = np.arange(60) % 3, np.repeat(np.arange(60), 10)
    once = estimate(right, metric=metric, labels=labels).interval
    assert estimate(right[copies], metric=metric, labels=labels[copies], groups=copies).interval == pytest.approx(
        once, abs=0.01
    )


def test_few_groups_give_a_wide_interval_even_without_a_mistake():
    assert interval(result("a", first_right(300), groups=np.arange(300) // 100)) == pytest.approx((0.44, 1), abs=0.01)
    assert interval(result("a", first_right(200), groups=np.zeros(300, int))) == (0, 1)


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (5, 0), (9, 3), (40, 61), (7, 7), (2400, 2600)])
def test_single_samples_get_mcnemars_exact_test(wins, losses):
    first = np.repeat([True, False, True], [wins, losses, 5])
    second = np.repeat([False, True, True], [wins, losses, 5])
    expected = binomtest(wins, wins + losses).pvalue if wins else 1
    assert paired_test(estimate(first), estimate(second)) == (pytest.approx(expected), "exact McNemar test")


def test_sign_flip_agrees_with_trying_every_flip():
    for leads in np.random.default_rng(0).integers(-4, 7, (10, 9)):
        totals = np.array(list(itertools.product((-1, 1), repeat=9))) @ leads
        assert sign_flip(leads) == pytest.approx(np.mean(np.abs(totals) >= abs(leads.sum())))


def test_repeating_a_seed_adds_no_evidence():
    first, second = first_right(200), np.roll(first_right(190), 15)
    assert paired_test(estimate(*[first] * 5), estimate(*[second] * 3)) == paired_test(
        estimate(first), estimate(second)
    )
    assert estimate(*[first] * 5).interval == estimate(first).interval


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([]) == []


def simulated(rng, groups, *, seeds=1, luck=0.0, kinship=0.0, skill=0.0):
    """Each seed's answers. A method suits some groups (`kinship`), and some seeds are better fits (`luck`)."""
    margin = 0.7 + skill + rng.normal(0, kinship, groups.max() + 1)[groups] + rng.normal(size=len(groups))
    return [margin + rng.normal(0, luck) + rng.normal(0, 0.3, len(groups)) > 0 for _ in range(seeds)]


RARE = {"metric": "balanced_accuracy", "labels": np.r_[np.zeros(70, int), 1:31], "classes": list(map(str, range(31)))}
SCENARIOS = {
    "independent": ([1] * 200, {}, {}),
    "groups": ([8] * 30, {"kinship": 1}, {}),
    "uneven groups": ([80, 40, 20, *[2] * 30], {"kinship": 1}, {}),
    "seeds": ([1] * 300, {"seeds": 3, "luck": 0.2}, {}),
    "groups and seeds": ([8] * 30, {"seeds": 3, "luck": 0.2, "kinship": 0.7}, {}),
    "rare classes": ([1] * 100, {}, RARE),
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_equal_methods_are_called_different_at_most_one_time_in_twenty(scenario):
    sizes, noise, options = SCENARIOS[scenario]
    rng, groups, trials = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes), 400

    def alarms(trials, skill):
        def method(skill):
            return estimate(*simulated(rng, groups, skill=skill, **noise), groups=groups, **options)

        return sum(paired_test(method(skill), method(0))[0] < 0.05 for _ in range(trials))

    # A true rate of 5% stays under this bound 19 times in 20.
    assert alarms(trials, 0) <= 0.05 * trials + 1.65 * np.sqrt(0.05 * 0.95 * trials)
    if scenario != "uneven groups":
        assert alarms(20, 2) >= 14


def test_five_equal_methods_rarely_have_any_pair_called_different():
    rng, groups, alarms = np.random.default_rng(0), np.arange(200), 0
    for _ in range(200):
        run = run_of(*(result(name, simulated(rng, groups)[0]) for name in "abcde"))
        comparison = benches(run)[0].main
        alarms += any(comparison.pair(*pair).differs for pair in itertools.combinations(comparison.entries, 2))
    assert alarms <= 10


def test_intervals_over_groups_hold_the_truth():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(25), 10)
    truth = simulated(rng, np.arange(10**5), kinship=1)[0].mean()
    found = [estimate(*simulated(rng, groups, kinship=1), groups=groups).interval for _ in range(400)]
    assert 0.925 <= np.mean([low <= truth <= high for low, high in found]) <= 0.985
