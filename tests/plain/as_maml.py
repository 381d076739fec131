"""AS-MAML's network and inner loop, for one episode and one dense graph at a time."""

import torch
import torch.nn.functional as F


def plain_logits(weights, adjacency, h):
    def affine(name, x):
        return x @ weights[f"{name}.weight"][0] + weights[f"{name}.bias"][0, 0]

    embedding = 0
    for block in ("blocks.0", "blocks.1", "blocks.2"):
        loops = adjacency + torch.eye(len(h))
        h = F.leaky_relu(loops @ affine(f"{block}.linear", h) / loops.sum(1, keepdim=True), 0.1)
        own, neighbour = weights[f"{block}.theta"][0].T
        y = (h @ own + adjacency @ h @ neighbour + weights[f"{block}.theta_0"][0]).tanh()
        kept = y.round(decimals=12).argsort(descending=True, stable=True)[: (len(h) + 1) // 2]
        adjacency, h = adjacency[kept][:, kept], (y[:, None] * h)[kept]
        embedding = embedding + F.leaky_relu(torch.cat([h.amax(0), h.mean(0)]), 0.1)
    hidden = F.leaky_relu(affine("classifier.0", embedding), 0.1)
    return affine("classifier.4", F.leaky_relu(affine("classifier.2", hidden), 0.1))


def plain_adapted_logits(weights, graphs, support, query, steps, lr):
    """The queries' logits after `steps`. `graphs` holds pairs of an adjacency and features."""

    def logits(weights, ids):
        return torch.stack([plain_logits(weights, *graphs[index]) for index in ids.flatten()])

    labels = torch.arange(len(support)).repeat_interleave(support.shape[1])
    for _ in range(steps):
        loss = F.cross_entropy(logits(weights, support), labels)
        gradients = torch.autograd.grad(loss, list(weights.values()), create_graph=True)
        weights = {name: weights[name] - lr * g for name, g in zip(weights, gradients, strict=True)}
    return logits(weights, query)
