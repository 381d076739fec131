"""One random graph, saved as well-known tools save it by default. Each writer gives its keys."""

import csv
import gzip
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import io, sparse
from torch_geometric.data import Data
from torch_geometric.utils import from_scipy_sparse_matrix

import fsbench


class Toy(NamedTuple):
    pairs: np.ndarray  # [edges, 2]
    x: np.ndarray
    y: np.ndarray

    @classmethod
    def random(cls, seed=0, nodes=14, edges=20, features=3):
        rng = np.random.default_rng(seed)
        pairs = rng.permutation(np.argwhere(np.triu(np.ones((nodes, nodes)), 1)))[:edges]
        x = rng.normal(size=(nodes, features)).round(2)
        return cls(pairs, x, rng.permutation(np.arange(nodes) % 4))

    @property
    def adjacency(self):
        half = sparse.coo_array((np.ones(len(self.pairs)), self.pairs.T), (len(self.y),) * 2)
        return (half + half.T).tocsr()

    @property
    def table(self):
        return pd.DataFrame(self.x).add_prefix("f").assign(label=self.y)

    @property
    def network(self):
        graph = nx.Graph()
        graph.add_nodes_from(self.table.to_dict("index").items())
        graph.add_edges_from(self.pairs.tolist(), weight=1.5, year=2020)
        return graph

    @property
    def data(self):
        edge_index, _ = from_scipy_sparse_matrix(self.adjacency)
        return Data(torch.tensor(self.x), edge_index, y=torch.tensor(self.y))

    def is_read_as(self, dataset):
        graph = dataset.inputs
        labels = [dataset.class_name(label).removeprefix("c") for label in dataset.labels]
        return (
            labels == [*map(str, self.y)]
            and np.array_equal(graph.adjacency.toarray(), self.adjacency.toarray())
            and graph.features.shape == self.x.shape
            and np.allclose(graph.features.toarray(), self.x)
        )


@contextmanager
def in_a_new_folder():
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield


def load(keys=""):
    keys = keys if "format" in keys else f'format = "csv"\n{keys}'
    Path("s.toml").write_text(f"[data.d]\n{keys}", "utf-8")
    return fsbench.load_dataset("d", suite="s.toml")


def write(name, text):
    Path(name).write_text(text, "utf-8")


def clean(toy):
    clean_nodes(toy)
    clean_edges(toy)


def clean_nodes(toy):
    toy.table.to_csv("nodes.csv", index_label="id")


def clean_edges(toy):
    pd.DataFrame(toy.pairs, columns=["source", "target"]).to_csv("edges.csv", index=False)


def _edges(save, keys=""):
    def writer(toy):
        clean_nodes(toy)
        save(toy)
        return keys

    return writer


def _nodes(save):
    def writer(toy):
        clean_edges(toy)
        save(toy)
        return ""

    return writer


def _features(name, save):
    def writer(toy):
        clean_edges(toy)
        pd.Series(toy.y).to_csv("labels.csv")
        save(name, toy)
        return f'features = "{name}"'

    return writer


def _file(format, name, save):
    def writer(toy):
        save(name, toy)
        return f'format = "{format}"\npath = "{name}"'

    return writer


def _savetxt(toy):
    for name, array in {"edges": toy.pairs, "labels": toy.y, "x": toy.x}.items():
        np.savetxt(f"{name}.txt", array)
    return 'features = "x.txt"'


def _vectors(toy, cell, **options):
    columns = {"node_id": range(len(toy.y)), "label": toy.y, "feat": [*map(cell, toy.x)]}
    return pd.DataFrame(columns).assign(**options)


def _dgl(toy):
    def cell(row):
        return ", ".join(map(str, row))

    _vectors(toy, cell, train_mask=toy.y > 1, val_mask=False).to_csv("nodes.csv", index=False)
    edges = pd.DataFrame(toy.pairs, columns=["src_id", "dst_id"]).assign(label=1, feat="0.5, 1")
    edges.to_csv("edges.csv", index=False)
    return ""


def _geom_gcn(toy):
    table = _vectors(toy, lambda row: ",".join(map(str, row)))
    table.to_csv("out1_node_feature_label.txt", sep="\t", index=False)
    np.savetxt(
        "out1_graph_edges.txt", toy.pairs, "%d", "\t", header="node_id\tnode_id", comments=""
    )
    return ""


def _cora(toy):
    table = toy.table.assign(label=[f"c{label}" for label in toy.y]).set_axis(toy.table.index + 70)
    table[::-1].to_csv("cora.content", sep="\t", header=False)
    np.savetxt("cora.cites", toy.pairs + 70, "%d", "\t")
    return ""


def _r(toy):
    """write.table quotes all text, and its header has no cell above the row names."""
    edges = pd.DataFrame(toy.pairs, columns=["V1", "V2"])
    for name, table in {"nodes": toy.table.reset_index(names="id"), "edges": edges}.items():
        named = table.set_axis((table.index + 1).astype(str))
        named.to_csv(f"{name}.txt", sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC)
    return ""


def _word2vec(name, toy):
    rows = pd.DataFrame(toy.x)[::-1].to_csv(sep=" ", header=False)
    write(name, "{} {}\n".format(*toy.x.shape) + rows)


def _ogb(name, toy):
    Path(name, "raw").mkdir(parents=True)
    counts = {"num-node-list": [len(toy.y)], "num-edge-list": [len(toy.pairs)]}
    for part, array in {
        "edge": toy.pairs,
        "node-feat": toy.x,
        "node-label": toy.y,
        **counts,
    }.items():
        pd.DataFrame(array).to_csv(f"{name}/raw/{part}.csv.gz", header=False, index=False)


def _snap(toy):
    lines = "".join(f"{a}\t{b}\n" for a, b in toy.pairs)
    Path("edges.txt.gz").write_bytes(gzip.compress(f"# A graph\n# From\tTo\n{lines}".encode()))


def _shuffled(toy):
    order = np.roll(np.arange(len(toy.y)), 3)
    return nx.to_pandas_adjacency(toy.network, order.tolist(), weight=None)


ROWS, MATRIX, LISTS = (f'edge_layout = "{name}"' for name in ("rows", "matrix", "adjacency-list"))
TEXT_WRITERS = {
    "pandas": _nodes(lambda t: t.table.to_csv("nodes.csv")),
    "pandas, no index": _nodes(lambda t: t.table.to_csv("nodes.csv", index=False)),
    "pandas, lists": _nodes(lambda t: _vectors(t, np.ndarray.tolist).to_csv("nodes.csv")),
    "pandas, arrays": _nodes(lambda t: _vectors(t, np.array).to_csv("nodes.csv")),
    "pandas pairs": _edges(lambda t: pd.DataFrame(t.pairs).to_csv("edges.csv")),
    "pandas rows": _edges(lambda t: pd.DataFrame(t.data.edge_index).to_csv("edges.csv"), ROWS),
    "pandas matrix": _edges(
        lambda t: pd.DataFrame(t.adjacency.toarray()).to_csv("edges.csv"), MATRIX
    ),
    "pandas features": _features("x.csv", lambda n, t: pd.DataFrame(t.x).to_csv(n)),
    "pandas features, no index": _features(
        "x.csv", lambda n, t: pd.DataFrame(t.x).to_csv(n, index=False)
    ),
    "pandas features, by id": _features("x.csv", lambda n, t: pd.DataFrame(t.x)[::-1].to_csv(n)),
    "savetxt": _savetxt,
    "savetxt rows": _edges(lambda t: np.savetxt("edges.txt", t.data.edge_index), ROWS),
    "savetxt matrix": _edges(lambda t: np.savetxt("edges.txt", t.adjacency.toarray()), MATRIX),
    "networkx edge list": _edges(lambda t: nx.write_edgelist(t.network, "g.edgelist")),
    "networkx weights": _edges(lambda t: nx.write_weighted_edgelist(t.network, "edges.txt")),
    "networkx adjacency list": _edges(lambda t: nx.write_adjlist(t.network, "g.adjlist"), LISTS),
    "networkx to pandas": _edges(lambda t: nx.to_pandas_edgelist(t.network).to_csv("edges.csv")),
    "networkx matrix": _edges(lambda t: _shuffled(t).to_csv("edges.csv"), MATRIX),
    "Matrix Market": _edges(lambda t: io.mmwrite("g.mtx", t.adjacency)),
    "Matrix Market features": _features("x.mtx", lambda n, t: io.mmwrite(n, t.x)),
    "R": _r,
    "word2vec": _features("x.emb", _word2vec),
    "DGL": _dgl,
    "Geom-GCN": _geom_gcn,
    "cora.content": _cora,
}
WRITERS = TEXT_WRITERS | {
    "SNAP": _edges(_snap),
    "save": _features("x.npy", lambda n, t: np.save(n, t.x)),
    "save rows": _edges(lambda t: np.save("edge_index.npy", t.data.edge_index), ROWS),
    "save_npz": _edges(lambda t: sparse.save_npz("adj.npz", t.adjacency)),
    "savez": _file(
        "npz", "g.npz", lambda n, t: np.savez(n, edges=t.pairs, features=t.x, labels=t.y)
    ),
    "savez, one-hot": _file(
        "npz", "g.npz", lambda n, t: np.savez(n, A=t.adjacency.toarray(), X=t.x, Y=np.eye(4)[t.y])
    ),
    "torch-geometric to npz": _file("npz", "g.npz", lambda n, t: np.savez(n, **t.data.to_dict())),
    "savemat": _file(
        "mat",
        "g.mat",
        lambda n, t: io.savemat(n, {"Network": t.adjacency, "Attributes": t.x, "Label": t.y}),
    ),
    "savemat, text": _file(
        "mat",
        "g.mat",
        lambda n, t: io.savemat(
            n,
            {"W": t.adjacency.toarray(), "fea": t.x, "gnd": t.y.astype(str).astype(object)},
            do_compression=True,
        ),
    ),
    "GraphML": _file("graphml", "g.graphml", lambda n, t: nx.write_graphml(t.network, n)),
    "OGB": _file("ogb", "ogbn", _ogb),
}
