"""Weisfeiler-Lehman colours, which tell the nodes apart exactly as far as message passing can."""

from itertools import pairwise
from typing import Literal

import numpy as np
from scipy import sparse

from fsbench.data.cache import cached
from fsbench.data.graphs import GraphSet, canonical
from fsbench.errors import Infeasible

Features = Literal["degree", "tags", "attributes"]


def initial_colours(graphs: GraphSet, features: Features) -> tuple[np.ndarray, np.ndarray]:
    """Each node's colour, [nodes], and each colour's input vector, [colours, width]."""
    if features != "attributes":
        kinds = graphs.degrees if features == "degree" else graphs.tags
        distinct, colours = np.unique(kinds, return_inverse=True)
        return colours, np.eye(len(distinct), dtype=np.float32)
    if not graphs.feature_count:
        raise Infeasible('the dataset has no node attributes; set `features` to "degree" or "tags"')
    vectors, colours = np.unique(graphs.attributes, axis=0, return_inverse=True)
    return colours.ravel(), vectors


def refined_colours(graphs: GraphSet, features: Features, rounds: int) -> list[np.ndarray]:
    """Each node's colour in rounds 0 to `rounds`.

    A new colour stands for a node's old one together with the multiset of its neighbours'.
    """

    def refine() -> list[np.ndarray]:
        colours = [initial_colours(graphs, features)[0]]
        for _ in range(rounds):
            own = one_hot(colours[-1])
            colours.append(number_rows(sparse.hstack([own, graphs.adjacency @ own])))
        return colours

    return cached(graphs, f"colours-{features}-{rounds}", refine)


def colour_counts(graphs: GraphSet, colours: np.ndarray) -> sparse.csr_array:
    """[graphs, colours]: how many nodes of each colour a graph has."""
    return canonical(one_hot(graphs.graph_of_node).T @ one_hot(colours))


def one_hot(numbers: np.ndarray) -> sparse.csr_array:
    rows = len(numbers)
    return sparse.csr_array((np.ones(rows, np.float32), numbers, np.arange(rows + 1)))


def number_rows(matrix: sparse.sparray) -> np.ndarray:
    """Numbers from 0 up, the same for equal rows and only for those."""
    matrix = canonical(matrix)
    entries = np.rec.fromarrays([matrix.indices, matrix.data])
    content, bounds = entries.tobytes(), matrix.indptr.astype(np.int64) * entries.itemsize
    numbers: dict[bytes, int] = {}
    rows = (content[start:end] for start, end in pairwise(bounds.tolist()))
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])
