import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.func import functional_call
from torch_geometric.nn import GCNConv
from torch_geometric.utils import add_self_loops, degree, k_hop_subgraph

from tests.plain.node.base import Plain, support_labels


class PlainTENT(Plain):
    def build(self, graph, training):
        width = self.params.width
        self.edge_index, _ = add_self_loops(self.edge_index, num_nodes=len(graph))
        self.edge_weight = 1 / degree(self.edge_index[1])[self.edge_index[1]]
        self.examples, self.labels = torch.tensor(training.examples), torch.tensor(training.labels)
        self.encoder = GCNConv(graph.feature_count, width, normalize=False)
        self.g = nn.ModuleList(GCNConv(width, width, normalize=False) for _ in range(2))
        self.adapter = nn.Linear(width, 4 * (width + 1) * width)
        self.classifier = nn.Linear(width, training.class_count)

    def episode_loss(self, support, query, answers):
        width = self.params.width
        h = self.encoder(self.x, self.edge_index, self.edge_weight)
        m = h[support].mean(1)
        gammas, betas = self.adapter(m.mean(0)).view(2, 2, width + 1, width)
        adapted = [
            {
                "lin.weight": layer.lin.weight * (1 + gamma[:-1].T) + beta[:-1].T,
                "bias": layer.bias * (1 + gamma[-1]) + beta[-1],
            }
            for layer, gamma, beta in zip(self.g, gammas, betas, strict=True)
        ]

        def g(x, *edges):
            x = functional_call(self.g[0], adapted[0], (x, *edges)).relu()
            return functional_call(self.g[1], adapted[1], (x, *edges))

        u = []
        for node in query.tolist():
            nodes, edge_index, _, kept = k_hop_subgraph(node, 2, self.edge_index, True, len(h))
            u.append(g(h[nodes], edge_index, self.edge_weight[kept]).mean(0))
        v = g(m, torch.arange(len(m)).expand(2, -1))
        cosines = F.cosine_similarity(torch.stack(u)[:, None], v[None], dim=2)
        class_loss = F.cross_entropy(self.classifier(h[self.examples]), self.labels)
        return F.cross_entropy(cosines / 0.5, answers) + class_loss

    def scores(self, support, query):
        z = F.normalize(self.encoder(self.x, self.edge_index, self.edge_weight)).double()
        return scikit_learn_scores(z[support], z[query], c=1.0).float()


def scikit_learn_scores(support, query, c):
    # For two classes scikit-learn fits the difference of the logits, which halves the penalty.
    binary = len(support) == 2
    model = LogisticRegression(C=2 * c if binary else c, tol=1e-10, max_iter=10_000)
    model.fit(support.flatten(0, 1).numpy(), support_labels(support[..., 0]).numpy())
    logits = torch.from_numpy(model.decision_function(query.numpy()))
    return torch.stack([-logits, logits], dim=1) / 2 if binary else logits
