"""Arrays, OGB, GraphML, TU and torch-geometric: what is refused, and what is left out."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io

from fsbench import UserError
from fsbench.data.limits import LIMITS
from tests.data.layouts import untidy_graph, write_gpn
from tests.data.writers import WRITERS, Toy, load, write

pytestmark = pytest.mark.usefixtures("cli")
TOY = Toy.random(edges=40)
SAVERS = {
    "npz": lambda arrays: np.savez_compressed("g.npz", **arrays),
    "mat": lambda arrays: io.savemat("g.mat", arrays, do_compression=True),
}


@pytest.fixture(params=SAVERS)
def arrays(request):
    def saved_and_loaded(keys="", **changes):
        content = {"edges": TOY.pairs, "x": TOY.x, "y": TOY.y} | changes
        SAVERS[request.param]({name: one for name, one in content.items() if one is not None})
        return load(f'format = "{request.param}"\npath = "g.{request.param}"\n{keys}')

    return saved_and_loaded


def test_keys_name_arrays_and_the_unused_are_listed(arrays):
    odd = {"links": TOY.pairs, "emb": TOY.x, "edges": None, "x": None}
    with pytest.raises(UserError, match=r"name for the edges. It holds y, links, emb. .*keys ="):
        arrays(**odd)
    assert (
        "not used: emb. If one holds the features" in arrays('keys.edges = "links"', **odd).notes[0]
    )
    assert TOY.is_read_as(arrays('keys = { edges = "Links", features = "emb" }', **odd))
    with pytest.raises(UserError, match=r"y and Class could each be the labels.*`keys`"):
        arrays(Class=TOY.y)
    assert arrays('keys.labels = "y"', Class=TOY.y).notes == ["Arrays that are not used: Class."]
    both = arrays('keys.adjacency = "W"', W=3 * TOY.adjacency.toarray())
    assert TOY.is_read_as(both)
    assert "weights in W are not used. Arrays that are not used: edges" in " ".join(both.notes)


def test_matlabs_habits_are_read_with_a_note(arrays):
    dataset = arrays(edges=TOY.pairs + 1.0, x=TOY.x.T)
    assert TOY.is_read_as(dataset)
    assert dataset.notes == [
        "edges counts the nodes from 1.",
        "x is read with a column for each node.",
    ]


def test_edges_whose_numbering_is_in_doubt_are_named():
    io.savemat("g.mat", {"edges": [[1, 2], [2, 3], [3, 4]], "y": TOY.y})
    with pytest.raises(UserError, match="may count from 0 or from 1"):
        load('format = "mat"\npath = "g.mat"')
    np.savez("g.npz", edges=[[1, 2], [2, 3], [3, 4]], y=TOY.y, features=["words"])
    doubt, words, *_ = load('format = "npz"\npath = "g.npz"').notes
    assert ("If edges counts from 1" in doubt, "cannot be the features" in words) == (True, True)


def test_every_mark_for_no_label(arrays):
    one_hot = np.eye(4)[TOY.y] * (np.arange(14) > 1)[:, None]
    for y in (one_hot, *(np.r_[mark, mark, TOY.y[2:]] for mark in (-1, np.nan, -100))):
        assert arrays("unlabelled = -100", y=y).labels.tolist() == [-1, -1, *TOY.y[2:]]
    assert 'unlabelled = ["-100"]' in arrays(y=y).notes[0]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": np.ones((14, 3))}, "y is 14 × 3, and not one-hot"),
        ({"x": TOY.x[1:]}, "x is 13 × 3, and y has 14 nodes"),
        ({"edges": TOY.pairs + 5}, "has the node 18, and there are 14 labels"),
        ({"edges": TOY.adjacency.toarray()}, 'keys = { adjacency = "edges" }'),
        ({"edges": None, "A": TOY.pairs}, "A is 40 × 2, and an adjacency matrix is square"),
    ],
)
def test_arrays_that_do_not_fit_are_refused_with_the_cause(arrays, changes, words):
    with pytest.raises(UserError, match=words):
        arrays(**changes)


def test_arrays_are_limited_by_their_unpacked_size(arrays, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes", 100_000)
    with pytest.raises(UserError, match="bytes, and the limit"):
        arrays(x=np.zeros((14, 10_000)))


def test_gpn_files_take_marks_for_no_label():
    features, labels, pairs = untidy_graph(200, 300, 60, 8)
    write_gpn(
        *(Path(f"g/x_{end}") for end in ("network", "train.mat", "test.mat")),
        features,
        labels,
        pairs,
        3,
    )
    dataset = load('format = "gpn"\npath = "g"\nunlabelled = [0]')
    assert (dataset.name_classes(dataset.split.test), (dataset.labels < 0).sum()) == ("1, 2", 3)


def write_ogb(**tables):
    Path("ogbn/raw").mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        path = f"ogbn/raw/{name.replace('_', '-')}.csv.gz"
        pd.DataFrame(rows).to_csv(path, header=False, index=False)


def test_ogb_says_what_it_leaves_out():
    keys = WRITERS["OGB"](TOY)
    write_ogb(node_year=TOY.y, node_label=np.r_[np.nan, TOY.y[1:-1], np.nan])
    assert load(keys).notes == [
        *("Files that are not used: node-year.csv.gz.", "Nodes without a label: 2.")
    ]
    write_ogb(node_label=TOY.y[1:])
    with pytest.raises(UserError, match="node-label has 13 rows, for 14"):
        load(keys)


def test_ogbs_graphs_count_their_own_nodes():
    counts = {"num_node_list": [2, 3, 1, 2], "num_edge_list": [1, 2, 0, 1]}
    write_ogb(edge=[[0, 1], [0, 2], [1, 2], [1, 0]], graph_label=[3, 2, 1, 0], **counts)
    dataset = load('format = "ogb"\npath = "ogbn/raw"')
    edges = np.argwhere(np.triu(dataset.inputs.adjacency.toarray())).tolist()
    assert (edges, dataset.labels.tolist()) == ([[0, 1], [2, 4], [3, 4], [6, 7]], [3, 2, 1, 0])


def test_graphml_attributes_are_columns():
    graph = nx.relabel_nodes(TOY.network, {node: f"n{13 - node}" for node in range(14)})
    for name, own in graph.nodes(data=True):
        own |= {"species": own.pop("label"), "number": 13 - int(name[1:]), "remark": "a b"}
    nx.write_graphml(graph, "g.graphml.gz")
    keys = 'format = "graphml"\npath = "g.graphml.gz"\n'
    with pytest.raises(UserError, match=r"They have f0, f1, f2, species.*columns = { label"):
        load(keys)
    keys += 'columns = { id = "number", label = "Species" }\n'
    with pytest.raises(UserError, match=r"node n13, column 'remark'.*`ignore`"):
        load(keys)
    dataset = load(keys + 'ignore = ["remark"]')
    assert TOY.is_read_as(dataset)
    assert dataset.notes == ["Edge attributes not used: weight, year."]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "declares XML entities"),
        ("<graphml><graph/><graph/></graphml>", "several graphs"),
        ('<graphml><graph><node id="a"/>\n<node id="a"/></graph></graphml>', "line 2: two nodes"),
        ('<graphml><graph><node id="a"/><node id="b"/><node id="c"/>', "3 nodes, and the limit"),
        (
            '<graphml><node id="a"/><edge source="a" target="b"/></graphml>',
            "ends at 'b', which is no",
        ),
        ("id,label", "cannot be read as GraphML"),
    ],
)
def test_graphml_faults(text, words, monkeypatch):
    monkeypatch.setitem(LIMITS, "nodes", 2)
    write("g.graphml", text)
    with pytest.raises(UserError, match=words):
        load('format = "graphml"\npath = "g.graphml"')


def write_tu(**changes):
    """Eight paths of three nodes."""
    starts = 3 * np.arange(8).repeat(2) + np.tile([1, 2], 8)
    parts = {
        "A": np.c_[starts, starts + 1],
        "graph_indicator": np.arange(24) // 3 + 1,
        "graph_labels": np.arange(8) % 4 - 1,
        "node_labels": np.c_[np.arange(24) % 3, np.arange(24) % 2],
        "node_attributes": np.arange(48).reshape(24, 2),
        "edge_labels": np.arange(16) % 2,
    }
    Path("T/raw").mkdir(parents=True, exist_ok=True)
    for part, array in (parts | changes).items():
        np.savetxt(f"T/raw/T_{part}.txt", array, "%d", ", ")


TU = 'format = "tu"\npath = "T"'
PYG = 'format = "pyg"\npath = "."\nname = "TUDataset"\narguments.name = "T"\n'


def test_tu_says_what_it_joins_and_leaves_out_and_keeps_the_class_minus_one():
    write_tu(graph_labels=np.c_[np.arange(8) % 4 - 1, np.ones(8)], times=np.ones(8))
    assert load(TU).class_names == ("-1", "0", "1", "2")
    assert load(TU).notes == [
        "Columns of T_graph_labels.txt that are not used: 2.",
        "The 2 columns of node labels are joined into 6 tags.",
        "The edge labels are not used.",
        "Files that are not used: T_times.txt.",
    ]
    write_tu(A=np.tile([[1, 2], [2, 3]], (8, 1)))
    with pytest.raises(
        UserError, match=r"7 of the 8 graphs have no edges. Node numbers must run on"
    ):
        load(TU)


def test_torch_geometric_keeps_tags_and_says_what_it_leaves_out():
    write_tu()
    plain, full = load(PYG), load(PYG + "arguments.use_node_attr = true")
    assert plain.inputs.tags.tolist() == load(TU).inputs.tags.tolist()
    assert full.inputs.fingerprint == load(TU).inputs.fingerprint
    assert full.notes == ["Attributes that are not used: edge_attr."]
    assert "use_node_attr = true" in plain.notes[-1]
    write_tu(graph_labels=np.arange(8))
    os.utime("T/processed/data.pt", (0, 0))
    assert "force_reload = true" in load(PYG).notes[-1]
    assert len(load(PYG + "arguments.force_reload = true").members) == 8
