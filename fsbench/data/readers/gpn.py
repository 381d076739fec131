"""The layout of GPN's datasets: a `_network` edge list, and MATLAB files of nodes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from fsbench.data.dataset import UNLABELLED, Dataset, Split
from fsbench.data.graphs import Graph, canonical
from fsbench.data.limits import check_limits
from fsbench.data.readers.common import listed, noted, reading, whole_numbers
from fsbench.data.readers.mat import mat_arrays


class NodeFile(NamedTuple):
    ids: np.ndarray
    features: sparse.csr_array
    labels: np.ndarray
    notes: tuple[str, ...] = ()


def read_gpn(
    network: Path, train: Path, test: Path, *, holdout: int = 0, unlabelled: Collection[str] = ()
) -> Dataset:
    """The test file's classes are the test classes."""
    pairs, parts = read_network(network), [read_nodes(path, unlabelled) for path in (train, test)]
    with reading(f"{train} with {test.name}", "one graph"):
        trained, tested = (np.setdiff1d(part.labels, UNLABELLED) for part in parts)
        if len(shared := np.intersect1d(trained, tested)):
            raise ValueError(f"class {shared[0]} is in both")
        dataset = assemble(pairs, parts, Split.of(trained, (), tested, holdout))
        with network.open(encoding="utf-8-sig") as file:
            rows = (line.partition("#")[0].split() for line in file)
            extra = range(3, len(next(filter(None, rows), [])) + 1)
    notes = listed(f"Columns of {network.name} that are not used", extra)
    notes += tuple(note for part in parts for note in part.notes)
    return replace(dataset, inputs=noted(dataset.inputs, *notes))


def read_network(path: Path) -> np.ndarray:
    """Pairs of node ids, [edges, 2]."""
    with reading(path, "a list of node pairs"):
        pairs = np.loadtxt(path, usecols=(0, 1), ndmin=2, encoding="utf-8-sig")
        return whole_numbers(pairs, "the list").reshape(-1, 2)


def read_nodes(path: Path, unlabelled: Collection[str] = ()) -> NodeFile:
    with reading(path, "a MATLAB file with Index, Attributes and Label"):
        arrays = dict(mat_arrays(path))
        ids, features, labels = (arrays.pop(name)() for name in ("Index", "Attributes", "Label"))
        check_limits(nodes=features.shape[0], features=features.shape[1])
        labels = whole_numbers(labels, "Label", least=None)
        nodes = NodeFile(
            whole_numbers(ids, "Index"),
            canonical(features),
            np.where(np.isin(labels.astype(str), list(unlabelled)), UNLABELLED, labels),
            listed(f"Arrays of {path.name} that are not used", arrays),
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
