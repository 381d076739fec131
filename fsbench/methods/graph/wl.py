"""The Weisfeiler-Lehman subtree kernel."""

from typing import ClassVar

from scipy import sparse
from torch import Tensor

from fsbench.data.graphs import GraphSet
from fsbench.methods.base import GraphMethod
from fsbench.nn.graphs.colours import Features, colour_counts, refined_colours
from fsbench.nn.heads.kernels import CosineKernel, KernelClassifier
from fsbench.parameters import Count, Parameters
from fsbench.protocol.episodes import Episodes
from fsbench.protocol.training import Training
from fsbench.search import Range


class WL(GraphMethod):
    """φ(G) counts a graph's nodes of each colour, in rounds 0 to `rounds`.

    The source of the published row states neither depth, initial colours, normalisation nor
    classifier in full, so these defaults are ours.
    """

    name = "wl"
    title = "WL"
    citation = "Shervashidze et al., Weisfeiler-Lehman Graph Kernels, JMLR 2011"
    uses_labels = False
    typical_seconds = 1
    ids_on_host = True

    class Params(Parameters):
        features: Features = "degree"
        rounds: Count = 5
        classifier: KernelClassifier = "nearest"

    search_space: ClassVar = {"rounds": Range(0, 5), "classifier": ["nearest", "svm"]}

    params: Params

    def fit(self, graphs: GraphSet, training: Training) -> None:
        rounds = refined_colours(graphs, self.params.features, self.params.rounds)
        counts = [colour_counts(graphs, colours) for colours in rounds]
        self.kernel = CosineKernel(sparse.hstack(counts))

    def predict(self, episodes: Episodes) -> Tensor:
        return self.kernel.scores(episodes, self.params.classifier)
