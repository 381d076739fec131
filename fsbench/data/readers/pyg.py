"""A dataset class of torch-geometric, which does its own downloading and caching."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric import datasets, seed_everything
from torch_geometric.data import Batch, Data, Dataset

from fsbench.data.dataset import UNLABELLED
from fsbench.data.download import offline
from fsbench.data.graphs import Graph, GraphSet
from fsbench.data.readers.common import reading, whole_numbers
from fsbench.errors import UserError
from fsbench.names import resolve


def read_pyg(
    name: str, arguments: dict[str, Any], root: Path
) -> tuple[Graph | GraphSet, np.ndarray]:
    """One graph with a label per node, or many with a label each."""
    name = resolve(name, datasets.__all__, "torch-geometric dataset")
    with reading(f"torch-geometric's {name}", "a dataset for classification"):
        graphs = list(_instantiate(getattr(datasets, name), arguments, root))
        if not all(isinstance(graph, Data) and graph.y is not None for graph in graphs):
            raise ValueError("it must have one type of node, and labels")
        data = graphs[0] if len(graphs) == 1 else Batch.from_data_list(graphs)
        labels = whole_numbers(data.y.numpy(), "y", least=UNLABELLED)
        if len(labels) != (data.num_nodes if len(graphs) == 1 else len(graphs)):
            raise ValueError("it must have one label per node of one graph, or one per graph")
        sources, targets = data.edge_index.numpy()
        x = _features(data)
        if len(graphs) == 1:
            return Graph.from_edges(sources, targets, x), labels
        attributes = x.toarray()
        one_hot = x.shape[1] and (x.data == 1).all() and (np.diff(x.indptr) == 1).all()
        tags = x.indices if one_hot else np.zeros(len(attributes), int)
        return GraphSet.from_edges(sources, targets, data.ptr.numpy(), tags, attributes), labels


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
