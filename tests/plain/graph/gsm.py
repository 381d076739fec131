"""GSM, for one episode and one query at a time, and without dropout."""

import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GATConv

from fsbench.methods.graph.gsm import Classifier
from fsbench.nn.meta.per_episode import episode_draws
from tests.plain.graph.gin import PlainGIN
from tests.plain.node.base import support_labels


class PlainClassifier(nn.Module):
    """Starts from the weights of `source`, a fast classifier for one episode."""

    def __init__(self, source):
        super().__init__()
        self.attention = nn.ModuleList(
            GATConv(width, 128, heads=2, concat=False, negative_slope=0.1, add_self_loops=False)
            for width in (512, 128)
        )
        self.head = nn.Sequential(nn.Linear(128, 64), nn.Linear(64, source.output.bias.numel()))
        for layer, fast in zip(self.attention, source.attention, strict=True):
            layer.lin.weight.data = fast.weight[0].T.clone()
            layer.att_dst.data, layer.att_src.data = fast.attention[0].movedim(-1, 0).clone()
            layer.bias.data = fast.bias.flatten().clone()
        for layer, fast in zip(self.head, (source.hidden, source.output), strict=True):
            layer.weight.data, layer.bias.data = (
                fast.weight[0].T.clone(),
                fast.bias.flatten().clone(),
            )

    def forward(self, x, edges):
        for layer in self.attention:
            x = F.normalize(layer(x, edges), dim=1)
        return self.head(x)


def nearest_edges(last, groups):
    """To each graph from itself and from the nearest other of its group."""
    own = torch.arange(len(last))
    others = (groups[:, None] == groups) & (own[:, None] != own)
    nearest = (last[:, None] - last).norm(dim=2).where(others, torch.inf).argmin(1)
    return torch.cat([torch.stack([own, own]), torch.stack([nearest, own])[:, others.any(1)]], 1)


class PlainGSM(nn.Module):
    def __init__(self, source, graphs):
        super().__init__()
        self.params, self.super_class = source.params, torch.from_numpy(source.super_class)
        self.encoder = PlainGIN(source.encoder, graphs)
        self.super_heads = copy.deepcopy(source.super_heads)
        self.classifier = PlainClassifier(source.classifier)
        self.new_classifier = lambda way, seeds: PlainClassifier(
            Classifier(source.classifier.attention, way, episode_draws(seeds, source.device))
        )

    def embed(self, ids):
        g = self.encoder.readouts(ids)
        s = sum(head(g_l) for head, g_l in zip(self.super_heads, g, strict=True))
        return F.normalize(torch.cat(g[1:], dim=1), dim=1), g[-1].detach(), s

    def loss(self, training):
        batch = training.rng.permutation(len(training.examples))[: self.params.batch_size]
        x, last, s = self.embed(torch.from_numpy(training.examples[batch]))
        labels = torch.from_numpy(training.labels[batch])
        groups = self.super_class[labels]
        logits = self.classifier(x, nearest_edges(last, groups))
        return F.cross_entropy(logits, labels) + F.cross_entropy(s, groups)

    def scores(self, episode):
        x, last, s = self.embed(episode.examples[0])
        labels = support_labels(episode.support[0])
        supports = list(range(len(labels)))

        def inputs(rows):
            return x[rows], nearest_edges(last[rows], s[rows].argmax(1))

        classifier = self.new_classifier(episode.support.shape[1], episode.seeds.tolist())
        optimizer = torch.optim.Adam(classifier.parameters(), lr=0.001, weight_decay=1e-7)
        batch = inputs(supports)
        for _ in range(self.params.fine_tune_steps):
            optimizer.zero_grad()
            with torch.enable_grad():
                F.cross_entropy(classifier(*batch), labels).backward()
            optimizer.step()
        queries = range(len(supports), len(x))
        return torch.stack([classifier(*inputs([*supports, query]))[-1] for query in queries])

    @torch.no_grad()
    def predict(self, episodes):
        return torch.stack([self.scores(episode) for episode in episodes.split(1)])
