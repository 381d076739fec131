"""The layout of GPN's datasets: a `_network` edge list, and MATLAB files of nodes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import io, sparse

from fsbench.data.dataset import UNLABELLED, Dataset, Split
from fsbench.data.graphs import Graph, canonical
from fsbench.data.limits import check_limits
from fsbench.data.readers.common import reading, whole_numbers


class NodeFile(NamedTuple):
    ids: np.ndarray
    features: sparse.csr_array
    labels: np.ndarray


def read_gpn(network: Path, train: Path, test: Path, *, holdout: int = 0) -> Dataset:
    """The test file's classes are the test classes."""
    pairs, parts = read_network(network), (read_nodes(train), read_nodes(test))
    with reading(f"{train} with {test.name}", "one graph"):
        if len(shared := np.intersect1d(parts[0].labels, parts[1].labels)):
            raise ValueError(f"class {shared[0]} is in both")
        split = Split.of(np.unique(parts[0].labels), (), np.unique(parts[1].labels), holdout)
        return assemble(pairs, parts, split)


def read_network(path: Path) -> np.ndarray:
    """Pairs of node ids, [edges, 2]."""
    with reading(path, "a list of node pairs"):
        pairs = np.loadtxt(path, usecols=(0, 1), ndmin=2, encoding="utf-8-sig")
        return whole_numbers(pairs, "the list").reshape(-1, 2)


def read_nodes(path: Path) -> NodeFile:
    with reading(path, "a MATLAB file with Index, Attributes and Label"):
        for name, shape, _ in io.whosmat(path):
            if name == "Attributes":
                check_limits(nodes=shape[0], features=shape[1])
        content = io.loadmat(path, variable_names=["Index", "Attributes", "Label"], spmatrix=False)
        nodes = NodeFile(
            whole_numbers(content["Index"], "Index"),
            canonical(content["Attributes"]),
            whole_numbers(content["Label"], "Label"),
        )
        if not len(nodes.ids) == nodes.features.shape[0] == len(nodes.labels):
            raise ValueError("the three differ in length")
        return nodes


def assemble(pairs: np.ndarray, parts: Sequence[NodeFile], split: Split) -> Dataset:
    """The nodes are in order of id. A node that only has edges is unlabelled."""
    described = np.concatenate([part.ids for part in parts])
    ids = np.union1d(described, pairs)
    rows = np.searchsorted(ids, described)
    if (repeated := np.bincount(rows) > 1).any():
        raise ValueError(f"node {ids[repeated.argmax()]} is listed twice")
    labels = np.full(len(ids), UNLABELLED)
    labels[rows] = np.concatenate([part.labels for part in parts])
    stacked = sparse.vstack([part.features for part in parts]).tocoo()
    features = sparse.coo_array(
        (stacked.data, (rows[stacked.row], stacked.col)), (len(ids), stacked.shape[1])
    )
    sources, targets = np.searchsorted(ids, pairs.T)
    return Dataset(Graph.from_edges(sources, targets, features), labels, split, own_ids=ids)
