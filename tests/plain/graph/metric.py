"""PN and Relation, one episode at a time."""

import copy

import torch
import torch.nn.functional as F
from torch import nn

from tests.plain.graph.gin import PlainGIN


class PlainPN(nn.Module):
    def __init__(self, source, graphs):
        super().__init__()
        self.encoder = PlainGIN(source.encoder, graphs)

    def scores(self, episode):
        support, query = episode.separate(self.encoder(episode.examples))
        return -(query[:, :, None] - support.mean(2)[:, None]).norm(dim=3).clamp(min=1e-6)

    def predict(self, episodes):
        return torch.cat([self.scores(episode) for episode in episodes.split(1)])

    def loss(self, training):
        batch = training.episodes()
        return F.cross_entropy(self.scores(batch.episodes)[0], batch.answers[0])


class PlainRelation(PlainPN):
    def __init__(self, source, graphs):
        super().__init__(source, graphs)
        self.relation = copy.deepcopy(source.relation)

    def scores(self, episode):
        support, query = episode.separate(F.layer_norm(self.encoder(episode.examples), [512]))
        pairs = torch.cat(torch.broadcast_tensors(support.mean(2)[:, None], query[:, :, None]), 3)
        return self.relation.output(self.relation.hidden(pairs).relu())[..., 0]

    def loss(self, training):
        batch = training.episodes()
        r = self.scores(batch.episodes).sigmoid()
        return F.mse_loss(r, F.one_hot(batch.answers).to(r))
