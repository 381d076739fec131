"""FAITH in its default form, on every node and every sample."""

import copy

import torch
import torch.nn.functional as F
from torch import nn

from fsbench.protocol.randomness import stream
from tests.plain.graph.gin import PlainGIN


def adjacency(z, classes=None):
    unit = F.normalize(z, dim=1)
    a = unit @ unit.T
    if classes is not None:
        a = a + ((classes[:, None] == classes) & (classes >= 0))
    return a.masked_fill(a <= 0.8, -torch.inf).softmax(1)


def level(linear, z, classes):
    """H and G, for `z` and `classes` in any arrangement."""
    rows = z.flatten(0, -2)
    out = (adjacency(rows, classes.flatten()) @ linear(rows)).unflatten(0, classes.shape)
    return F.leaky_relu(out[..., :-1]), out[..., -1:]


class PlainFAITH(nn.Module):
    def __init__(self, source, graphs):
        super().__init__()
        self.params, self.source = source.params, source.source
        self.encoder = PlainGIN(source.encoder, graphs)
        self.sampler = copy.deepcopy(source.sampler)
        self.sample_level = copy.deepcopy(source.levels.sample_level.linear)
        self.prototype_level = copy.deepcopy(source.levels.prototype_level.linear)
        self.task_level = copy.deepcopy(source.levels.task_level)
        self.dropout = nn.Dropout()

    @torch.no_grad()
    def support_tasks(self, episode, training, rng):
        support = self.encoder.eval()(episode.support[0])
        self.encoder.train(self.training)
        chances = self.sampler(support.mean(1)).softmax(1).mean(0).numpy()
        return training.episodes(self.params.support_tasks, weights=chances, rng=rng)

    def solve(self, episode, classes, related):
        """The embeddings and the scores of all tasks, the episode's first."""
        classes = torch.cat([classes, related.classes])  # [tasks, way]
        z = self.encoder(torch.cat([episode.examples, related.episodes.examples]))
        known = classes.repeat_interleave(episode.support.shape[2], 1)
        known = F.pad(known, (0, episode.query.shape[1]), value=-1)

        h_s, g_s = level(self.sample_level, z, known)
        supports, s = episode.separate(h_s)
        z_p = (episode.separate(g_s)[0].softmax(2) * supports).sum(2)
        h_p, g_p = level(self.prototype_level, z_p, classes)
        z_t = (g_p.softmax(1) * h_p).sum(1)
        h_t = self.dropout(F.leaky_relu(adjacency(z_t) @ self.task_level(self.dropout(z_t))))

        differences = s[:, :, None] - z_p[:, None]
        return z, -(h_t.sigmoid()[:, None, None] * differences.square()).sum(-1)

    def loss(self, training):
        current = training.episodes()
        related = self.support_tasks(current.episodes, training, training.rng)
        z, scores = self.solve(current.episodes, current.classes, related)
        logits = self.sampler(current.episodes.separate(z)[0][0].mean(1))
        sampling_loss = F.cross_entropy(logits, current.classes[0])
        answers = torch.cat([current.answers, related.answers])  # [tasks, queries]
        return F.cross_entropy(scores.mT, answers) + self.params.alpha * sampling_loss

    def scores(self, episode):
        rng = stream(int(episode.seeds), "support tasks")
        related = self.support_tasks(episode, self.source, rng)
        new_classes = self.source.class_count + torch.arange(episode.support.shape[1])
        return self.solve(episode, new_classes[None], related)[1][0]

    def predict(self, episodes):
        return torch.stack([self.scores(episode) for episode in episodes.split(1)])
