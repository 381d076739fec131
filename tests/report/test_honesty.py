"""A table says exactly what it shows."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

import fsbench
from fsbench.names import resolve
from tests.support import made_up, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def text(outcome):
    return " ".join(outcome.out.split())


def swept(suite, gamma, accuracies, **columns):
    keys = {"entry": "teg", "swept": {"gamma": gamma}, "changed_params": {"gamma": gamma}}
    made_up(suite, f"teg (gamma={gamma})", accuracies, method="teg", **keys, **columns)


@pytest.mark.parametrize(
    ("odd", "words"),
    [
        ({"query": 10}, "query = 10 where the others have query = 5"),
        ({"test_episodes": 9}, "episodes = 9 where the others have episodes = 1"),
        ({"holdout": 2}, "holdout = 2 where the others have holdout = 0"),
    ],
)
def test_a_cell_with_another_setting_is_marked_and_not_best(cli, odd, words):
    for label, accuracy, keys in [("teg", 0.5, {}), ("gpn", 0.4, {}), ("tent", 0.9, odd)]:
        made_up("node-leaderboard", label, [accuracy], **keys)
    table = text(cli("report", "--suite", "node-leaderboard"))
    assert all(part in table for part in ("90.00¶ ", "50.00*", "TENT on DBLP", words))
    board = text(cli("report", "--table", "leaderboard"))
    assert all(part in board for part in ("TENT¶", words))


@pytest.mark.parametrize(
    ("earlier", "later", "mixed"),
    [
        ({"method_version": "1+a"}, {"method_version": "1+b"}, True),
        ({"method": "gpn"}, {}, True),
        ({"protocol_version": 0}, {}, True),
        ({"method_version": "1+a+old"}, {"method_version": "1+a+new"}, True),
        ({"method_version": "1+a+x", "changed_params": {"f": 1}}, {"method_version": "1+a"}, False),
    ],
)
def test_a_cell_of_an_earlier_version_is_marked(cli, earlier, later, mixed):
    for dataset, accuracy, keys in [("dblp", 0.1, earlier), ("cora-full", 0.2, later)]:
        made_up("s", "mine", [accuracy], dataset=dataset, **keys)
        made_up("s", "teg", [0.5], dataset=dataset)
    table = text(cli("report", "--suite", "s"))
    assert ("10.00◊" in table, "20.00◊" in table) == (mixed, False)
    for output in (table, text(cli("compare", "mine", "teg"))):
        assert ("latest cell here: mine on DBLP" in output) == mixed


def test_a_sweep_is_ranked_only_once_it_is_selected_on_validation(cli):
    swept("node-leaderboard", 0.1, [0.7, 0.7], validation_accuracy=0.9)
    swept("node-leaderboard", 0.2, [0.8, 0.8], validation_accuracy=0.1)
    made_up("node-leaderboard", "gpn", [0.5, 0.6], validation_accuracy=0.5)
    table = text(cli("report", "--suite", "node-leaderboard"))
    assert (table.count("0*"), "7.07*" in table, "never ranked" in table) == (0, True, True)
    board = fsbench.table("leaderboard")
    assert list(board.label) == ["gpn", "teg (gamma=0.1)", "teg (gamma=0.2)"]
    assert list(board.mean_rank.notna()) == [True, False, False]

    select = "--select", "validation"
    assert "70.00 ± 0.00*" in text(cli("report", "--suite", "node-leaderboard", *select))
    assert "teg is a sweep. Add --select" in cli("compare", "teg", "gpn").err
    compared = text(cli("compare", "teg", "gpn", *select))
    assert all(part in compared for part in ("+15.00", "teg has gamma=0.1"))


def test_selection_compares_on_the_seeds_that_all_have(cli):
    swept("s", 0.1, [0.7, 0.7], validation_accuracy=[0.9, 0.1])
    swept("s", 0.2, [0.8], validation_accuracy=[0.8])
    assert "selected gamma=0.1" in text(cli("report", "--suite", "s", "--select", "validation"))


def test_compare_names_its_suites(cli):
    for suite, label in [("old", "teg"), ("old", "gpn"), ("new", "teg"), ("new", "gpn")]:
        made_up(suite, label, [0.5, 0.6])
    assert "From the suite new. --suite can name another: old" in text(cli("compare", "teg", "gpn"))
    made_up("third", "tent", [0.5, 0.6])
    assert "teg is from the suite new, and tent from third" in text(cli("compare", "teg", "tent"))


def test_two_rows_never_have_one_heading(cli):
    Path("heir.py").write_text(
        "from fsbench.methods.node.propagate import Propagate\n"
        "class Heir(Propagate):\n    name = 'heir'"
    )
    files = [write_plugin(f"{name}.py", name, members="title = 'TEG'").name for name in "ab"]
    suite = write_suite(
        methods=["propagate", "heir", "a", "b"], plugins=["heir.py", *files], seeds=1
    )
    out = cli("run", suite).out
    assert all(f"\n{title}  " in out for title in ("Propagate", "heir", "TEG [a]", "TEG [b]"))

    twins = '[params.propagate]\nhops = [1]\n[variants."propagate (hops=1)"]\nmethod = "protonet"'
    suite = write_suite(methods=["propagate", "propagate (hops=1)"], extra=twins)
    assert "Two rows would be named" in cli("run", suite).err


def test_a_run_that_is_stored_but_for_its_setting_is_pointed_out_beforehand(cli):
    cli("run", write_suite())
    err = cli("run", write_suite("other", query=10, shots=[2, 3]), "--dry-run").err
    assert "This suite has query = 10. With query = 5, 2 runs of the 4 to do" in err
    assert cli("run", write_suite("other", shots=[3]), "--dry-run").err.strip() == ""


def test_json_keeps_columns_of_one_name(cli):
    out = cli("sql", "SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a", "--format", "json").out
    assert json.loads(out) == [{"a": 1, "a_2": 2, "a_1": 3, "a_3": 4}]


@pytest.mark.parametrize("command", [["report"], ["compare", "teg", "gpn"]])
def test_a_format_that_a_table_lacks_is_refused(cli, command):
    for label in ("teg", "gpn"):
        made_up("s", label, [0.5])
    for flags in (["t.PDF"], ["t.xlsx"], ["t.json"], ["t.png", "--format", "latex"]):
        assert cli(*command, "--out", *flags).code == 2
        assert not Path(flags[0]).exists()
    assert cli(*command, "--out", "t.log").code == 0


def test_latex_spells_out_greek_and_says_what_other_scripts_need(cli):
    label = "αβγδεζηθικλμνξοπρσςτυφχψω ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ ℓ₂ ≤ µ → é ¶◊"
    made_up("s", label, [0.5])
    _, table, err = cli("report", "--suite", "s", "--format", "latex")
    assert (r"$\gamma$" in table, err.strip()) == (True, "")
    made_up("other", "消融", [0.5])
    assert "XeLaTeX" in cli("report", "--suite", "other", "--format", "latex").err

    if not shutil.which("pdflatex"):
        assert table.replace("é", "").isascii()
        return
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("t.tex").write_text(f"{preamble}\n{table}\\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-500:]


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("tge", "teg"), ("protnet", "protonet"), ("proto", "protonet"), ("gat", None), ("mine", None)],
)
def test_a_name_is_suggested_only_if_it_is_near(typed, hint):
    with pytest.raises(fsbench.UserError) as refusal:
        resolve(typed, ["teg", "protonet", "g-meta", "meta-gnn", "tent", "gpn"], "method")
    assert (f"mean '{hint}'" if hint else f"'{typed}'. Choose") in str(refusal.value)


def test_a_variant_of_older_code_is_marked_beside_its_method(cli):
    made_up("s", "ablated", [0.2, 0.3], method="mine", method_version="1+old")
    made_up("s", "mine", [0.6, 0.8], method_version="1+new")
    for command in (["report", "--suite", "s"], ["compare", "mine", "ablated"]):
        text = " ".join(cli(*command).out.split())
        assert "earlier version of the method than its latest cell here: ablated on DBLP" in text


def test_a_comparison_says_if_later_runs_have_other_code(cli):
    made_up("old", "teg", [0.2, 0.3]), made_up("old", "mine", [0.6, 0.8], method_version="1+old")
    made_up("new", "mine", [0.4, 0.4], method_version="1+new", episodes_hash="other")
    text = " ".join(cli("compare", "mine", "teg").out.split())
    assert "latest runs of mine, in new, are of another version" in text
    assert "--suite can name" not in text


def test_selection_keeps_the_note_on_failed_candidates(cli):
    for gamma, columns in enumerate([{"status": "failed", "test_accuracy": None}, {}]):
        sweep = {"entry": "teg", "swept": {"gamma": gamma}, "validation_accuracy": 0.5}
        made_up("s", f"teg (gamma={gamma})", [0.5], **sweep, **columns)
    assert "1 run failed" in cli("report", "--suite", "s", "--select", "validation").out
