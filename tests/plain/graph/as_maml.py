"""AS-MAML's network and inner loop, one episode at a time and without the controller."""

import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.data import Batch
from torch_geometric.nn import SimpleConv, global_max_pool, global_mean_pool
from torch_geometric.utils import cumsum, subgraph

from tests.plain.graph.gin import geometric_graphs
from tests.plain.node.base import support_labels

NEIGHBOURS_SUM, NEIGHBOURHOOD_MEAN = SimpleConv("sum"), SimpleConv("mean", "self_loop")


def top_half(y, graph_of_node):
    """torch-geometric's `topk`, but the earlier node wins a tie."""
    order = y.round(decimals=12).argsort(descending=True, stable=True)
    order = order[graph_of_node[order].argsort(stable=True)]
    sizes = graph_of_node.bincount()
    rank = torch.arange(len(y)) - cumsum(sizes)[graph_of_node]
    return order[rank < (sizes[graph_of_node] + 1) // 2]


def logits(weights, batch):
    def affine(name, x):
        return x @ weights[f"{name}.weight"][0] + weights[f"{name}.bias"][0, 0]

    h, edges, graph_of_node, embedding = batch.x, batch.edge_index, batch.batch, 0
    for block in ("blocks.0", "blocks.1", "blocks.2"):
        h = F.leaky_relu(affine(f"{block}.linear", NEIGHBOURHOOD_MEAN(h, edges)), 0.1)
        own, neighbour = weights[f"{block}.theta"][0].T
        y = h @ own + NEIGHBOURS_SUM(h, edges) @ neighbour + weights[f"{block}.theta_0"][0]
        kept = top_half(y, graph_of_node)
        edges, _ = subgraph(kept, edges, relabel_nodes=True, num_nodes=len(h))
        h, graph_of_node = (y.tanh()[:, None] * h)[kept], graph_of_node[kept]
        readouts = [pool(h, graph_of_node) for pool in (global_max_pool, global_mean_pool)]
        embedding = embedding + F.leaky_relu(torch.cat(readouts, 1), 0.1)
    hidden = F.leaky_relu(affine("classifier.0", embedding), 0.1)
    return affine("classifier.4", F.leaky_relu(affine("classifier.2", hidden), 0.1))


class PlainASMAML(nn.Module):
    def __init__(self, source, graphs):
        super().__init__()
        self.network, self.lr = copy.deepcopy(source.network), source.params.inner_lr
        self.training_steps, self.test_steps = source.step_count(1), source.step_count(2)
        self.graphs = geometric_graphs(graphs)
        inputs = source.inputs[source.colours].split(graphs.node_counts.tolist())
        for graph, x in zip(self.graphs, inputs, strict=True):
            graph.x = x

    def batch(self, ids):
        return Batch.from_data_list([self.graphs[index] for index in ids.flatten().tolist()])

    @torch.enable_grad()
    def scores(self, support, query, steps):
        weights, batch = dict(self.network.named_parameters()), self.batch(support)
        for _ in range(steps):
            loss = F.cross_entropy(logits(weights, batch), support_labels(support))
            slopes = torch.autograd.grad(loss, list(weights.values()), create_graph=self.training)
            weights = {n: weights[n] - self.lr * g for n, g in zip(weights, slopes, strict=True)}
        return logits(weights, self.batch(query))

    def predict(self, episodes):
        pairs = zip(episodes.support, episodes.query, strict=True)
        return torch.stack([self.scores(*pair, self.test_steps).detach() for pair in pairs])

    def loss(self, training):
        batch = training.episodes()
        (support,), (query,) = batch.episodes.support, batch.episodes.query
        return F.cross_entropy(self.scores(support, query, self.training_steps), batch.answers[0])
