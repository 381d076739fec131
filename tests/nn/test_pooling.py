import torch

from fsbench.methods.base import CPU
from fsbench.nn.encoders.pooling import GraphBatch
from tests.plain.graphs import graph_set


def test_top_half_keeps_the_induced_edges_and_ignores_rounding_in_ties():
    path, pair = (5, [(0, 1), (1, 2), (2, 3), (3, 4)]), (2, [(0, 1)])
    batch, nodes = GraphBatch.of(graph_set(pair, (1, []), path), torch.tensor([[2, 0, 1]]), CPU)
    assert nodes.tolist() == [3, 4, 5, 6, 7, 0, 1, 2]
    half, kept = batch.top_half(torch.tensor([0.5, 0.1, 0.9, 0.7, 0.5000001, 0.5, 0.5000001, -3.0]))
    assert kept.tolist() == [2, 3, 0, 5, 7]
    assert half.sizes.tolist() == [[3, 1, 1]]
    assert sorted(zip(*half.edges.nonzero(), strict=True)) == [(0, 1), (1, 0)]
