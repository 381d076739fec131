import re
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.data.limits import LIMITS

NODES = "id,label,x,y\nzoë,café,0.5,1\nb 2,NA,1.25,0\n007,thé,-2,3\n7,#1,0,0\nlone,,1,1\n"
EDGES = "source,target\nzoë,007\nb 2,7\n7,007\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(nodes=NODES, edges=EDGES, keys="", encoding="utf-8"):
        Path("nodes.csv").write_bytes(nodes.encode(encoding))
        Path("edges.csv").write_bytes(edges.encode(encoding))
        Path("s.toml").write_text(f'[data.mine]\nformat = "csv"\npath = "."\n{keys}', "utf-8")
        return fsbench.load_dataset("mine", suite="s.toml")

    return load


def test_ids_and_labels_may_be_any_text(load):
    dataset = load()
    # In order of id: 007, 7, b 2, lone, zoë.
    assert [dataset.class_name(c) if c >= 0 else None for c in dataset.labels] == [
        *("thé", "#1", "NA", None, "café")
    ]
    assert dataset.inputs.features.toarray().tolist() == [
        [-2, 3],
        [0, 0],
        [1.25, 0],
        [1, 1],
        [0.5, 1],
    ]
    assert np.argwhere(np.triu(dataset.inputs.adjacency.toarray())).tolist() == [
        [0, 1],
        [0, 4],
        [1, 2],
    ]
    assert load(keys="unlabelled = []").notes == ["Nodes without a label: 1."]


def per_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


def header_changed(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


SAVED = {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "quoted decimal commas": lambda text: re.sub(r"(\d)\.(\d+)", r'"\1,\2"', text),
    "byte-order mark and Windows line ends": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "true minus signs": lambda text: text.replace("-", "−"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "upper-case header": header_changed(str.upper),
    "other headings": header_changed(
        lambda h: h.replace("id", "Node ID").replace("source", "From")
    ),
    "stray spaces": per_line(lambda line: " " + line.replace(",", " , ") + " "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n  \n"),
    "a title": lambda text: "Each id and label, source and target; 2024,,\n\n" + text,
    "Excel's separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "trailing separators": per_line(lambda line: line + ",,"),
    "all quoted": per_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "pandas' row numbers": lambda text: "".join(
        f"{number or ''},{line}\n" for number, line in enumerate(text.splitlines())
    ),
    "rows reversed": lambda text: "\n".join([text.splitlines()[0], *text.splitlines()[:0:-1]]),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_same_dataset(load, saved):
    assert load(saved(NODES), saved(EDGES)).fingerprint == load().fingerprint


def test_accents_match_in_either_form_and_in_a_named_encoding(load):
    clean = load().fingerprint
    assert load(edges=EDGES.replace("ë", "e\u0308")).fingerprint == clean
    assert load(encoding="cp1252", keys='encoding = "cp1252"').fingerprint == clean
    with pytest.raises(fsbench.UserError, match="Save it as UTF-8"):
        load(encoding="cp1252")


@pytest.mark.parametrize(
    ("nodes", "edges"),
    [
        ("# id and label\n10 d\n2  c # two\n\n0\ta\n1 b\n", "# edges\n0 1\n10\t2\n"),
        ("a\nb\nc\nd\n", "# FromNodeId\tToNodeId\n0\t1\n3\t2\n"),
        ("label,id\nd,3.0\nc,2.0\na,0.0\nb,1.0\n", "0,1,0.5\n3,2,0.1\n"),
    ],
)
def test_plain_lists_get_structural_features(load, nodes, edges):
    dataset = load(nodes, edges)
    assert dataset.class_names == ("a", "b", "c", "d")
    assert dataset.labels.tolist() == [0, 1, 2, 3]
    assert dataset.inputs.features.toarray().tolist() == [[1, 1, 0, 0]] * 2 + [[0, 0, 1, 1]] * 2
    assert "no features" in " ".join(dataset.notes)


def test_nothing_is_dropped_in_silence(load):
    edges = "source,target,weight\n7,7,1\n7,007,1\n007,7,1\n"
    notes = " ".join(load(NODES + "x,CAFÉ,0,0\n", edges, "split = {train = 2, test = 2}").notes)
    for words in (
        "Self-loops dropped: 1",
        "merged: 1",
        "not used: weight",
        "unused",
        "letter case",
    ):
        assert words in notes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"edges": EDGES + "\n7,ghost\n"},
            r"edges.csv, row 6, column 'target': 'ghost' is not a node",
        ),
        ({"edges": EDGES + "7\n"}, r"edges.csv, row 5, column 'target': an empty cell"),
        ({"edges": "a,b\n7,007\n"}, r"row 1, column 1: 'a' .* is a header.*columns = { source"),
        ({"edges": "7\n007\n"}, r"edges.csv has too few columns"),
        (
            {"nodes": NODES + "7,x,1,1\n"},
            r"nodes.csv, row 7, column 'id': '7' is the id of an earlier",
        ),
        ({"nodes": NODES + ",x,1,1\n"}, r"row 7, column 'id': an empty cell"),
        (
            {"nodes": "title\n" + NODES + "q,x,1,\n"},
            r"row 8, column 'y': an empty cell is not a number",
        ),
        ({"nodes": NODES + "q,x,high,1\n"}, r"row 7, column 'x': 'high' is not a number"),
        ({"nodes": NODES + "q,x,inf,1\n"}, r"row 7, column 'x': 'inf' is not a number"),
        ({"nodes": NODES + "q,x,0,5,1\n"}, r"row 7, column 5: '1.*' stands under no heading"),
        (
            {"nodes": NODES + 'q,x,1,"1,234"\n'},
            r"row 7, column 'y': '1,234' could have a decimal comma",
        ),
        ({"nodes": NODES.replace("x,y", "x,X")}, r"row 1: two columns are headed 'X'"),
        (
            {"nodes": NODES.replace("label", "kind")},
            r"no headings such as id and label.*Row 1 has: id, kind.*columns = { id",
        ),
        ({"nodes": "a\nb\n\nc\nd\n"}, r"row 4, column 1: 'c' follows an empty row"),
        (
            {"nodes": NODES + "Total,,1,5\n"},
            r"row 7, column 'id': 'Total' looks like a row of totals",
        ),
        ({"nodes": "id;label;x;y\na;b;0,5;1.200\n"}, r"row 2: .* '1.200' could separate thousands"),
        ({"nodes": ""}, r"nodes.csv has no nodes"),
        ({"keys": 'split = {train = ["NA", "thé"], test = ["thé"]}'}, r"s.toml.*'thé' in both"),
        ({"keys": 'split = {train = 2, test = ["the"]}'}, r"`split.test` names 'the'.*mean 'thé'"),
        ({"keys": "split = {train = 3, test = 2}"}, r"needs 5 classes, and the data has 4"),
        ({"keys": "split = {train = 0.5, test = 2}"}, r"`split.train` must be a count"),
        ({"keys": "split = {train = 2, val = 0, test = 2}"}, r"Did you mean 'validation'"),
        ({"keys": 'edges = "links.csv"'}, r"There is no file .*links.csv"),
    ],
)
def test_faults_are_refused_with_their_place(load, change, message):
    with pytest.raises(fsbench.UserError, match=message):
        load(**change)


def test_a_column_of_text_can_be_ignored(load):
    with_remarks = NODES.replace("\n", ",remarks\n")
    assert load(with_remarks, keys='ignore = ["Remarks"]').fingerprint == load().fingerprint
    with pytest.raises(fsbench.UserError, match="list it in `ignore`"):
        load(with_remarks)


def test_a_split_mixes_lists_and_counts(load):
    dataset = load(keys='split = {TRAIN = 2, test = ["Café", "NA"]}')
    assert [dataset.class_name(label) for label in dataset.split.train] == ["#1", "thé"]


@pytest.mark.parametrize(
    ("limit", "value"), [("nodes", 4), ("edges", 2), ("features", 1), ("bytes", 50)]
)
def test_input_past_a_limit_is_refused(load, monkeypatch, limit, value):
    monkeypatch.setitem(LIMITS, limit, value)
    with pytest.raises(fsbench.UserError, match=f"{limit}, and the limit is {value}"):
        load()


@pytest.mark.parametrize("edges", ["source,target\n", "7,7\n"])
def test_a_graph_without_edges_says_so(load, edges):
    assert "There are no edges." in load(edges=edges).notes
