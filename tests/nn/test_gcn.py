import numpy as np
import pytest
import torch
from torch.testing import assert_close

from fsbench.data.graphs import canonical, undirected
from fsbench.nn.encoders.gcn import GCN
from fsbench.nn.graphs.propagation import receptive_field, symmetric

# A path from node 0 to node 8, and node 9 alone.
PROPAGATION = symmetric(undirected(np.arange(8), np.arange(1, 9), nodes=10))
FEATURES = canonical(np.random.default_rng(0).normal(size=(10, 20)))


def test_receptive_field_holds_only_the_nodes_within_reach():
    sources, blocks = receptive_field(PROPAGATION, 2, np.array([9, 4]))
    assert sources.tolist() == [2, 3, 4, 5, 6, 9]
    assert [block.shape for block in blocks] == [(4, 6), (2, 4)]


@pytest.mark.parametrize("widths", [[4], [6, 4], [6, 5, 4]], ids=len)
def test_outputs_and_gradients_are_those_of_the_whole_graph(widths):
    torch.manual_seed(0)
    gcn = GCN(PROPAGATION, FEATURES, widths, "fan-out")
    nodes = torch.tensor([[9, 2], [2, 0]])
    h = torch.tensor(FEATURES.toarray())
    for depth, layer in enumerate(gcn.layers):
        h = torch.tensor(PROPAGATION.toarray()) @ (h.relu() if depth else h) @ layer.weight
        h = h + layer.bias
    ours, whole = (
        (z, torch.autograd.grad(z.square().sum(), [*gcn.parameters()]))
        for z in (gcn(nodes), h[nodes])
    )
    assert_close(ours, whole)


@pytest.mark.parametrize("place", ["input_dropout", "dropout"])
def test_dropout_acts_in_training_only(place):
    torch.manual_seed(0)
    gcn, nodes = GCN(PROPAGATION, FEATURES, [6, 4], "glorot", **{place: 0.5}), torch.arange(10)
    assert not gcn(nodes).equal(gcn(nodes))
    gcn.eval()
    assert gcn(nodes).equal(gcn(nodes))
