"""fsbench predict."""

from pathlib import Path

import pandas as pd
import pytest

import fsbench
from tests.support import rows, write_plugin, write_suite

pytestmark = pytest.mark.usefixtures("cli")
# Nodes 0 to 63 have eight known classes. The rest have three new ones, and no label.
NEW = {f"nöde {node}": ["007", "=1+1", "NA"][node % 3] for node in range(64, 94)}
GIVEN = ["nöde 64", "nöde 65", "nöde 66", "nöde 67", "nöde 70"]


@pytest.fixture(autouse=True)
def own_data(cli):
    def line(node):
        kind = node % 8 if node < 64 else 8 + node % 3
        features = [int(kind == column) for column in range(11)]
        return ",".join(map(str, [f"nöde {node}", kind if node < 64 else "", *features]))

    header = ",".join(["id", "label", *"abcdefghijk"])
    Path("nodes.csv").write_text("\n".join([header, *map(line, range(94))]), "utf-8")
    Path("edges.csv").write_text("source,target\nnöde 0,nöde 8", "utf-8")
    write_plugin()
    write_suite(
        datasets=["own"],
        methods=["mine"],
        plugins=["mine.py"],
        ways=[2],
        extra='[data.own]\nformat = "csv"\n[params.maml]\nsteps = 0',
    )
    write_support("id,label\n" + "\n".join(f"{name},{NEW[name]}" for name in GIVEN))


def write_support(text):
    Path("support.csv").write_text(text, "utf-8")


def predict(cli, *flags, method="mine"):
    fixed = "predict", "small.toml", "--support=support.csv", "--out=labels.csv"
    return cli(*fixed, f"--method={method}", *flags)


def labels():
    table = pd.read_csv("labels.csv", dtype={"id": str, "label": str}, keep_default_na=False)
    assert table.score.between(1 / 3, 1).all()
    return dict(zip(table.id, table.label, strict=True))


def test_what_has_no_label_gets_one_as_text_under_its_own_id(cli):
    outcome = predict(cli)
    inert = {name: label.replace("=", "'=") for name, label in NEW.items() if name not in GIVEN}
    assert labels() == inert
    assert not Path("results").exists()
    cli("run", "small.toml")
    [(accuracy,)] = rows("SELECT test_accuracy FROM runs WHERE seed = 0")
    assert "Labelled 25 nodes" in outcome.out
    assert f"gets {accuracy:.1%} right on the test classes of own, 2-way 2-shot" in outcome.out


@pytest.mark.parametrize(
    "form",
    [
        "{rows}",
        "\ufeffMy labels\r\n\r\nNode; Class ;Remarks\r\n{rows}\r\n;;",
        "ID\tLABEL\n{rows}\n{rows}",
    ],
)
def test_the_support_is_read_as_people_save_it(cli, form):
    predict(cli)
    clean = Path("labels.csv").read_bytes()
    sign = next((sign for sign in ";\t" if sign in form), ",")
    write_support(form.format(rows="\n".join(f"{n}{sign}{NEW[n]}" for n in reversed(GIVEN))))
    assert predict(cli).code == 0
    assert Path("labels.csv").read_bytes() == clean


@pytest.mark.parametrize("text", ["nöde 93\n\nnöde 68\n", "Id,x\nnöde 93,1\nnöde 68,2"])
def test_listed_examples_are_labelled_in_their_order(cli, text):
    Path("examples.txt").write_text(text, "utf-8")
    assert predict(cli, "--examples=examples.txt").code == 0
    assert [*labels().items()] == [("nöde 93", "007"), ("nöde 68", "NA")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,label\nnöde 1,a\nnöde 99,b", "row 3, column 'id': 'nöde 99' is not among the nodes'"),
        ("id,label\nnöde 1,a\nnöde 2,a", "rows 2 to 3: the only label is 'a'"),
        ("nöde 1,a\nnöde 2,b\nnöde 1,b", "row 3, column 1: 'nöde 1' has another label"),
        ("id,label\nnöde 1,a\nnöde 2,\nnöde 3,b", "row 3, column 'label': an empty cell is no"),
        ("key,topic\nnöde 1,a\nnöde 2,b", "give the file a header with id and label"),
        ("id,label\n", "lists no examples"),
    ],
)
def test_a_wrong_support_is_refused_before_training(cli, text, words):
    write_support(text)
    outcome = predict(cli)
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err
    assert "Training" not in outcome.err
    assert not Path("labels.csv").exists()


def test_other_mistakes_are_named_and_no_data_is_overwritten(cli):
    assert "cannot score 3. Add 3 to the suite's `ways`" in predict(cli, method="maml").err
    assert "--set maml.lr=0.1" in predict(cli, "--set=maml.lr=[0.1, 1]", method="maml").err
    before = Path("nodes.csv").read_bytes()
    Path("all.csv").write_text("id,label,score\n" + "a,b,1\n" * 94)
    for out in ("nodes.csv", "support.csv", "all.csv"):
        assert "is not overwritten" in predict(cli, f"--out={out}").err
    assert Path("nodes.csv").read_bytes() == before
    write_support("1,a\n2,b")
    assert "--examples" in predict(cli, "--dataset=synthetic-nodes").err


def test_saved_weights_spare_the_training_and_give_the_same_labels(cli):
    flags = "--set=teg.steps=3", "--set=teg.validate_every=1"
    assert "Training teg" in predict(cli, *flags, method="teg").err
    trained = Path("labels.csv").read_bytes()
    cli("run", "small.toml", "--method=teg", "--seeds=1", "--save=weights", *flags)
    outcome = predict(cli, *flags, method="teg")
    assert ("Training" in outcome.err, "from saved weights" in outcome.out) == (False, True)
    assert Path("labels.csv").read_bytes() == trained
    next(Path("results").glob("*.weights/*")).write_bytes(b"damaged")
    assert "are not used" in predict(cli, *flags, method="teg").err
    assert Path("labels.csv").read_bytes() == trained


def test_a_transductive_method_gets_shuffled_queries_as_many_as_in_training(monkeypatch):
    params = {"steps": 0, "train_query": 3}
    fit, seen = fsbench.fit("teg", "synthetic-nodes", way=4, shot=2, params=params), []
    predict = fit.model.predict
    monkeypatch.setattr(fit.model, "predict", lambda e: seen.append(e.query) or predict(e))
    fit.classify({"a": [1], "b": [2]}, range(100, 124))
    [queries] = seen
    assert queries.shape == (4, 12)
    asked, supports = queries[:, :6].flatten().tolist(), queries[:, 6:].tolist()
    assert asked != sorted(asked) == [*range(100, 124)]
    assert supports == [[1, 1, 1, 2, 2, 2]] * 4


def test_doubtful_labels_get_a_note_and_a_mark_for_none_is_refused(cli):
    write_support("nöde 64,Team #1\nnöde 65,team\nnöde 66,-1")
    notes = predict(cli).err
    assert all(words in notes for words in ("Comments skipped", "letter case", "'-1' is read as"))
    suite = Path("small.toml")
    suite.write_text(suite.read_text().replace("[params", "unlabelled = -1\n[params"))
    assert "row 3, column 2: '-1' is no label" in predict(cli).err
