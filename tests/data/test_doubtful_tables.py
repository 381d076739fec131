"""A table that can be read in two ways gets a refusal or a note, which names the key."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fsbench import UserError
from fsbench.data.limits import LIMITS
from tests.data.writers import Toy, clean, clean_edges, clean_nodes, load, write
from tests.support import rows, write_suite

pytestmark = pytest.mark.usefixtures("cli")
TOY = Toy.random(edges=40)
FEATURES = 'features = "x.npy"\n'


def notes(keys=""):
    return " ".join(load(keys).notes)


def refused(words, keys=""):
    with pytest.raises(UserError, match=words):
        load(keys)


def write_labels(*heading, name="c{}"):
    np.save("x.npy", TOY.x)
    write("labels.txt", "\n".join([*heading, *map(name.format, TOY.y)]))


def test_clean_files_get_no_note():
    clean(TOY)
    write("README.txt", "About it")
    assert load().notes == []


@pytest.mark.parametrize("name", ["c{}", "{}"])
def test_a_heading_above_labels_never_shifts_them(name):
    clean_edges(TOY)
    write_labels("species", name=name)
    refused('columns = { label = "species" }')
    assert TOY.is_read_as(load(FEATURES + 'columns = { label = "species" }'))
    write_labels("Class", name=name)
    assert TOY.is_read_as(load(FEATURES))


def test_a_first_label_that_may_be_a_heading_is_kept_with_a_note():
    clean_edges(TOY)
    write_labels("0", name="{}")
    assert 'columns = { label = "0" }' in notes()
    assert TOY.is_read_as(load(FEATURES + 'columns = { label = "0" }'))
    write_labels("rare")
    assert len(load("columns = { label = 1 }").labels) == 15
    clean_edges(TOY._replace(pairs=TOY.pairs + 1))
    assert "'rare', in row 1" in notes()


def test_edges_that_count_from_one_are_named():
    write_labels()
    np.savetxt("edges.txt", TOY.pairs + 1, "%d")
    refused(
        "no ids, and so counts its nodes from 0 to 13. Here they run from 1 to 14. An id before"
    )
    np.savetxt("edges.txt", TOY.pairs[TOY.pairs.max(1) < 13] + 1, "%d")
    assert "If the edges count from 1" in notes()


@pytest.mark.parametrize("mark", ["-1", "-100", "NA", "unknown"])
def test_a_mark_for_no_label_is_a_class_until_the_suite_says_otherwise(mark):
    clean(TOY._replace(y=np.array([mark, mark, *TOY.y[2:]])))
    assert (len(load().members), f'unlabelled = ["{mark}"]' in notes()) == (5, True)
    assert load("unlabelled = []").notes == []
    dataset = load(f'unlabelled = ["{mark.upper()}"]')
    assert (len(dataset.members), dataset.notes) == (4, ["Nodes without a label: 2."])


def test_columns_are_chosen_by_heading_or_by_number():
    TOY.table.rename(columns={"label": "Topic"}).to_csv("nodes.csv", index_label="paper_id")
    pd.DataFrame(TOY.pairs, columns=["citing", "cited"]).assign(year=1).to_csv("edges.csv")
    refused("Row 1 has: paper_id, f0, f1, f2, Topic.*columns = { id")
    refused("If 'paper_id' holds the ids", 'columns.label = "topic"')
    nodes = 'columns.id = "Paper ID"\ncolumns.label = "topic"\n'
    refused("columns = { source", nodes)
    assert TOY.is_read_as(load(nodes + 'columns.source = "citing"\ncolumns.target = "cited"'))
    refused(
        "no header with 'cite' and 'cited'",
        nodes + 'columns.source = "cite"\ncolumns.target = "cited"',
    )
    refused("Did you mean 'label'", 'columns.lable = "topic"')

    TOY.table.to_csv("nodes.csv", header=False)
    pd.DataFrame(TOY.pairs).to_csv("edges.csv", header=False)
    refused("give their numbers")
    refused("source = 2, target = 3", "columns = { id = 1, label = 5 }")
    refused("has 5 columns", "columns = { id = 1, label = 6 }")
    assert TOY.is_read_as(load("columns = { id = 1, label = 5, source = 2, target = 3 }"))


def test_gephis_label_is_a_name_and_not_a_class():
    clean_edges(TOY)
    names = [f"Station {node}" for node in range(14)]
    table = TOY.table.rename(columns={"label": "modularity_class"}).assign(Label=names, timeset="")
    table.to_csv("nodes.csv", index_label="Id")
    refused("Every node has a label of its own in column 'Label'.*columns")
    keys = 'ignore = ["Label"]\ncolumns = { label = "modularity_class" }'
    assert TOY.is_read_as(load(keys))
    assert "not used: timeset" in notes(keys)


def test_row_numbers_and_masks_are_no_features_and_other_labels_get_a_note():
    clean(TOY)
    for _ in range(3):
        pd.read_csv("nodes.csv").assign(test_mask=True).to_csv("nodes.csv")
    assert TOY.is_read_as(load())
    assert "not used: Unnamed: 0.1, Unnamed: 0, test_mask" in notes()
    TOY.table.assign(label_2=TOY.y, n=range(14)).to_csv("nodes.csv", index_label="id")
    assert "look like ids, labels or a split: label_2, n. If they are" in notes()


def test_features_in_a_file_are_named_until_they_are_used_and_then_match_by_id():
    clean_edges(TOY)
    TOY.table.label.to_csv("nodes.csv", index_label="id")
    features = TOY.table.drop(columns="label").sample(frac=1, random_state=0)
    features.assign(remark="x").to_csv("node_features.csv", index_label="node")
    assert "node_features.csv. If one holds features, say features =" in notes()
    keys = 'features = "node_features.csv"\n'
    assert TOY.is_read_as(load(keys + 'ignore = ["remark"]'))
    features.to_csv("node_features.csv", header=False)
    assert TOY.is_read_as(load(keys))
    features.drop(5).to_csv("node_features.csv", index_label="id")
    refused("no row for 1 of the 14 nodes. The first is '5'", keys)
    np.savetxt("node_features.csv", TOY.x[1:])
    refused("has 13 rows and no ids, and nodes.csv has 14 nodes", keys)


def test_rows_without_ids_are_refused_if_their_order_is_in_doubt():
    clean_edges(TOY)
    np.save("x.npy", TOY.x)
    TOY.table.label[::-1].to_csv("nodes.csv", index_label="id")
    refused("could be in the order of nodes.csv, or in order of id", FEATURES)
    TOY.table.label.set_axis([f"n{node:02}" for node in range(14)]).to_csv("nodes.csv")
    write("edges.csv", "".join(f"n{a:02} n{b:02}\n" for a, b in TOY.pairs))
    assert TOY.is_read_as(load(FEATURES))
    assert "taken in the order of nodes.csv" in notes(FEATURES)


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ("0,1,1", [0, 1, 1]),
        ("[0, 1]", [0, 1]),
        ("0.5,1.5", [0.5, 1.5]),
        ("0,5 1,5", [0.5, 1.5]),
        ("1;2e-1", [1, 0.2]),
        ("0,5", [0.5]),
    ],
)
def test_a_cell_may_hold_a_vector(cell, values):
    clean_edges(TOY)
    pd.DataFrame({"label": TOY.y, "x": cell}).to_csv("nodes.csv")
    assert load().inputs.features.toarray() == pytest.approx(np.tile(values, (14, 1)))


@pytest.mark.parametrize(
    ("first", "other", "words"),
    [
        ("1,2,3", "1,2", "row 3, column 'x': '1,2' does not hold 3 numbers"),
        ("[1 2 3]", "[1 ... 3]", "row 3, column 2: '...' is not a number"),
        ("1,234,567", "1,234,567", "'1,234,567' is not a number"),
    ],
)
def test_what_is_no_vector_is_refused(first, other, words):
    clean_edges(TOY)
    pd.DataFrame({"label": TOY.y, "x": [first, *[other] * 13]}).to_csv("nodes.csv")
    refused(words)


def test_edges_that_may_be_in_another_layout_are_kept_with_a_note():
    clean_nodes(TOY)
    write("edges.csv", "".join(f"{n} {(n + 1) % 14} {(n + 2) % 14}\n" for n in range(14)))
    assert (load().counts.edges, '"adjacency-list"' in notes()) == (14, True)
    assert load('edge_layout = "Adjacency-List"').counts.edges == 28
    assert notes('edge_layout = "pairs"') == "Columns of edges.csv that are not used: 3."
    refused("Did you mean 'matrix'", 'edge_layout = "matrx"')
    refused("14 rows and 3 columns", 'edge_layout = "matrix"')
    refused("not two rows", 'edge_layout = "rows"')
    pd.DataFrame(TOY.pairs).to_csv("edges.csv", index=False)
    assert "the header that pandas writes" in notes()
    assert TOY.is_read_as(load('columns = { source = "0", target = "1" }'))


def test_skipped_lines_and_weights_get_a_note():
    write("nodes.csv", "My nodes\n\n" + TOY.table.to_csv(index_label="id"))
    write("edges.csv", "% sym\n% 40 14 14\n" + "".join(f"{a} {b} 0.5\n" for a, b in TOY.pairs))
    assert TOY.is_read_as(load())
    assert load().notes == [
        "Lines above the header skipped in nodes.csv: 1, from row 1.",
        "Comments skipped in edges.csv: 2, from row 1.",
        "Columns of edges.csv that are not used: 3.",
    ]
    np.savetxt("edges.csv", 2 * TOY.adjacency.toarray())
    assert "edge weights in edges.csv are not used" in notes('edge_layout = "matrix"')


def test_packed_and_stated_sizes_are_limited_and_nothing_is_unpickled(monkeypatch):
    clean_nodes(TOY)
    write("e.mtx", f"%%MatrixMarket matrix coordinate real general\n14 14 {10**12}\n1 2 1\n")
    refused("bytes, and the limit", 'edges = "e.mtx"')
    np.save("x.npy", np.array([{}]))
    refused("x.npy cannot be read.*objects", FEATURES + 'edges = "e.mtx"')
    Path("e.xlsx").write_bytes(b"PK\xff")
    refused("is not text", 'edges = "e.xlsx"')
    monkeypatch.setitem(LIMITS, "bytes", 10_000)
    Path("e.gz").write_bytes(gzip.compress(b"0 1\n" * 10_000))
    refused("bytes, and the limit is 10,000", 'edges = "e.gz"')


def test_without_ways_only_the_test_classes_that_are_large_enough_count(cli):
    toy = Toy.random(nodes=33)
    clean(toy._replace(y=np.arange(33) // 6))
    table = '[data.d]\nformat = "csv"\nsplit = { train = 3, test = [3, 4, 5] }'
    write("notes.csv", "id,x")
    outcome = cli("run", write_suite(datasets=["d"], ways=None, shots=[1, 2], query=2, extra=table))
    assert rows("SELECT DISTINCT shot, way, status FROM runs ORDER BY shot") == [
        *((1, 3, "done"), (2, 2, "done"))
    ]
    assert "left out of 2-shot episodes: 5." in outcome.err
    assert "d: Files that are not used: notes.csv" in outcome.err


@pytest.mark.parametrize("axis", [0, 1])
def test_each_axis_of_a_matrix_follows_its_own_ids(axis):
    clean_nodes(TOY)
    matrix = pd.DataFrame(TOY.adjacency.toarray())
    matrix.sample(frac=1, axis=axis, random_state=0).to_csv("edges.csv")
    assert TOY.is_read_as(load('edge_layout = "matrix"'))


@pytest.mark.parametrize(
    ("node", "label", "sign"),
    [("Ann {}", "Alpha {}", "\t"), ("{{G{}}}", "c{}", " "), ("%{}", "c{}", " ")],
)
def test_odd_names_stay_whole_in_lists_without_a_header(node, label, sign):
    write(
        "labels.txt",
        "".join(f"{node.format(n)}{sign}{label.format(y)}\n" for n, y in enumerate(TOY.y)),
    )
    write("edges.txt", "".join(f"{node.format(a)}{sign}{node.format(b)}\n" for a, b in TOY.pairs))
    assert (load().counts, load().class_name(0)) == ((14, 40, 14, 4), label.format(0))


def test_a_first_label_may_be_missing_or_the_word_class():
    clean_edges(TOY)
    y = np.r_[np.nan, TOY.y[1:-1], np.nan]
    pd.Series(y, name="label").to_csv("labels.txt", index=False)
    assert load().labels.tolist() == [-1, *TOY.y[1:-1], -1]
    write("labels.txt", Path("labels.txt").read_text().replace('""', "", 1))
    refused("row 3.*follows an empty row")
    np.savetxt("labels.txt", y)
    assert load('unlabelled = "nan"').labels.tolist() == [-1, *TOY.y[1:-1], -1]
    write("labels.txt", "".join(f"{n} {['class', 'a', 'b', 'c'][n % 4]}\n" for n in range(14)))
    assert load().counts.examples == 14


def test_a_file_of_features_brings_neither_labels_nor_ids_with_it():
    clean_edges(TOY)
    write_labels("label")
    TOY.table.to_csv("x.csv", index_label="id")
    assert TOY.is_read_as(load('features = "x.csv"'))
    pd.DataFrame(TOY.x, index=range(1, 15))[::-1].to_csv("x.csv", header=False)
    refused("'14' is not a node in labels.txt", 'features = "x.csv"')
    np.save("x.npy", TOY.x * np.nan)
    refused("x.npy cannot be read.*nan", FEATURES)


def test_what_may_be_two_numbers_or_pandas_header_gets_a_note():
    pd.DataFrame({"label": TOY.y, "feat": "1,0"}).to_csv("nodes.csv", index_label="id")
    pd.DataFrame(np.c_[TOY.pairs, TOY.pairs[:, 0] + 20]).to_csv("edges.csv", sep="\t", index=False)
    assert "decimal comma: feat. If a cell holds two numbers" in notes()
    assert "the header that pandas writes" in notes()
