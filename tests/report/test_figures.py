import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsbench
from fsbench.methods.node.protonet import ProtoNet
from fsbench.report.figures.catalogue import FIGURES
from fsbench.report.figures.drawing import COLUMN
from fsbench.report.results import Spread
from fsbench.store.database import reading
from tests.support import DATABASE, made_up, rows, write_own_data, write_suite

pytestmark = pytest.mark.usefixtures("cli")


def drawn(name, suite=None):
    with reading(DATABASE) as connection:
        return FIGURES[name].draw(connection, suite or FIGURES[name].suite, Spread.seeds)


def ticks(panel):
    return [label.get_text() for label in panel.get_xticklabels()]


def points(panel):
    return [bars.lines[0].get_xydata().astype(float).round(6).tolist() for bars in panel.containers]


@pytest.fixture
def diversity():
    made_up("diversity", "$x^$", [0.7, 0.9], class_percent=50, label_percent=10)
    made_up("diversity", "$x^$", [0.6, 0.6], class_percent=10, label_percent=1)


def test_diversity_shows_accuracy_its_spread_and_its_decrease(diversity):
    upper, lower = drawn("diversity").axes
    assert points(upper) == [[[0, 80], [1, 60]]]
    assert points(lower) == [[[0, 0], [1, 25]]]
    bar = upper.containers[0].lines[2][0].get_segments()[0]
    assert bar[:, 1] == pytest.approx([80 - 200**0.5, 80 + 200**0.5])


def test_equal_series_do_not_hide_each_other():
    for label in "ab":
        made_up("diversity", label, [0.5], class_percent=10, label_percent=1, kept_step=0)
    figure = drawn("diversity")
    assert points(figure.axes[0]) == [[[-0.0625, 50]], [[0.0625, 50]]]
    assert "Untrained weights" in " ".join(figure.get_supxlabel().split())


@pytest.mark.parametrize(
    ("name", "key"), [("gamma", "gamma"), ("ablation", "support_tasks"), ("queries", "train_query")]
)
def test_sweeps_are_drawn_in_order_of_their_parameter(name, key):
    for value, accuracy in [(10, 0.5), (2, 0.7)]:
        made_up(
            FIGURES[name].suite, f"m ({key}={value})", [accuracy], entry="m", swept={key: value}
        )
    [panel] = drawn(name).axes
    assert points(panel) == [[[0, 70], [1, 50]]]
    assert ticks(panel) == ["2", "10"]


def test_any_sweep_shows_validation_beside_test_and_marks_what_validated_best(cli):
    assert "a list of values" in cli("report", "--figure=sweep").err
    for norm, validation, test in [("none", 0.8, 0.5), ("layer", 0.6, 0.7)]:
        cell = {"entry": "m", "swept": {"norm": norm}, "validation_accuracy": validation}
        for split in (0, 1):
            cell["validation_accuracy"] += 0.1 * split
            made_up("own", f"m (norm={norm})", [test, test], split=split, **cell)
    made_up("later", "m", [0.5])
    figure = drawn("sweep", "own")
    validation, test = figure.axes
    assert (points(validation), points(test)) == ([[[0, 65], [1, 85]]], [[[0, 70], [1, 50]]])
    assert validation.lines[-1].get_xydata().round(6).tolist() == [[1, 85]]
    assert ticks(test) == ["layer", "none"]
    assert figure.get_figwidth() == COLUMN
    assert cli("report", "--figure=sweep", "--out=sweep.pdf").code == 0
    assert re.search(rb"/FontFile2", pdf := Path("sweep.pdf").read_bytes())
    assert b"/Type3" not in pdf


def test_confusion_and_embedding_show_what_was_saved(cli):
    labels = write_own_data(lambda node: (node % 8 + node % 5, 9 - node % 8))
    extra = '[data.own]\nformat = "csv"\nsplit = { train = 3, test = 3 }'
    write_suite(datasets=["own"], methods=["maml", "protonet"], extra=extra)
    brief = "run", "small.toml", "--set=maml.steps=0", "--set=protonet.steps=0"
    cli(*brief)
    assert "--save predictions" in cli("report", "--figure=confusion").err
    assert "--save embeddings" in cli("report", "--figure=embedding").err
    cli(*brief, "--method=protonet", "--save=predictions", "--save=embeddings")

    figure = drawn("confusion", "small")
    saved = fsbench.results(query="FROM predictions")
    shares = 100 * pd.crosstab(saved.label, saved.predicted, normalize="index")
    assert not np.allclose(shares, shares.T)
    assert np.asarray(figure.axes[0].collections[0].get_array()) == pytest.approx(shares.to_numpy())
    assert "No predictions are saved for MAML" in " ".join(figure.get_supxlabel().split())

    [panel] = drawn("embedding", "small").axes
    names = [text.get_text() for text in panel.get_legend().get_texts()]
    assert names == list(shares.index)
    assert set(names) < set(labels.values())
    assert [len(line.get_xdata()) for line in panel.lines] == [8, 8, 8]
    assert len({(line.get_marker(), line.get_fillstyle()) for line in panel.lines}) == 3


def test_a_caption_names_changed_parameters_other_than_the_swept_one():
    swept = {"gamma": 0.1}
    made_up("teg-gamma", "m", [0.5], swept=swept, changed_params=swept | {"steps": 10})
    assert " ".join(drawn("gamma").get_supxlabel().split()).endswith("defaults. m: steps=10.")


@pytest.mark.parametrize(
    ("file", "start"), [("f.png", b"\x89PNG"), ("f.SVG", b"<?xml"), ("a/f.pdf", b"%PDF")]
)
def test_the_extension_chooses_the_format(cli, diversity, file, start):
    assert cli("report", "--figure", "diversity", "--out", file).code == 0
    assert Path(file).read_bytes().startswith(start)


def test_the_page_holds_everything_and_needs_no_network(cli, diversity):
    assert cli("report", "--format", "html", "--out", "report.html").code == 0
    page = Path("report.html").read_text("utf-8")
    for heading in (
        "Table 4",
        "Accuracy against availability",
        "episodes, classes and cost",
        "Versions and hashes",
    ):
        assert heading in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    links = re.findall(r'<a href="#(\w+)">(.*?)</a>', page)
    assert links == re.findall(r'<section id="(\w+)"><h2>(.*?)</h2>', page)
    assert len(links) > 3


def test_html_leaves_out_columns_of_dashes_and_parts_a_wide_table(cli):
    for shot in range(1, 13):
        made_up("s", "teg", [0.5, 0.6], shot=shot)
    made_up("s", "teg", [], shot=13)
    assert "13-shot" in cli("report", "--suite=s").out
    page = cli("report", "--suite=s", "--format=html").out
    assert re.findall(r">(\d+)-shot", page) == [*map(str, range(1, 13))]
    assert page.count("<table>") == 2


def test_curves_show_each_seed_and_mark_the_kept_step(cli):
    assert "need --rerun" in cli("report", "--figure", "curves").err
    extra = "[params.protonet]\nsteps = 10\nvalidate_every = 5"
    cli("run", write_suite(methods=["protonet", "propagate"], extra=extra))
    with reading(DATABASE) as connection:
        losses, accuracies = FIGURES["curves"].draw(connection, "small", Spread.seeds).axes
    assert losses.get_title() == "ProtoNet\nsynthetic-nodes (generated)"

    def drawn(panel, keep):
        return sorted(tuple(xy) for line in panel.lines if keep(line) for xy in line.get_xydata())

    stored = "SELECT step, {} FROM runs JOIN curves USING (fit_id) WHERE {} ORDER BY ALL"
    assert drawn(losses, lambda line: line.get_linestyle() == "-") == rows(
        stored.format("value", "name = 'loss'")
    )
    assert drawn(accuracies, lambda line: line.get_markerfacecolor() == "white") == rows(
        stored.format("100 * validation_accuracy", "step = kept_step AND name != 'loss'")
    )
    assert cli("report", "--figure", "curves").code == 0
    assert Path("curves.png").exists()


def test_curves_show_a_loss_that_is_nan_and_name_rows_without_any(cli, monkeypatch):
    loss = ProtoNet.loss
    monkeypatch.setattr(ProtoNet, "loss", lambda *arguments: float("nan") * loss(*arguments))
    cli("run", write_suite(methods=["protonet", "propagate"], seeds=1))
    with reading(DATABASE) as connection:
        figure = FIGURES["curves"].draw(connection, "small", Spread.seeds)
    crosses = [line for line in figure.axes[0].lines if line.get_marker() == "x"]
    assert [line.get_xdata().tolist() for line in crosses] == [[50]]
    caption = " ".join(figure.get_supxlabel().split())
    assert "NaN or infinite. No loss or validation accuracy is stored for Propagate." in caption
