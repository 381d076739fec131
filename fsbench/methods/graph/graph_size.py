"""A control: how far the counts of nodes and edges alone go."""

import numpy as np
import torch
from torch import Tensor

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.graphs.structure import standardised
from fsbench.nn.heads.prototypes import prototype_scores
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training


class GraphSize(GraphMethod):
    """The prototype rule on ln(nodes) and ln(1 + 2 edges), standardised over the training graphs.

    It has no paper.
    """

    name = "graph-size"
    title = "Graph size"
    citation = "A control of fsbench"
    control = True
    uses_labels = False
    typical_seconds = 0.1

    def fit(self, graphs: GraphSet, training: Training) -> None:
        sizes = np.log(np.stack([graphs.node_counts, 1 + 2 * graphs.edge_counts], axis=1))
        self.embeddings = torch.as_tensor(standardised(sizes, training.pool), device=self.device)

    def embed_examples(self, ids: Tensor) -> Tensor:
        return self.embeddings[ids]

    def predict(self, episodes: Episodes) -> Tensor:
        return prototype_scores(self.embeddings[episodes.support], self.embeddings[episodes.query])
