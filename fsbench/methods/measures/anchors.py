"""How many of TEG's structural features are zero, because no path leads to the anchor."""

from scipy import sparse

from fsbench.methods.node.teg import TEG
from fsbench.nn.graphs.anchors import structural_features
from fsbench.protocol.measurement import Measurement
from fsbench.protocol.randomness import stream


def anchors(params: TEG.Params, adjacency: sparse.csr_array, seed: int) -> list[Measurement]:
    features = structural_features(adjacency, params.anchors, stream(seed, "anchors"))
    counts = {"zeros": (features == 0).sum(), "nodes": len(features), "entries": features.size}
    return [Measurement("anchors", {"count": name}, float(n)) for name, n in counts.items()]
