import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fsbench.data.graphs import Graph
from fsbench.methods.base import NodeMethod
from fsbench.nn.encoders.affine import Affine
from fsbench.nn.graphs.propagation import row_normalized
from fsbench.nn.graphs.subgraphs import Subgraphs
from fsbench.nn.heads.losses import cross_entropy
from fsbench.nn.heads.probe import probe_scores
from fsbench.nn.meta.training import EpisodicParameters, train
from fsbench.nn.ops.sparse import SparseMatrix, on_host
from fsbench.parameters import Count, Size, Weight
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training

TEMPERATURE = 0.5


class TENT(NodeMethod):
    """A linear GCN, shaped in training by a task-adapted network g, and read by a logistic probe.

    It follows the released code, in which g is adapted once per episode, a class's virtual node
    has no neighbours, and neither takes part in prediction. The per-class temperature, which
    cancels there and is 0/0 at 1 shot, is left out. The classifier knows only the training classes.
    """

    name = "tent"
    title = "TENT"
    citation = "Wang et al., Task-Adaptive Few-shot Node Classification, KDD 2022"

    class Params(EpisodicParameters):
        steps: Count = 2000
        lr: Weight = 0.05
        weight_decay: Weight = 5e-4
        patience: Count = 10
        width: Size = 16

    params: Params

    def fit(self, graph: Graph, training: Training) -> None:
        width = self.params.width
        # Every step classifies all labelled nodes, so it embeds the whole graph.
        self.features = SparseMatrix(graph.features, self.device)
        self.propagation = SparseMatrix(row_normalized(graph.adjacency), self.device)
        self.encoder = Affine(graph.feature_count, width, "fan-out")
        self.g = nn.ModuleList(Affine(width, width, "fan-out") for _ in range(2))
        self.adapter = nn.Linear(width, 2 * sum(weight.numel() for weight in self.g.parameters()))
        self.classifier = Affine(width, training.class_count, "fan-out")
        train(self, self.loss, training, self.params)

    def loss(self, training: Training) -> Tensor:
        batch = training.episodes()
        h = self.encoder(self.features, self.propagation)  # [nodes, width]
        m = h[batch.episodes.support[0]].mean(1)  # [way, width]
        w_1, b_1, w_2, b_2 = self.adapted_weights(m.mean(0))
        v = (m @ w_1 + b_1).relu() @ w_2 + b_2  # [way, width]

        local = Subgraphs.around(on_host(batch.episodes.query), self.propagation.matrix, radius=2)
        nodes, examples, labels = (
            torch.as_tensor(ids, device=self.device)
            for ids in (local.nodes, training.examples, training.labels)
        )
        edges, mean = (SparseMatrix(part, self.device) for part in (local.edges, local.mean))
        hidden = (edges @ (h.index_select(0, nodes) @ w_1) + b_1).relu()
        u = (mean @ (edges @ hidden)) @ w_2 + b_2  # [queries, width]

        cosines = F.normalize(u) @ F.normalize(v).T
        class_loss = cross_entropy(self.classifier(h.index_select(0, examples)), labels)
        return cross_entropy(cosines / TEMPERATURE, batch.answers) + class_loss

    def adapted_weights(self, task: Tensor) -> list[Tensor]:
        """θ ⊙ (1 + γ) + β for each of g's tensors θ, with γ and β made from the task's mean."""
        weights = list(self.g.parameters())
        changes = self.adapter(task).view(2, -1).split([theta.numel() for theta in weights], dim=1)
        return [
            theta * (1 + gamma.view_as(theta)) + beta.view_as(theta)
            for theta, (gamma, beta) in zip(weights, changes, strict=True)
        ]

    def embed_examples(self, nodes: Tensor) -> Tensor:
        return F.normalize(self.encoder(self.features, self.propagation))[nodes]

    def predict(self, episodes: Episodes) -> Tensor:
        return probe_scores(*episodes.separate(self.embed_examples(episodes.examples)))
