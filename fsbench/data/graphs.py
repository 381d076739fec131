"""The inputs that methods see. They hold no labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fsbench.hashing import digest


def undirected(sources: np.ndarray, targets: np.ndarray, nodes: int) -> sparse.csr_array:
    """The symmetric 0/1 adjacency of an edge list, without self-loops or repeats."""
    ends = np.stack([sources, targets])[:, sources != targets]
    rows, columns = np.concatenate([ends, ends[::-1]], axis=1)
    counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (nodes, nodes))
    return counts.sign()


def canonical(matrix: sparse.sparray | np.ndarray) -> sparse.csr_array:
    """The one CSR form of a matrix, so that equal matrices have equal fingerprints."""
    result = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    return result


def _parts(matrix: sparse.csr_array) -> tuple[object, ...]:
    return int(matrix.shape[1]), matrix.indptr, matrix.indices, matrix.data


@dataclass(frozen=True, eq=False)
class Graph:
    """One graph, whose nodes are the examples."""

    adjacency: sparse.csr_array  # [nodes, nodes], from `undirected`
    features: sparse.csr_array  # [nodes, features], from `canonical`

    def __len__(self) -> int:
        return int(self.adjacency.shape[0])

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @property
    def feature_count(self) -> int:
        return int(self.features.shape[1])

    @cached_property
    def fingerprint(self) -> str:
        return digest(*_parts(self.adjacency), *_parts(self.features))


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Many graphs, which are the examples, stored as one graph with no edges between them."""

    adjacency: sparse.csr_array  # [nodes, nodes], from `undirected`
    offsets: np.ndarray  # [graphs + 1]: graph g has the nodes offsets[g] to offsets[g + 1] - 1
    tags: np.ndarray  # [nodes], an integer type per node; all 0 if the source has none
    attributes: np.ndarray  # [nodes, attributes], float32; no columns if the source has none

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @property
    def feature_count(self) -> int:
        return int(self.attributes.shape[1])

    @property
    def node_counts(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def edge_counts(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr[self.offsets]) // 2

    @cached_property
    def graph_of_node(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.node_counts)

    @cached_property
    def fingerprint(self) -> str:
        return digest(*_parts(self.adjacency), self.offsets, self.tags, self.attributes)
