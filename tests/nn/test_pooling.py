import torch

from fsbench.methods.base import CPU
from fsbench.nn.encoders.pooling import EvenBatch
from tests.plain.graphs import graph_set


def test_top_half_keeps_the_induced_edges_and_ignores_rounding_in_ties():
    path, pair = (5, [(0, 1), (1, 2), (2, 3), (3, 4)]), (2, [(0, 1)])
    graphs = graph_set(pair, (1, []), path)
    batch, nodes = EvenBatch.of(graphs, torch.tensor([[2, 0, 1], [1, 1, 0]]), CPU)
    assert batch.sizes.tolist() == [[5, 2, 1, 1], [1, 1, 2, 5]]
    assert nodes[[*range(8), *range(9, 13)]].tolist() == [3, 4, 5, 6, 7, 0, 1, 2, 2, 2, 0, 1]
    scores = [0.5, 0.1, 0.9, 0.7, 0.5000001, 0.5, 0.5000001, -3, 9, 1, 1, 1, 2, *[9] * 5]
    half, kept = batch.top_half(torch.tensor(scores))
    assert kept.tolist() == [2, 3, 0, 5, 7, 8, 9, 10, 12, 13, 13, 13]
    assert half.sizes.tolist() == [[3, 1, 1, 1], [1, 1, 1, 3]]
    assert sorted(zip(*half.edges.nonzero(), strict=True)) == [(0, 1), (1, 0)]
