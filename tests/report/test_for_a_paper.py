"""Any layout from any suite, filters, significance marks, bare tables, and cost."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fsbench
from tests.support import made_up, rows, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def prose(outcome):
    return " ".join(outcome.out.split())


def test_a_users_suite_gets_a_papers_layout(cli):
    for label, accuracy in {"teg": 0.6, "gpn": 0.5, "mine": 0.7}.items():
        made_up("own", label, [accuracy], class_percent=50)
    made_up("diversity", "teg", [0.1], dataset="stacks")
    table = prose(cli("report", "--table=4", "--suite=own"))
    assert table.startswith("Table 4: Accuracy as classes and labels become scarce (own)")
    assert "mine 70.00* " in table
    assert "Rel Improv. 20.0%" in table
    assert fsbench.table("leaderboard", suite="own").label.tolist() == ["mine", "teg", "gpn"]
    assert fsbench.table(2, suite="own").dataset.tolist() == ["dblp"]
    assert "no results for the table '5'" in cli("report", "--table=5", "--suite=own").err


def test_filters_narrow_measured_and_published_cells_and_change_nothing_stored(cli):
    for dataset in ("dblp", "cora-full"):
        for label, accuracy in {"teg": 0.9, "gpn": 0.5}.items():
            for shot in (1, 5):
                made_up("teg-main", label, [accuracy], dataset=dataset, shot=shot)
    flags = "--table=3", "--dataset=DBLP", "--method=GPN", "--way=5", "--shot=1", "--published"
    [_, line] = cli("report", *flags, "--format=csv").out.splitlines()
    assert line.startswith("teg-main,gpn,dblp,5,1,")
    assert "50.00*" in cli("report", *flags).out
    assert cli("report", "--figure=diversity", "--suite=teg-main", "--shot=1", "--bare").code == 0
    assert "Did you mean 'gpn'" in cli("report", "--table=3", "--method=gnp").err
    assert "No result there matches" in cli("report", "--table=3", "--way=7").err
    assert rows("SELECT count(*) FROM suite_cells") == [(8,)]


def test_marks_follow_a_paired_test_with_holms_correction_in_each_column(cli):
    base, wobble = np.array([0.3, 0.5, 0.7, 0.4]), np.array([0.01, -0.01, 0.005, -0.005])
    gains = {"gpn": -0.1, "tent": 0.1, "maml": 0.016, "protonet": 0.0}
    made_up("s", "teg", base)
    for label, gain in gains.items():
        made_up("s", label, base + gain + wobble)
    made_up("s", "few", base[:2] + 0.2)
    for label, accuracies in {"teg": base, "maml": base + gains["maml"] + wobble}.items():
        made_up("s", label, accuracies, shot=1)

    p = stats.ttest_1samp(gains["maml"] + wobble, 0).pvalue
    assert 0.025 < p < 0.05
    cells = fsbench.table(suite="s", against="teg").set_index(["label", "shot"]).p_holm
    assert [cells["maml", 1], cells["maml", 5]] == pytest.approx([p, 2 * p])
    lines = cli("report", "--suite=s", "--against=TEG", "--bare").out.splitlines()
    marks = {line.split()[0]: [sign for sign in line if sign in "↑↓"] for line in lines}
    assert {title: found for title, found in marks.items() if found} == {
        "GPN": ["↓"],
        "TENT": ["↑"],
        "MAML": ["↑"],
    }
    assert "Not tested: 1 cell" in prose(cli("report", "--suite=s", "--against=teg"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--suite=s", "--against=teg"], "at least 3 seeds"),
        (["--suite=s", "--against=tge"], "Did you mean 'teg'"),
        (["--table=leaderboard", "--against=teg"], "one table of accuracies"),
        (["--against=teg"], "one table of accuracies"),
        (["--bare"], "for one table or figure"),
    ],
)
def test_what_cannot_be_shown_is_refused(flags, message, cli):
    for label in ("teg", "gpn"):
        made_up("s", label, [0.5, 0.6])
    outcome = cli("report", *flags)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_a_bare_table_has_no_title_or_notes(cli):
    made_up("s", "teg", [0.5, 0.6])
    for format in ("text", "markdown", "latex", "html"):
        out = cli("report", "--suite=s", "--bare", f"--format={format}").out
        assert ("55.00" in out, "per cent" in out) == (True, False)
    latex = cli("report", "--suite=s", "--bare", "--format=latex").out.strip().splitlines()
    assert (latex[1], latex[-1]) == (r"\begin{tabular}{lc}", r"\end{tabular}")


def test_a_missing_row_hides_no_dataset_from_the_leaderboard(cli):
    scores = {"dblp": [0.9, 0.8, 0.7], "stacks": [0.5, 0.7, 0.6], "wordnet": [0.1, 0.2]}
    for dataset, accuracies in scores.items():
        for label, accuracy in zip(["teg", "gpn", "tent"], accuracies, strict=False):
            made_up("node-leaderboard", label, [accuracy], dataset=dataset)
    table = prose(cli("report", "--table=leaderboard"))
    assert table.count("Node classification:") == 4
    assert "GPN 1.00* 20.00" in table
    assert "Left out there, for lack of results on those cells: TENT." in table
    overall = fsbench.table("leaderboard")
    assert dict(zip(overall.label, overall.mean_rank, strict=True)) == {
        "gpn": 1.5,
        "teg": 2,
        "tent": 2.5,
    }


def test_cost_never_averages_times_of_different_processors(cli):
    for split, (processor, seconds) in enumerate([("A", 2), ("A", 4), ("B", 10), (None, 99)]):
        made_up("s", "teg", [0.5], split=split, processor=processor, train_seconds=seconds)
    costs = fsbench.table("cost")
    assert costs.train_seconds.tolist() == pytest.approx([3, 10, np.nan], nan_ok=True)
    assert "processor was not recorded" in prose(cli("report", "--table=cost"))


def test_cost_counts_the_weights(cli):
    cli("run", write_suite(methods=["protonet", "propagate"], extra="[params.protonet]\nsteps = 1"))
    features = fsbench.load_dataset("synthetic-nodes").inputs.feature_count
    assert fsbench.table("cost", suite="small").weights.tolist() == [16 * (features + 1), 0]


def test_a_plugin_joins_a_suite_and_only_its_row_is_computed(cli):
    suite = write_suite("elsewhere/small")
    cli("run", suite)
    write_plugin()
    outcome = cli("run", suite, "--plugin=mine.py")
    assert "2 done, 2 already done" in outcome.err
    assert fsbench.table(suite=suite).label.tolist() == ["propagate", "mine"]
    assert len(fsbench.run(suite, plugins=Path("mine.py"), methods=["mine"])) == 2
    assert (
        "--plugin=mine.py"
        in cli("tune", suite, "--plugin=mine.py", "--trials=1", "--out=t.toml").err
    )
    outcome = cli(
        "run", "faith-main", "--dataset=synthetic-graphs", "--plugin=mine.py", "--dry-run"
    )
    assert "no dataset for mine" in outcome.err


def test_a_leaderboard_says_when_its_times_are_from_several_processors(cli):
    made_up("s", "teg", [0.5], processor="A")
    assert "processors" not in cli("report", "--table=leaderboard", "--suite=s").out
    made_up("s", "gpn", [0.5], processor="B")
    assert "several processors (A; B)" in prose(cli("report", "--table=leaderboard", "--suite=s"))
