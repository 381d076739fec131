"""The inputs that methods see. They hold no labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from fsbench.data.limits import check_limits
from fsbench.hashing import digest

DEFAULT_FEATURES = 8192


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


def _checked_edges(
    sources: np.ndarray, targets: np.ndarray, nodes: int
) -> tuple[sparse.csr_array, tuple[str, ...]]:
    """The adjacency, and notes on what it leaves out."""
    check_limits(nodes=nodes, edges=len(sources))
    adjacency, loops = undirected(sources, targets, nodes), int((sources == targets).sum())
    merged = len(sources) - loops - adjacency.nnz // 2
    notes = {"Self-loops dropped": loops, "Repeated or reversed edges merged": merged}
    said = tuple(f"{what}: {count:,}." for what, count in notes.items() if count)
    return adjacency, said if adjacency.nnz else (*said, "There are no edges.")


def _check_finite(features: sparse.csr_array) -> None:
    if (wrong := ~np.isfinite(features.data)).any():
        first = wrong.argmax()
        row = np.searchsorted(features.indptr, first, side="right") - 1
        raise ValueError(f"the features of node {row}, counted from 0, hold {features.data[first]}")


def _parts(matrix: sparse.csr_array) -> tuple[object, ...]:
    return int(matrix.shape[1]), matrix.indptr, matrix.indices, matrix.data


@dataclass(frozen=True, eq=False)
class Graph:
    """One graph, whose nodes are the examples."""

    adjacency: sparse.csr_array  # [nodes, nodes], from `undirected`
    features: sparse.csr_array  # [nodes, features], from `canonical`
    notes: tuple[str, ...] = ()  # what reading it dropped, merged or supplied
    features_are_edges: bool = False  # as the default ones are

    @classmethod
    def from_edges(
        cls, sources: np.ndarray, targets: np.ndarray, features: sparse.sparray | np.ndarray
    ) -> "Graph":
        nodes, feature_count = features.shape
        check_limits(features=feature_count)
        adjacency, notes = _checked_edges(sources, targets, nodes)
        _check_finite(features := canonical(features))
        return cls(adjacency, features, notes)

    def with_default_features(self) -> "Graph":
        """Without features, a node gets its neighbours and itself, folded to a fixed width."""
        if self.feature_count:
            return self
        rows, columns = (self.adjacency + sparse.eye_array(len(self))).nonzero()
        shape = len(self), min(len(self), DEFAULT_FEATURES)
        counts = sparse.coo_array((np.ones(len(rows)), (rows, columns % DEFAULT_FEATURES)), shape)
        note = "There are no features, so each node is described by its neighbours and itself."
        return Graph(
            self.adjacency, canonical(counts), (*self.notes, note), features_are_edges=True
        )

    def __len__(self) -> int:
        return int(self.adjacency.shape[0])

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @property
    def feature_count(self) -> int:
        return int(self.features.shape[1])

    @property
    def fingerprint(self) -> str:
        """Of what it holds now, since a method may edit its copy."""
        return digest(*_parts(self.adjacency), *_parts(self.features))


@dataclass(frozen=True, eq=False)
class GraphSet:
    """Many graphs, which are the examples, stored as one graph with no edges between them."""

    adjacency: sparse.csr_array  # [nodes, nodes], from `undirected`
    offsets: np.ndarray  # [graphs + 1]: graph g has the nodes offsets[g] to offsets[g + 1] - 1
    tags: np.ndarray  # [nodes], an integer type per node; all 0 if the source has none
    attributes: np.ndarray  # [nodes, attributes], float32; no columns if the source has none
    notes: tuple[str, ...] = ()  # what reading it dropped or merged

    @classmethod
    def from_edges(
        cls,
        sources: np.ndarray,
        targets: np.ndarray,
        offsets: np.ndarray,
        tags: np.ndarray,
        attributes: np.ndarray,
    ) -> "GraphSet":
        check_limits(features=attributes.shape[1])
        adjacency, notes = _checked_edges(sources, targets, int(offsets[-1]))
        _check_finite(canonical(attributes))
        return cls(adjacency, offsets, tags, attributes.astype(np.float32), notes)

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

    @property
    def fingerprint(self) -> str:
        """Of what it holds now, since a method may edit its copy."""
        return digest(*_parts(self.adjacency), self.offsets, self.tags, self.attributes)
