"""A GIN with one row per node, and the torch-geometric graphs that it reads."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GINConv, global_add_pool


def geometric_graphs(graphs, features="degree"):
    if features == "attributes":
        x = torch.from_numpy(graphs.attributes)
    else:
        kinds = graphs.degrees if features == "degree" else graphs.tags
        x = F.one_hot(torch.from_numpy(kinds).unique(return_inverse=True)[1]).float()
    result = []
    for start, end in zip(graphs.offsets[:-1], graphs.offsets[1:], strict=True):
        edges = np.stack(graphs.adjacency[start:end, start:end].nonzero())
        result.append(Data(x=x[start:end], edge_index=torch.from_numpy(edges).long()))
    return result


class PlainGIN(nn.Module):
    """Starts from the weights of the fast GIN `source`."""

    def __init__(self, source, graphs, features="degree"):
        super().__init__()
        self.graphs = geometric_graphs(graphs, features)
        self.convolutions = nn.ModuleList(
            GINConv(
                nn.Sequential(
                    nn.Linear(width, 128, bias=False),
                    nn.BatchNorm1d(128),
                    nn.ReLU(),
                    nn.Linear(128, 128, bias=False),
                    nn.BatchNorm1d(128),
                    nn.ReLU(),
                ),
                train_eps=source.layers[0].epsilon.requires_grad,
            )
            for width in [self.graphs[0].num_features, 128, 128, 128]
        )
        self.to(source.inputs.dtype)
        self.load_state_dict(
            dict(zip(self.state_dict(), source.state_dict().values(), strict=True))
        )

    def readouts(self, ids):
        batch = Batch.from_data_list([self.graphs[index] for index in ids.flatten().tolist()])
        states = [batch.x.to(self.convolutions[0].eps.dtype)]
        for convolution in self.convolutions:
            states.append(convolution(states[-1], batch.edge_index))
        return [global_add_pool(h, batch.batch).unflatten(0, ids.shape) for h in states]

    def forward(self, ids):
        return torch.cat(self.readouts(ids)[1:], dim=-1)
