"""The npz layout of Cora-full and Coauthor CS: CSR parts `adj_*` and `attr_*`, and `labels`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from fsbench.data.graphs import Graph, canonical, undirected
from fsbench.data.readers.common import reading, whole_numbers


def read_npz(path: Path) -> tuple[Graph, np.ndarray]:
    """The graph and its labels. Other keys may hold pickles, and are never read."""
    with reading(path, "an npz graph"), path.open("rb") as file, np.load(file) as archive:
        edges, features = _matrix(archive, "adj"), _matrix(archive, "attr")
        labels = whole_numbers(archive["labels"], "labels")
        if not edges.shape[0] == edges.shape[1] == features.shape[0] == len(labels):
            raise ValueError("its adjacency, features and labels differ in length")
        sources, targets = edges.nonzero()
        return Graph(undirected(sources, targets, len(labels)), canonical(features)), labels


def _matrix(archive: Mapping[str, np.ndarray], name: str) -> sparse.csr_array:
    parts = tuple(archive[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=tuple(archive[f"{name}_shape"]))
    matrix.check_format(full_check=True)
    return matrix
