"""FAITH's training step in its default form, on every node and every sample."""

import copy

import torch
import torch.nn.functional as F
from torch import nn

from tests.plain.gin import PlainGIN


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
    """Starts from the weights of the fast FAITH `source`."""

    def __init__(self, source, graphs):
        super().__init__()
        self.params = source.params
        self.encoder = PlainGIN(source.encoder, graphs)
        self.sampler = copy.deepcopy(source.sampler)
        self.sample_level = copy.deepcopy(source.levels.sample_level.linear)
        self.prototype_level = copy.deepcopy(source.levels.prototype_level.linear)
        self.task_level = copy.deepcopy(source.levels.task_level)

    def loss(self, training):
        current = training.episodes()
        with torch.no_grad():
            support = self.encoder.eval()(current.episodes.support[0])
            chances = self.sampler(support.mean(1)).softmax(1).mean(0)
        self.encoder.train()
        related = training.episodes(self.params.support_tasks, weights=chances.numpy())

        classes = torch.cat([current.classes, related.classes])  # [tasks, way]
        answers = torch.cat([current.answers, related.answers])  # [tasks, queries]
        z = self.encoder(torch.cat([current.episodes.examples, related.episodes.examples]))
        way, shot = training.way, training.shot
        known = torch.cat([classes.repeat_interleave(shot, 1), torch.full_like(answers, -1)], 1)

        h_s, g_s = level(self.sample_level, z, known)
        supports, s = current.episodes.separate(h_s)
        z_p = (current.episodes.separate(g_s)[0].softmax(2) * supports).sum(2)
        h_p, g_p = level(self.prototype_level, z_p, classes)
        z_t = (g_p.softmax(1) * h_p).sum(1)
        h_t = F.dropout(F.leaky_relu(adjacency(z_t) @ self.task_level(F.dropout(z_t))))

        differences = s[:, :, None] - z_p[:, None]
        scores = -(h_t.sigmoid()[:, None, None] * differences.square()).sum(-1)
        logits = self.sampler(z[0, : way * shot].view(way, shot, -1).mean(1))
        sampling_loss = F.cross_entropy(logits, classes[0])
        return F.cross_entropy(scores.mT, answers) + self.params.alpha * sampling_loss
