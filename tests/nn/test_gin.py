from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from fsbench.errors import Infeasible
from fsbench.nn.encoders import gin
from fsbench.nn.encoders.gin import GIN
from tests.plain.graph.gin import PlainGIN
from tests.plain.graphs import graph_set, random_graphs

GRAPHS = random_graphs(40)
IDS = torch.tensor([[0, 1, 7, 7, 12, 30], [39, 7, 3, 21, 0, 16]])


def fast_and_plain(features):
    torch.manual_seed(0)
    fast = GIN(GRAPHS, features).double()
    for parameter in fast.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return fast, PlainGIN(fast, GRAPHS, features)


@pytest.mark.parametrize("features", ["degree", "tags", "attributes"])
def test_training_matches_plain_in_outputs_gradients_and_running_statistics(features):
    fast, plain = fast_and_plain(features)
    ours, theirs = fast(IDS), plain(IDS)
    assert_close(ours, theirs)
    direction = torch.randn_like(ours)
    ours.backward(direction)
    theirs.backward(direction)
    assert_close([p.grad for p in fast.parameters()], [p.grad for p in plain.parameters()])
    assert_close(list(fast.state_dict().values()), list(plain.state_dict().values()))


def test_evaluation_in_chunks_matches_plain(monkeypatch):
    monkeypatch.setattr(gin, "NODES_PER_CHUNK", 7)
    fast, plain = fast_and_plain("degree")
    fast(IDS), plain(IDS)
    everything = torch.arange(len(GRAPHS)).flip(0)
    assert_close(fast.eval()(everything), plain.eval()(everything))


def test_first_readout_sums_the_inputs():
    fast, plain = fast_and_plain("attributes")
    expected = torch.stack([plain.graphs[index].x.double().sum(0) for index in IDS[0]])
    assert_close(fast.readouts(IDS[0])[0], expected)


def test_graphs_share_a_form_when_message_passing_cannot_tell_them_apart():
    hexagon = 6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)]
    triangles = 6, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)]
    path = 6, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)]
    triangle_and_path = 6, [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5)]
    graphs = graph_set(hexagon, triangles, path, triangle_and_path)
    assert GIN(graphs, "degree").forms.tolist() == [0, 0, 1, 2]


def test_attributes_are_refused_where_there_are_none():
    with pytest.raises(Infeasible, match="no node attributes"):
        GIN(replace(GRAPHS, attributes=GRAPHS.attributes[:, :0]), "attributes")
