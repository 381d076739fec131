"""A dataset class of torch-geometric, which does its own downloading and caching."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric import datasets, seed_everything
from torch_geometric.data import Batch, Data, Dataset

from fsbench.data.download import offline
from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.readers.arrays import array_labels
from fsbench.data.readers.common import listed, noted, reading
from fsbench.errors import UserError
from fsbench.names import resolve


def read_pyg(
    name: str, arguments: dict[str, Any], root: Path
) -> tuple[Graph | GraphSet, np.ndarray]:
    """One graph with a label per node, or many with a label each."""
    name = resolve(name, datasets.__all__, "torch-geometric dataset")
    with reading(f"torch-geometric's {name}", "a dataset for classification"):
        dataset = _instantiate(getattr(datasets, name), arguments, root)
        graphs = list(dataset)
        if not all(isinstance(graph, Data) and graph.y is not None for graph in graphs):
            raise ValueError("it must have one type of node, and labels")
        data = graphs[0] if len(graphs) == 1 else Batch.from_data_list(graphs)
        labels = array_labels(data.y.numpy(), "y")
        if len(labels) != (data.num_nodes if len(graphs) == 1 else len(graphs)):
            raise ValueError("it must have one label per node of one graph, or one per graph")
        sources, targets = data.edge_index.numpy()
        x, notes = _features(data), _notes(dataset, graphs[0])
        if len(graphs) == 1:
            return noted(Graph.from_edges(sources, targets, x), *notes), labels
        tags, attributes = _tags_and_attributes(dataset, x.toarray())
        return noted(
            GraphSet.from_edges(sources, targets, data.ptr.numpy(), tags, attributes), *notes
        ), labels


def _tags_and_attributes(dataset: Any, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """TUDataset puts any attributes first in x, and then a one-hot code for each label column."""
    count = dataset.num_node_labels if isinstance(dataset, datasets.TUDataset) else 0
    has_both = 0 < count < x.shape[1]
    codes, attributes = (x[:, -count:], x[:, :-count]) if has_both else (x, x)
    ones = np.unique(codes.sum(1))
    if np.isin(codes, (0, 1)).all() and len(ones) == 1 and ones[0]:
        joined = np.unique(-codes, axis=0, return_inverse=True)[1].ravel()
        return codes.argmax(1) if ones[0] == 1 else joined, attributes
    if x.dtype.kind == "i" and x.shape[1]:  # as molecules have it, with the element first
        return np.unique(x[:, 0], return_inverse=True)[1], x
    return np.zeros(len(x), int), x


def _notes(dataset: Any, graph: Data) -> tuple[str, ...]:
    used = "x", "y", "edge_index", "num_nodes"
    notes = listed("Attributes that are not used", sorted(set(graph.keys()) - set(used)))
    if isinstance(dataset, datasets.TUDataset):
        width = dataset.sizes["num_node_attributes"] + dataset.num_node_labels
        if graph.num_node_features < width:
            notes += ("The node attributes are not used. Add use_node_attr = true to `arguments`.",)
    with suppress(AttributeError, NotImplementedError, OSError, ValueError):  # it has no such files
        raw = max(file.stat().st_mtime for file in Path(dataset.raw_dir).iterdir())
        if raw > min(Path(file).stat().st_mtime for file in dataset.processed_paths):
            notes += (
                f"Files in {dataset.raw_dir} are newer than the processed ones, which are what is "
                "read. To read them again, add force_reload = true to `arguments` for once.",
            )
    return notes


def _instantiate(kind: type, arguments: dict[str, Any], root: Path) -> Any:
    if "root" in inspect.signature(kind).parameters:
        arguments = {"root": str(root), **arguments}
    if offline() and getattr(kind, "download", None) is not Dataset.download:

        def refuse(dataset: Any) -> None:
            raise UserError(
                f"{kind.__name__} is not on disk, and FSBENCH_OFFLINE forbids downloads. "
                f"It needs {', '.join(dataset.raw_paths)}."
            )

        kind = type(kind.__name__, (kind,), {"download": refuse})
    # Some classes draw their graphs at random, and every worker must get the same.
    seed_everything(0)
    return kind(**arguments)


def _features(data: Data) -> sparse.csr_array:
    x = torch.empty(data.num_nodes, 0) if data.x is None else data.x
    entries = x.to_sparse_coo().coalesce()
    return sparse.csr_array((entries.values().numpy(), entries.indices().numpy()), tuple(x.shape))
