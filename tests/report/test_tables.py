import csv
import io
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import fsbench
from tests.support import made_up

pytestmark = pytest.mark.usefixtures("cli")
AWKWARD = r"[a_b&<c>|%$x$#~^\{]"


def lines_of(text, label):
    return [
        re.split(r"\s{2,}", line.strip())
        for line in text.splitlines()
        if line.strip().startswith(label)
    ]


def flat(text):
    return " ".join(text.split())


def test_cells_marks_and_notes(cli):
    made_up("teg-main", "gpn", [0.6, 0.7, 0.8])
    made_up("teg-main", "gpn", [0.5], shot=1)
    made_up("teg-main", "teg", [0.8, 0.9], transductive=True, changed_params={"steps": 3})
    made_up("teg-main", "plain", [0.99] * 3, control=True)
    out = cli("report", "--table", 3).out
    assert lines_of(out, "GPN") == [["GPN", "50.00 (n=1)*", "70.00 ± 10.00"]]
    assert lines_of(out, "TEG†") == [["TEG†", "–", "85.00 ± 7.07 (n=2)*"]]
    assert re.search(r"─\nplain +– +99.00 ± 0.00\n", out)
    for words in (
        "over seeds",
        "n = 3 seeds",
        "One seed gives no ±",
        "† Transductive",
        "Controls: plain",
        "TEG: steps=3",
    ):
        assert words in flat(out)


def test_each_spread_agrees_with_the_episodes():
    accuracies = np.random.default_rng(0).random((4, 30))
    made_up("s", "teg", accuracies)
    means = accuracies.mean(1)
    expected = {
        "seeds": means.std(ddof=1),
        "episodes": accuracies.std(ddof=1),
        "ci95": stats.ttest_1samp(means, 0).confidence_interval().high - means.mean(),
    }
    for spread, value in expected.items():
        assert fsbench.table(suite="s", spread=spread).spread.item() == pytest.approx(100 * value)


def test_the_slides_relative_improvements_follow_from_their_cells(cli):
    out = cli("report", "--table", 4, "--published").out
    found = [
        float(cell[:-1]) for row in lines_of(out, "published") for cell in row if cell.endswith("%")
    ]
    assert found == [11.2, 15.8, 36.5, 17.0, 20.8, 42.3, 9.8, 12.1, 16.8, 17.4, 24.7, 29.4]
    assert "G-Meta on each dataset equals MAML" in flat(out)


def test_table_4_improves_on_the_papers_rows_alone(cli):
    for label, accuracy in {"gpn": 0.5, "tent": 0.6, "teg": 0.75, "mine": 0.9}.items():
        made_up("diversity", label, [accuracy], class_percent=30, label_percent=2)
    out = cli("report", "--table", "Diversity").out
    assert lines_of(out, "Rel Improv.")[0] == ["Rel Improv.", "25.0%"]
    assert (lines_of(out, "Classes")[0], lines_of(out, "Labels")[0]) == (
        ["Classes", "7"],
        ["Labels", "70"],
    )
    assert "Validation classes stay fully labelled" in flat(out)


def test_the_papers_layouts(cli):
    def headers(table):
        latex = cli("report", "--table", table, "--published", "--format", "latex").out
        blocks = [block.partition(r"\midrule")[0] for block in latex.split(r"\toprule")[1:]]
        return [re.findall(r"multicolumn\{(\d+)\}\{c\}\{(.*?)\}", block) for block in blocks]

    ways = [("3", "5-way"), ("3", "10-way")] * 2
    assert headers(1) == [
        [("2", name) for name in ("Letter-high", "ENZYMES", "TRIANGLES", "Reddit-12K")]
    ]
    assert headers(3) == [
        [("6", "Cora-full"), ("6", "Amazon Clothing"), *ways],
        [("6", "Amazon Electronics"), ("6", "DBLP"), *ways],
    ]
    assert headers(4) == [
        [
            ("6", "Amazon Electronics"),
            ("6", "Amazon Clothing"),
            *[(n, f"{way} 5-shot") for n, way in ways],
        ]
    ]


def test_text_fits_80_columns_and_keeps_every_cell(cli):
    made_up("s", "teg", [0.5])
    out = cli("report", "--published").out
    assert max(map(len, out.splitlines())) <= 80
    assert len(re.findall(r"\d\d\.\d\d ± \d+\.\d\d", out)) == 224 + 1


@pytest.mark.parametrize(
    ("change", "beside"),
    [
        ({}, True),
        ({"query": 9}, False),
        ({"holdout": 2}, False),
        ({"shot": 4}, False),
        ({"dataset": "clothing-20"}, False),
    ],
)
def test_a_published_figure_stands_only_beside_its_own_setting(change, beside):
    made_up("mine", "faith", [0.7], **{"dataset": "letter-high", "way": 4, "query": 10, **change})
    table = fsbench.table(suite="mine", published=True)
    assert table.get("difference", [None])[0] == (pytest.approx(70 - 71.55) if beside else None)


def test_selection_follows_validation_and_never_test_accuracy(cli):
    for gamma, validation, test in [(0.1, 0.6, 0.9), (0.2, 0.8, 0.5)]:
        keys = {"entry": "teg", "swept": {"gamma": gamma}, "changed_params": {"gamma": gamma}}
        made_up("s", f"teg (gamma={gamma})", [test], validation_accuracy=validation, **keys)
    out = cli("report", "--suite", "s", "--select", "validation").out
    assert (lines_of(out, "teg"), lines_of(out, "selected")) == (
        [["teg", "50.00*"]],
        [["selected", "gamma=0.2"]],
    )
    made_up("none", "faith", [0.5], dataset="enzymes")
    code, _, err = cli("report", "--suite", "none", "--select", "validation")
    assert code == 2
    assert "`holdout`" in err


def test_the_leaderboard_ranks_over_common_cells(cli):
    scores = {
        "gpn": [0.1, 0.99, 0.1],
        "tent": [0.3, 0.2, 0.3],
        "teg": [0.3, 0.3, 0.4, 0.9],
        "plain": [1, 1, 1],
    }
    for label, row in scores.items():
        for shot, accuracy in enumerate(row, start=1):
            made_up(
                "node-leaderboard",
                label,
                [accuracy],
                shot=shot,
                control=label == "plain",
                uses_labels=label != "tent",
            )
    table = fsbench.table("leaderboard")
    assert table.label.tolist() == ["teg", "tent", "gpn", "plain"]
    assert table.mean_rank.tolist() == pytest.approx([1.5, 6.5 / 3, 7 / 3, np.nan], nan_ok=True)
    assert table.accuracy[0] == pytest.approx(100 / 3)
    assert lines_of(cli("report", "--table", "leaderboard").out, "TENT") == [
        ["TENT§", "2.17", "26.67", "3.0", "1"]
    ]


def test_table_2_counts_the_files(cli, real_dataset):
    real_dataset("triangles")
    out = cli("report", "--table", 2).out
    assert lines_of(out, "TRIANGLES") == [["TRIANGLES", "3/7", "2,010", "15.08", "24.55"]]


@pytest.fixture
def awkward(cli):
    for label, accuracy in {AWKWARD: 0.9, "=1+1": 0.8, "third": 0.7}.items():
        made_up("a&b", label, [accuracy, accuracy])
    return lambda format: cli("report", "--suite", "a&b", "--format", format).out


def test_csv_is_tidy_and_holds_no_formula(awkward):
    records = list(csv.DictReader(io.StringIO(awkward("csv"))))
    assert [(row["label"], float(row["mean"])) for row in records] == [
        ("'=1+1", 80),
        (AWKWARD, 90),
        ("third", 70),
    ]


def test_names_stay_text_in_html_and_markdown(awkward):
    texts, parser = [], HTMLParser()
    parser.handle_data = texts.append
    parser.feed(awkward("html"))
    assert AWKWARD in texts
    [row] = [line for line in awkward("markdown").splitlines() if "90.00" in line]
    _, name, cell, _ = re.split(r"(?<!\\)\|", row)
    assert (re.sub(r"\\(.)", r"\1", name.strip()), cell.strip()) == (AWKWARD, "**90.00 ± 0.00**")
    assert not re.search(r"(?<!\\)[<_$]", name)


def test_latex_marks_the_best_two_and_escapes_names(awkward):
    latex = awkward("latex")
    assert r"\textbf{90.00 $\pm$ 0.00}" in latex
    assert r"\underline{80.00 $\pm$ 0.00}" in latex
    assert r"{}[a\_b\&\textless{}c\textgreater{}\textbar{}\%\$x\$\#" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(cli, awkward):
    cli("report", "--published", "--out", "tables.tex")
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(preamble + r"\begin{document}\input{tables}\end{document}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"],
        capture_output=True,
        text=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout
    assert "Overfull \\hbox" not in done.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--table", "9"], "Choose from: 1, faith-main"),
        (["--table", "4"], "fsbench run diversity"),
        (["--suite", "suites/teg-gamma.toml"], "fsbench run teg-gamma"),
        (["--figure", "gama"], "Did you mean 'gamma'?"),
        (["--figure", "gamma"], "fsbench run teg-gamma"),
        (["--figure", "gamma", "--out", "x.doc"], ".png, .svg or .pdf"),
        (["--table", "1", "--figure", "gamma"], "alone"),
        (["--table", "1", "--published", "--out", "."], "cannot be written"),
        ([], "fsbench run quickstart"),
    ],
)
def test_mistakes_name_the_way_out(cli, arguments, words):
    code, out, err = cli("report", *arguments)
    assert (code, out) == (2, "")
    assert words in err


def test_a_report_never_overwrites_a_database(cli):
    made_up("s", "teg", [0.5])
    assert cli("report", "--suite", "s", "--out", "results/fsbench.duckdb").code == 2
    assert len(fsbench.results()) == 1


def test_a_note_counts_the_runs_that_tested_untrained_weights(cli):
    made_up("s", "teg", [0.5, 0.6], kept_step=0)
    made_up("s", "teg", [0.5, 0.6], kept_step=50, shot=1)
    made_up("s", "gpn", [0.5, 0.6], kept_step=50)
    made_up("s", "tent", [0.5, 0.6], kept_step=0, changed_params={"steps": 0})
    assert "were tested: TEG in 2 of 4 runs." in cli("report", "--suite=s", "--format=markdown").out
