import numpy as np

from fsbench.data.graphs import undirected
from fsbench.nn.graphs.anchors import ANCHORS, structural_features, with_virtual_anchors

# A path from node 0 to node 29, and ten nodes alone.
ADJACENCY = undirected(np.arange(29), np.arange(1, 30), nodes=40)


def rng():
    return np.random.default_rng(0)


def test_each_virtual_anchor_has_half_the_neighbours_of_the_last():
    joined = with_virtual_anchors(ADJACENCY, rng()).toarray()
    assert (joined[:40, :40] == ADJACENCY.toarray()).all()
    assert joined[40:, :40].sum(1).tolist() == [20, 10, 5, 2] + [1] * 12
    assert not joined[40:, 40:].any()


def test_paths_to_a_virtual_anchor_may_pass_through_the_others():
    joined = with_virtual_anchors(ADJACENCY, rng()).toarray()
    expected, reached = np.zeros((len(joined), ANCHORS)), np.eye(len(joined))[:, 40:] > 0
    for distance in range(len(joined)):
        expected[reached & (expected == 0)] = 1 / (distance + 1)
        reached = joined @ reached > 0
    assert (expected[:40] == 0).any()
    np.testing.assert_allclose(structural_features(ADJACENCY, "virtual", rng()), expected[:40])


def test_real_anchors_reach_only_their_own_component():
    features = structural_features(ADJACENCY, "real", rng())
    anchors, nodes = features.argmax(0), np.arange(40)[:, None]
    assert len(set(anchors)) == ANCHORS
    connected = (nodes < 30) & (anchors < 30) | (nodes == anchors)
    np.testing.assert_allclose(features, connected / (abs(nodes - anchors) + 1))
