import csv
import io

import numpy as np
import pytest
from scipy import stats

from fsbench.report.statistics import holm, paired_estimate
from tests.support import made_up


def compared(cli, *names):
    return list(csv.DictReader(io.StringIO(cli("compare", *names, "--format", "csv").out)))


def test_intervals_are_calibrated_when_seeds_vary():
    rng = np.random.default_rng(0)

    def holds_zero(differences):
        estimate = paired_estimate(differences)
        return estimate.low <= 0 <= estimate.high

    # Two equally good methods: each training has its own luck, and so has each episode.
    samples = rng.normal(0, 0.02, (1000, 5, 1)) + rng.normal(0, 0.08, (1000, 5, 200))
    assert np.mean([holds_zero(sample) for sample in samples]) == pytest.approx(0.95, abs=0.02)
    # Taking the episode for the unit would be far too sure.
    assert np.mean([holds_zero(sample.reshape(1, -1)) for sample in samples[:200]]) < 0.6


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.9]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_differences_without_spread_get_a_sign_test():
    assert paired_estimate(np.zeros((3, 4))) == (0, 0, 0, 1)
    assert paired_estimate(np.full((3, 4), 0.5)) == (0.5, 0.5, 0.5, 0.25)


def test_the_comparison_agrees_with_scipy(cli):
    first, second = np.random.default_rng(0).integers(20, size=(2, 2, 4, 30)) / 20
    for shot in (0, 1):
        made_up("one", "teg", first[shot], shot=shot + 1)
        made_up("two", "gpn", second[shot, :3], shot=shot + 1)
    records = compared(cli, "TEG", "gpn")
    tests = stats.ttest_rel(first[:, :3].mean(2), second[:, :3].mean(2), axis=1)
    expected = {
        "seeds": [3, 3],
        "low": 100 * tests.confidence_interval().low,
        "high": 100 * tests.confidence_interval().high,
        "won": 100 * (first > second)[:, :3].mean((1, 2)),
        "p_holm": holm(tests.pvalue),
    }
    for name, values in expected.items():
        assert [float(record[name]) for record in records] == pytest.approx(values, abs=1e-5)


def test_only_the_same_episodes_are_paired_and_one_seed_is_flagged(cli):
    for label, accuracies in {"teg": [[0.5, 0.7]], "gpn": [[0.4, 0.5]]}.items():
        made_up("s", label, accuracies)
        made_up("s", label, accuracies, shot=1, episodes_hash=label)
    assert [(record["shot"], record["unit"]) for record in compared(cli, "teg", "gpn")] == [
        ("5", "episode")
    ]
    text = " ".join(cli("compare", "teg", "gpn").out.split())
    assert "cover episodes only" in text
    assert "different episodes or splits: dblp 5-way 1-shot" in text


def test_cells_from_several_suites_are_in_order(cli):
    for suite, shot in [("a", 3), ("b", 1), ("b", 5)]:
        for label in ("teg", "gpn"):
            made_up(suite, label, [[0.5, 0.7]], shot=shot)
    assert [record["shot"] for record in compared(cli, "teg", "gpn")] == ["1", "3", "5"]


def test_mistakes(cli):
    assert "no results" in cli("compare", "teg", "gpn").err
    made_up("s", "teg", [0.5])
    made_up("s", "gpn", [0.5], shot=1)
    assert "no test episodes in common" in cli("compare", "teg", "gpn").err
    assert "Choose from: gpn, teg" in cli("compare", "teg", "tent").err
