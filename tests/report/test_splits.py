"""Several class splits, from the suite's key to tables, comparisons and SQL."""

import re

import numpy as np
import pytest
from scipy import stats

import fsbench
from fsbench.data.dataset import Split
from fsbench.protocol.splits import numbered_split
from tests.support import REPOSITORY, made_up, rows, write_suite


def flat(outcome):
    return " ".join(outcome.out.split())


def on_splits(label, accuracies, **columns):
    for split, by_seed in enumerate(accuracies):
        made_up("s", label, by_seed, split=split, **columns)


def test_splits_have_the_datasets_sizes_and_never_the_same_test_classes():
    own = Split((0, 2, 9), (4,), (5, 7), holdout=1)
    splits = [numbered_split(own, number) for number in range(15)]
    assert splits[0] == own
    assert len({split.test for split in splits}) == 15
    for split in splits:
        assert (len(split.validation), len(split.test), split.holdout) == (1, 2, 1)
        assert sorted(split.train + split.validation + split.test) == [0, 2, 4, 5, 7, 9]
    with pytest.raises(fsbench.UserError, match="Set `splits` to at most 15"):
        numbered_split(own, 15)


def test_the_drawn_splits_are_pinned():
    own = Split.of(range(6), range(6, 8), range(8, 11))
    assert [numbered_split(own, number).test for number in (1, 2)] == [(2, 3, 6), (3, 7, 8)]


def test_more_splits_add_runs_that_every_method_shares(cli):
    keys = {"methods": ["propagate", "protonet"], "extra": "[params.protonet]\nsteps = 1"}
    cli("run", write_suite(**keys))
    first = rows("SELECT run_id FROM runs ORDER BY ALL")
    assert "3 class splits × 2 seeds" in flat(cli("run", write_suite(splits=3, **keys)))
    assert rows("SELECT DISTINCT run_id FROM results ORDER BY ALL") == first
    assert rows("SELECT count(*), count(DISTINCT episodes_hash) FROM runs") == [(12, 6)]

    own = fsbench.load_dataset("synthetic-nodes").split
    tested = rows("SELECT unnest(classes) FROM all_results WHERE split = 2")
    assert {int(name) for (name,) in tested} <= set(numbered_split(own, 2).test)
    direct = fsbench.evaluate("propagate", "synthetic-nodes", way=3, shot=2, episodes=5, split=2)
    where = "method = 'propagate' AND split = 2 AND seed = 0 ORDER BY episode"
    assert [*zip(direct.accuracy)] == rows(f"SELECT accuracy FROM all_results WHERE {where}")

    assert "class split" not in flat(cli("run", write_suite(**keys)))


def test_too_many_splits_are_refused_before_any_work(cli):
    table = '[data.few]\nbase = "synthetic-nodes"\nsplit = { train = 3, test = 3 }'
    code, _, err = cli("run", write_suite(datasets=["few"], splits=21, extra=table))
    assert (code, "few: " in err, "at most 20" in err) == (2, True, True)


def test_a_cell_weighs_splits_alike_and_its_spread_is_over_them(cli):
    episodes = [[[0.4, 0.6], [0.6, 0.8]], [[0.9, 0.9]], [[0.2, 0.4], [0.3, 0.3]]]
    on_splits("teg", episodes)
    text = flat(cli("report", "--suite", "s"))
    assert "60.00 ± 30.00" in text
    assert re.search(r"± is [^.]*over splits", text)
    pooled = 100 * np.concatenate(episodes).std(ddof=1)
    assert f"± {pooled:.2f}" in flat(cli("report", "--suite", "s", "--spread", "episodes"))
    interval = 30 * stats.t.ppf(0.975, 2) / 3**0.5
    assert f"± {interval:.2f}" in flat(cli("report", "--suite", "s", "--spread", "ci95"))


def test_a_comparison_pairs_by_split_and_seed_and_takes_the_split_as_its_unit(cli):
    first, second = np.random.default_rng(0).integers(20, size=(2, 4, 3, 10)) / 20
    on_splits("teg", first)
    on_splits("gpn", second[:3, :2])
    test = stats.ttest_rel(first[:3, :2].mean((1, 2)), second[:3, :2].mean((1, 2)))
    text = flat(cli("compare", "teg", "gpn"))
    low, high = 100 * np.array(test.confidence_interval())
    assert f"[{low:+.2f}, {high:+.2f}]" in text
    assert "2 × 3 splits" in text
    assert "the class split as the unit" in text


def test_each_split_selects_on_its_own_validation_classes(cli):
    for gamma, validation, test in [(0, [0.9, 0.1], [0.6, 0.1]), (1, [0.8, 0.7], [0.2, 0.8])]:
        for split in (0, 1):
            sweep = {"entry": "teg", "swept": {"gamma": gamma}, "split": split}
            label = f"teg (gamma={gamma})"
            made_up("s", label, [test[split]], validation_accuracy=validation[split], **sweep)
    assert "70.00 ±" in flat(cli("report", "--suite", "s", "--select", "validation"))


@pytest.mark.parametrize(
    "kind",
    [
        *({"split": 1}, {"inductive": True}, {"support_noise": 20}, {"query_imbalance": 2}),
        *({"train_way": 3}, {"train_shot": 3}, {"train_dataset": "stacks"}),
    ],
    ids=str,
)
def test_the_manuals_queries_on_released_views_see_no_other_split_or_condition(kind, cli):
    page = (REPOSITORY / "docs/database.md").read_text("utf-8")
    queries = re.search(r"```sql\n(.*?)```", page, re.S)[1].split(";")
    queries = [query for query in queries if re.search(r"FROM (results|summary)", query)]
    assert len(queries) == 8

    def answers(kind, accuracy):
        for shot in (1, 5):
            columns = {"shot": shot, "validation_accuracy": accuracy, "train_fingerprint": "f"}
            columns |= {"train_way": 5, "train_shot": shot, "train_dataset": "dblp"} | kind
            made_up("quickstart", "teg", [accuracy, accuracy + shot / 100], **columns)
        return [sorted(map(str, rows(query))) for query in queries]

    assert answers({}, 0.5) == answers(kind, 0.9)
    assert rows("SELECT count(*) FROM all_summary") == [(4,)]


def test_cells_of_other_splits_are_marked_and_uneven_seeds_are_counted(cli):
    for label, splits in {"teg": (0, 1), "gpn": (0, 1), "tent": (0, 2)}.items():
        for split, seeds in zip(splits, (2, 1), strict=True):
            made_up("s", label, [0.9 if label == "tent" else 0.5] * seeds, split=split)
    text = flat(cli("report", "--suite", "s"))
    assert "TENT on DBLP, with splits = [0, 2] where the others have splits = 2" in text
    assert "90.00 ± 0.00¶ " in text
    assert "2 class splits × up to 2 seeds (3 runs)" in text
    assert set(fsbench.table(suite="s").spread_kind) == {"splits"}
