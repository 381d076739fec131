import zipfile
from pathlib import Path

import numpy as np
import pytest

import fsbench
from fsbench.data.folders import data_folder
from fsbench.data.limits import LIMITS
from tests.data.layouts import untidy_graph, write_gpn, write_npz
from tests.support import rows, write_suite

# Node 3 belongs to the first graph, although it comes after the second graph's node.
TU = {
    "A": "1, 3\n3, 1\n4, 5\n",
    "graph_indicator": "1\n2\n1\n3\n3\n4\n",
    "graph_labels": "-1\n1\n2\n10\n",
    "node_labels": "0, 0\n0, 1\n0, 0\n1, 0\n0, 1\n0, 0\n",
    "node_attributes": "1.5\n2\n3\n4\n5\n6\n",
}


@pytest.fixture
def load(cli):
    def load(format, keys):
        Path("s.toml").write_text(f'[data.mine]\nformat = "{format}"\n{keys}')
        return fsbench.load_dataset("mine", suite="s.toml")

    return load


def write_tu(**changes):
    with zipfile.ZipFile("tu.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for part, text in {**TU, **changes}.items():
            if text is not None:
                archive.writestr(f"../T/T_{part}.txt", text)
                archive.writestr(f"__MACOSX/T/._T_{part}.txt", b"\0\xff")


def test_a_tu_zip_is_read_in_place_and_equals_its_folder(load, tmp_path):
    write_tu()
    dataset = load("tu", 'path = "tu.zip"')
    graphs = dataset.inputs
    assert dataset.class_names == ("-1", "1", "2", "10")
    assert (graphs.node_counts.tolist(), graphs.edge_counts.tolist()) == (
        [2, 1, 2, 1],
        [1, 0, 1, 0],
    )
    assert graphs.attributes.ravel().tolist() == [1.5, 3, 2, 4, 5, 6]
    assert graphs.tags.tolist() == [0, 0, 1, 2, 1, 0]
    assert not (tmp_path.parent / "T").exists()
    Path("T").mkdir()
    for part, text in TU.items():
        Path(f"T/T_{part}.txt").write_text(text)
    assert load("TU", 'path = "T"').fingerprint == dataset.fingerprint


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 3\n1, 99\n"}, "T_A.txt, row 2, column 2: '99' is not a node from 1 to 6"),
        ({"A": "1, 2\n"}, "row 1, column 2: '2' is in another graph"),
        ({"graph_indicator": "1\n2\n1\n3\n3\n9999999999\n"}, "row 6.* not a graph from 1 to 4"),
        ({"node_attributes": "1\n"}, "has 1 rows, for 6 nodes"),
        ({"graph_labels": None}, "_graph_labels.txt"),
    ],
)
def test_tu_faults(load, changes, message):
    write_tu(**changes)
    with pytest.raises(fsbench.UserError, match=message):
        load("tu", 'path = "tu.zip"')


def test_a_zip_is_refused_by_its_unpacked_size(load, monkeypatch):
    write_tu(A="1, 3\n" * 100_000)
    monkeypatch.setitem(LIMITS, "bytes", 100_000)
    with pytest.raises(fsbench.UserError, match=r"500,\d+ bytes, and the limit"):
        load("tu", 'path = "tu.zip"')


def test_gpn_and_npz_files_give_the_same_graph(load):
    parts = untidy_graph(200, 300, 60, 8)
    write_gpn(*(Path(f"g/x_{end}") for end in ("network", "train.mat", "test.mat")), *parts, 3)
    write_npz(Path("x.npz"), *parts)
    gpn = load("gpn", 'path = "g"')
    npz = load("npz", 'path = "x.npz"\nsplit = {train = 5, test = [0, 1, 2]}')
    assert gpn.counts == (200, 300, 60, 8)
    assert gpn.fingerprint == npz.fingerprint == load("gpn", 'path = "g/x"').fingerprint


@pytest.mark.parametrize(
    ("replaced", "message"),
    [
        ({"labels": np.array([{}] * 200)}, "labels is pickled"),
        ({"labels": np.full(200, 0.5)}, "0.5, which is not a whole number"),
        ({"adj_shape": [10**12, 10**12]}, "nodes, and the limit"),
        ({"attr_shape": [200, 10**12]}, "features, and the limit"),
        ({"attr_shape": [200, 2]}, "indices"),
        ({"attr_data": None}, "nan"),
    ],
)
def test_npz_faults(load, replaced, message):
    features, labels, pairs = untidy_graph(200, 300, 60, 8)
    if "attr_data" in replaced:
        replaced = {"attr_data": features.data * np.nan}
    write_npz(Path("x.npz"), features, labels, pairs, replaced)
    with pytest.raises(fsbench.UserError, match=f"x.npz.*{message}"):
        load("npz", 'path = "x.npz"')


def test_gin_text_with_attributes_and_its_own_split(load):
    Path("g.txt").write_text(
        "4\n2 5\n7 1 1 0.5\n8 1 0 1.5\n\n" + "".join(f"1 {c}\n7 0 2\n" for c in "678")
    )
    Path("train_test_classes.json").write_text('{"train": [5, 8], "test": [6, 7]}')
    dataset = load("gin-text", 'path = "g.txt"')
    assert dataset.inputs.tags.tolist() == [7, 8, 7, 7, 7]
    assert dataset.inputs.attributes.ravel().tolist() == [0.5, 1.5, 2, 2, 2]
    assert dataset.name_classes(dataset.split.test) == "6, 7"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("999999999999\n", "line 1: .* the limit"),
        ("1\n999999999999 0\n", "line 2: .* the limit"),
        ("1\n2 0\n0 1 5\n0 0\n", "line 3: expected 1 neighbours, each from 0 to 1"),
        ("1\n1 0\n0 0\n1 0\n0 0\n", "line 4: it does not hold the 1 graphs"),
        ("", "before its last graph"),
    ],
)
def test_gin_text_faults(load, text, message):
    Path("g.txt").write_text(text)
    with pytest.raises(fsbench.UserError, match=message):
        load("gin-text", 'path = "g.txt"')


def test_torch_geometric_classes(load, cli):
    assert load("pyg", 'name = "karateclub"').counts == (34, 78, 34, 4)
    keys = (
        'name = "FakeDataset"\narguments = {num_graphs = 40, avg_num_nodes = 12, num_classes = 4}'
    )
    assert load("pyg", keys).fingerprint == load("pyg", keys).fingerprint
    assert "(generated, graph classification)" in cli("data", "describe", "s.toml").out
    with pytest.raises(fsbench.UserError, match=r"FSBENCH_OFFLINE.*ind\.cora\.x"):
        load("pyg", 'name = "Planetoid"\npath = "p"\narguments = {name = "Cora"}')
    with pytest.raises(fsbench.UserError, match="Did you mean 'Planetoid'"):
        load("pyg", 'name = "Planetiod"')


@pytest.mark.parametrize(
    ("format", "path", "counts"),
    [
        ("tu", "tu/Letter-med.zip", ["2,250 graphs", "2 features", "15 classes"]),
        ("tu", "tu/Cuneiform.zip", ["267 graphs", "30 classes"]),
        ("npz", "npz/cora.npz", ["2,708 nodes", "7 classes"]),
        ("csv", "edge-list", ["1,005 nodes", "42 classes", "Self-loops dropped: 642"]),
        ("csv", "cora-full-structure", ["19,793 nodes", "63,421 edges", "70 classes"]),
    ],
)
@pytest.mark.usefixtures("real_dataset")
def test_public_samples_load_and_run(cli, format, path, counts):
    path = data_folder() / "samples" / path
    if not path.exists():
        pytest.skip(f"{path.name} is not in FSBENCH_DATA")
    table = f"[data.mine]\nformat = '{format}'\npath = '{path}'"
    suite = write_suite(
        datasets=["mine"], methods=["propagate", "graph-stats"], ways=[2], extra=table
    )
    described = cli("data", "describe", suite).out
    assert all(count in described for count in counts)
    assert cli("run", suite).code == 0
    assert rows("SELECT count(*), avg(accuracy) > 0.5 FROM results") == [(10, True)]


def test_describe_gives_the_largest_episodes_that_run(cli):
    assert (
        "largest way is 4, and the largest shot is 45"
        in cli("data", "describe", "Synthetic-Graphs").out
    )
    keys = {"datasets": ["synthetic-graphs"], "methods": ["graph-size"], "ways": [4]}
    assert cli("run", write_suite(shots=[45], **keys)).code == 0
    assert cli("run", write_suite(shots=[46], **keys)).code == 2
