"""A graph from named arrays, as npz and MATLAB files hold them."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse

from fsbench.data.dataset import UNLABELLED
from fsbench.data.graphs import Graph
from fsbench.data.limits import check_limits
from fsbench.data.readers.common import Edges, listed, noted, whole_numbers
from fsbench.data.readers.matrices import Matrix, checked_matrix, matrix_edges, shape
from fsbench.names import resolve

Arrays = Mapping[str, Callable[[], Matrix]]  # each is read only if it is used
USUAL_NAMES = {
    "adjacency": ("adj", "adjacency", "adj_matrix", "network", "a", "w", "graph"),
    "edges": ("edge_index", "edges", "edge_list", "edgelist"),
    "features": (
        *("attr", "attr_matrix", "attributes", "features", "feature", "feat", "fea"),
        *("node_features", "node_feat", "x"),
    ),
    "labels": ("labels", "label", "node_labels", "node_label", "y", "gnd", "group", "class"),
}
# The layout of Cora-full. These are meant, whatever else the file holds.
PREFERRED = "adj", "attr", "attr_matrix", "labels"


def graph_of_arrays(
    arrays: Arrays, keys: Mapping[str, str], may_count_from_one: bool = False
) -> tuple[Graph, np.ndarray]:
    """The graph and its labels. `keys` names the arrays that have no usual name."""
    links = [role for role in ("adjacency", "edges") if role in keys] or ["adjacency", "edges"]
    link, feature, label = (
        _choose(arrays, keys, roles) for roles in (links, ["features"], ["labels"])
    )
    if link is None or label is None:
        raise ValueError(
            f"no array has a usual name for the {'edges' if label else 'labels'}. It holds "
            f"{', '.join(arrays) or 'none'}. Name them, as in "
            'keys = { adjacency = "A", features = "X", labels = "y" }, or with edges for pairs'
        )
    labels = array_labels(arrays[label](), label)
    nodes = len(labels)
    if link == _choose(arrays, keys, ["adjacency"] if "adjacency" in links else []):
        matrix = checked_matrix(arrays[link]())
        edges = matrix_edges(matrix, link)
        _check_length(link, matrix, label, nodes)
    else:
        edges = _pairs(arrays[link](), link, nodes, may_count_from_one)

    notes, features = edges.notes, sparse.csr_array((nodes, 0))
    try:
        features = checked_matrix(arrays[feature]()) if feature else features
    except ValueError as error:
        if "features" in keys or feature in PREFERRED:
            raise
        # Only its name said that it held the features.
        notes, feature = (*notes, f"{feature} cannot be the features: {error}."), None
    if feature:
        if features.shape[0] != nodes == features.shape[1]:
            features = sparse.csr_array(features.T)
            notes += (f"{feature} is read with a column for each node.",)
        _check_length(feature, features, label, nodes)
    unused = [name for name in arrays if name not in (link, feature, label)]
    advice = "" if feature else "If one holds the features, name it in `keys`."
    notes += listed("Arrays that are not used", unused, advice)
    return noted(Graph.from_edges(edges.sources, edges.targets, features), *notes), labels


def array_labels(array: Matrix, name: str) -> np.ndarray:
    """Text, or whole numbers with UNLABELLED for NaN. A one-hot row gives its column."""
    check_limits(nodes=max(array.shape, default=1))
    if array.ndim > 1 and sorted(array.shape)[-2] > 1:
        return _from_one_hot(array, name)
    values = np.ravel(array.toarray() if isinstance(array, sparse.sparray) else array)
    if values.dtype.kind in "US":
        return np.char.strip(np.char.decode(values) if values.dtype.kind == "S" else values)
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), UNLABELLED, values)
    return whole_numbers(values, name, least=None)


def _from_one_hot(array: Matrix, name: str) -> np.ndarray:
    matrix = checked_matrix(array)
    matrix.eliminate_zeros()
    counts = np.diff(matrix.indptr)
    if (matrix.data != 1).any() or counts.max() > 1:
        raise ValueError(
            f"{name} is {shape(array)}, and not one-hot. An example has one class at most, so "
            "keep one column of labels"
        )
    labels = np.full(len(counts), UNLABELLED)
    labels[counts == 1] = matrix.indices
    return labels


def _choose(arrays: Arrays, keys: Mapping[str, str], roles: list[str]) -> str | None:
    """The one array that has any of these roles."""
    if stated := [resolve(keys[role], arrays, "array") for role in roles if role in keys]:
        found = stated
    else:
        usual = [name for role in roles for name in USUAL_NAMES[role]]
        taken = {name.casefold() for name in keys.values()}
        found = [name for name in arrays if name.casefold() in set(usual) - taken]
        found = [name for name in PREFERRED if name in found][:1] or found
    if len(found) > 1:
        raise ValueError(
            f"{' and '.join(found)} could each be the {roles[-1]}. Name one of them in `keys`"
        )
    return found[0] if found else None


def _pairs(array: Matrix, name: str, nodes: int, may_count_from_one: bool) -> Edges:
    if not isinstance(array, np.ndarray) or array.ndim != 2 or not {2, 3} & set(array.shape):
        raise ValueError(
            f"{name} is {shape(array)}, and pairs are 2 × edges or edges × 2. For a matrix, say "
            f'keys = {{ adjacency = "{name}" }}'
        )
    rows = array if len(array) == 2 or array.shape[1] > 3 else array.T
    ends = whole_numbers(rows[:2], name).reshape(2, -1)
    notes = [f"The third number of each edge in {name} is not used."] if len(rows) > 2 else []
    if ends.size and ends.min() > 0 and ends.max() == nodes:
        ends = ends - 1
        notes.append(f"{name} counts the nodes from 1.")
    elif ends.size and ends.min() > 0 and may_count_from_one and ends.max() < nodes:
        raise ValueError(
            f"{name} has neither node 0 nor node {nodes:,}, and so may count from 0 or from 1. "
            "Save a sparse adjacency matrix in its place, and name that in `keys`"
        )
    elif ends.size and ends.min() > 0:
        notes.append(f"Node 0 has no edges. If {name} counts from 1, save it counting from 0.")
    if ends.max(initial=0) >= nodes:
        raise ValueError(f"{name} has the node {ends.max():,}, and there are {nodes:,} labels")
    return Edges(ends[0], ends[1], tuple(notes))


def _check_length(name: str, matrix: sparse.csr_array, label: str, nodes: int) -> None:
    if matrix.shape[0] != nodes:
        raise ValueError(f"{name} is {shape(matrix)}, and {label} has {nodes:,} nodes")
