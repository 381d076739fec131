"""PN-TAE from torch-geometric's layers, one episode at a time and without dropout."""

import copy

import torch
from torch import nn
from torch_geometric.data import Batch
from torch_geometric.nn import GINConv, GraphNorm, global_add_pool, global_mean_pool

from fsbench.methods.graph.pn_tae import draw_mixtures
from tests.plain.graph.gin import geometric_graphs


def linear(weight, bias):
    layer = nn.Linear(*weight.shape)
    layer.weight.data, layer.bias.data = weight.T.clone(), bias.clone()
    return layer


class PlainPNTAE(nn.Module):
    def __init__(self, source, graphs):
        super().__init__()
        self.params = source.params
        self.graphs = geometric_graphs(graphs, self.params.features)
        self.convolutions = nn.ModuleList(GINConv(nn.Identity()) for _ in source.layers)
        self.norms = nn.ModuleList(GraphNorm(self.params.width) for _ in source.layers)
        for convolution, norm, layer in zip(
            self.convolutions, self.norms, source.layers, strict=True
        ):
            convolution.nn = linear(layer.first.weight, layer.first.bias)
            norm.load_state_dict(layer.norm.state_dict())
        self.seconds = nn.ModuleList(copy.deepcopy(layer.second) for layer in source.layers)
        self.join = linear(torch.cat(list(source.joins)), source.join_bias)
        self.output, self.gamma, self.beta, self.alpha = copy.deepcopy(
            (source.output, source.gamma, source.beta, source.alpha)
        )

    def encode(self, ids, gamma, beta):
        batch = Batch.from_data_list([self.graphs[index] for index in ids.flatten().tolist()])
        states = [batch.x]
        for index, convolution in enumerate(self.convolutions):
            h = self.norms[index](convolution(states[-1], batch.edge_index), batch.batch)
            states.append(gamma[index] * self.seconds[index](h.relu()) + beta[index])
        o = gamma[-1] * self.output(self.join(torch.cat(states, dim=1))) + beta[-1]
        pool = global_mean_pool if self.params.pool == "mean" else global_add_pool
        return pool(o, batch.batch).unflatten(0, ids.shape)

    def embed(self, support, query):
        count = self.params.layers + 1
        e = self.encode(support, [1] * count, [0] * count).mean(1).mean(0)
        gamma, beta = (
            block.scales * (block.linear(e) + block.mlp(e)).relu().view(count, -1)
            for block in (self.gamma, self.beta)
        )
        return self.encode(support, 1 + gamma, beta).mean(1), self.encode(query, 1 + gamma, beta)

    def scores(self, prototypes, z):
        return -self.alpha * (z[..., None, :] - prototypes).square().sum(-1)

    def predict(self, episodes):
        pairs = zip(episodes.support, episodes.query, strict=True)
        return torch.stack([self.scores(*self.embed(*pair)) for pair in pairs])

    def loss(self, training):
        batch = training.episodes()
        c, z = self.embed(batch.episodes.support[0], batch.episodes.query[0])
        loss = nn.functional.cross_entropy(self.scores(c, z), batch.answers[0])
        drawn = draw_mixtures(batch.answers[0].numpy(), self.params.width, training.rng)
        for a, b, lam, mask in zip(*map(torch.from_numpy, drawn), strict=True):
            p_a, p_b = self.scores(c, z[a]).softmax(0), self.scores(c, z[b]).softmax(0)
            log_p = self.scores(c, mask * z[a] + ~mask * z[b]).log_softmax(0)
            loss = loss - self.params.mixup * ((lam * p_a + (1 - lam) * p_b) * log_p).sum()
        return loss + self.params.penalty * (self.gamma.scales.norm() + self.beta.scales.norm())
