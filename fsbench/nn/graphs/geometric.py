"""A dataset's inputs as torch-geometric objects, for methods built from its layers."""

from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch_geometric.data import Batch, Data

from fsbench.data.graphs import Graph, GraphSet
from fsbench.nn.graphs.colours import Features, initial_colours


def to_data(graph: Graph, *, sparse: bool = False) -> Data:
    """`x` and `edge_index`, which has each edge in both directions. A sparse `x` is COO."""
    entries = graph.features.tocoo()
    indices, values = torch.from_numpy(np.stack(entries.coords)), torch.from_numpy(entries.data)
    x = torch.sparse_coo_tensor(indices, values, entries.shape, check_invariants=True).coalesce()
    return Data(x=x if sparse else x.to_dense(), edge_index=_edge_index(graph.adjacency))


class Batches:
    """Called with the ids of graphs, gives them as one `Batch`, on the ids' device."""

    def __init__(self, graphs: GraphSet, features: Features = "degree") -> None:
        colours, vectors = initial_colours(graphs, features)
        self.feature_count: int = vectors.shape[1]
        self._vectors = torch.from_numpy(vectors)
        # One-hot rows for all nodes at once could take gigabytes, so `x` holds colours until used.
        self._graphs = [
            Data(
                x=torch.from_numpy(colours[start:end]),
                edge_index=_edge_index(graphs.adjacency[start:end, start:end]),
            )
            for start, end in pairwise(graphs.offsets)
        ]

    def __call__(self, ids: Tensor) -> Batch:
        """The graphs are in the order of `ids.flatten()`."""
        batch = Batch.from_data_list([self._graphs[graph] for graph in ids.flatten().tolist()])
        batch.x = self._vectors[batch.x]
        return batch.to(ids.device)


def _edge_index(adjacency: csr_array) -> Tensor:
    return torch.from_numpy(np.stack(adjacency.nonzero())).long()
