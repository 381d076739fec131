"""The npz layout of Cora-full and Coauthor CS: CSR parts `adj_*` and `attr_*`, and `labels`."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from fsbench.data.dataset import UNLABELLED
from fsbench.data.graphs import Graph
from fsbench.data.limits import check_limits
from fsbench.data.readers.common import check_unpacked_size, reading, whole_numbers


def read_npz(path: Path) -> tuple[Graph, np.ndarray]:
    """The graph and its labels. Other keys may hold pickles, and are never read."""
    with reading(path, "an npz graph"), path.open("rb") as file, NpzFile(file) as archive:
        check_unpacked_size(ZipFile(file))
        labels = archive["labels"]
        if labels.dtype.kind != "U":
            labels = whole_numbers(labels, "labels", least=UNLABELLED)
        edges = _matrix(archive, "adj")
        if "attr_data" in archive:
            features = _matrix(archive, "attr")
        else:
            features = archive.get("attr_matrix", np.empty((len(labels), 0)))
        if not edges.shape[0] == edges.shape[1] == features.shape[0] == len(labels):
            raise ValueError("its adjacency, features and labels differ in length")
        sources, targets = edges.nonzero()
        return Graph.from_edges(sources, targets, features), labels


def _matrix(archive: NpzFile, name: str) -> sparse.csr_array:
    shape = archive[f"{name}_shape"].tolist()
    check_limits(nodes=shape[0])
    parts = tuple(archive[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=tuple(shape))
    matrix.check_format(full_check=True)
    return matrix
