import numpy as np
import torch
import torch.nn.functional as F
from torch import nn


class Plain(nn.Module):
    """Dense features, and one episode at a time.

    A subclass defines `scores(support, query)`, from [way, shot] and [queries] to [queries, way].
    """

    encodes = "the whole graph"

    def __init__(self, params, graph, training):
        super().__init__()
        self.params = params
        self.x = torch.from_numpy(graph.features.toarray())
        self.edge_index = torch.from_numpy(np.stack(graph.adjacency.nonzero())).long()
        self.build(graph, training)

    def predict(self, episodes):
        pairs = zip(episodes.support, episodes.query, strict=True)
        return torch.stack([self.scores(support, query) for support, query in pairs])

    def loss(self, training):
        batch = training.episodes(getattr(self.params, "episodes_per_step", 1))
        episodes = zip(batch.episodes.support, batch.episodes.query, batch.answers, strict=True)
        return torch.stack([self.episode_loss(*episode) for episode in episodes]).mean()

    def episode_loss(self, support, query, answers):
        return F.cross_entropy(self.scores(support, query), answers)


def distance_scores(prototypes, queries):
    return -(queries[:, None] - prototypes[None]).pow(2).sum(2)


def support_labels(support):
    way, shot = support.shape
    return torch.arange(way).repeat_interleave(shot)


def descend(weights, loss, lr):
    """One step of first-order MAML: the gradient is a constant to the outer loop."""
    with torch.enable_grad():
        gradients = torch.autograd.grad(loss(weights), weights)
        return [weight - lr * gradient for weight, gradient in zip(weights, gradients, strict=True)]
