"""GSM's test phase, for one episode and one query at a time, without dropout."""

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import GATConv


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
    edges = [(i, i) for i in range(len(last))]
    for i in range(len(last)):
        if others := [j for j in range(len(last)) if j != i and groups[j] == groups[i]]:
            edges.append((min(others, key=lambda j, i=i: (last[i] - last[j]).norm()), i))
    return torch.tensor(edges).T


def plain_scores(model, classifier, support, query):
    """[queries, way], from the ids `support`, [way, shot], and `query`."""

    def inputs(ids):
        with torch.no_grad():
            g = model.encoder.readouts(ids)
            groups = sum(head(g_l) for head, g_l in zip(model.super_heads, g, strict=True)).argmax(
                1
            )
        return F.normalize(torch.cat(g[1:], dim=1), dim=1), nearest_edges(g[-1], groups)

    labels = torch.arange(len(support)).repeat_interleave(support.shape[1])
    optimizer = torch.optim.Adam(classifier.parameters(), lr=0.001, weight_decay=1e-7)
    for _ in range(model.params.fine_tune_steps):
        optimizer.zero_grad()
        F.cross_entropy(classifier(*inputs(support.flatten())), labels).backward()
        optimizer.step()
    batches = [torch.cat([support.flatten(), one[None]]) for one in query]
    return torch.stack([classifier(*inputs(ids))[-1] for ids in batches])
