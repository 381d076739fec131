from collections import defaultdict

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from fsbench.data.folders import data_folder
from fsbench.data.graphs import undirected
from fsbench.data.readers.gpn import read_network
from fsbench.methods.base import CPU
from fsbench.methods.fitting import fitted
from fsbench.methods.measures.anchors import anchors
from fsbench.methods.measures.equivariance import NOISE_LEVELS, equivariance, move, moved_scores
from fsbench.methods.node.teg import TEG


def teg(problem, **options):
    """A model whose task embedder moves nodes far, as a new one does not."""
    model = fitted(TEG, TEG.Params(steps=0, **options), problem).eval()
    for layer in model.task_embedder.layers:
        torch.nn.init.normal_(layer.phi_x[-1].weight, std=0.3)
    return model


@pytest.mark.parametrize(
    ("options", "harmless"),
    [
        ({"normalize": "center"}, ["before", "after"]),
        ({"normalize": "none"}, ["before", "after"]),
        ({"normalize": "layer"}, ["after"]),
        ({"normalize": "center", "equivariant": False}, []),
    ],
    ids=str,
)
def test_which_motions_leave_the_scores_unchanged(problem, options, harmless):
    model, episodes = teg(problem, **options), problem.test_episodes.episodes
    unmoved = model.evaluate(episodes)
    for motion in ("none", "before", "after"):
        change = (moved_scores(model, motion, 0.0, episodes) - unmoved).abs().max() / unmoved.std()
        assert change < 2e-4 if motion in {"none", *harmless} else change > 2e-3


def test_a_motion_keeps_distances_and_noise_scales_with_the_spread():
    torch.manual_seed(0)
    x, seeds = torch.randn(2, 50, 64) * torch.tensor([1.0, 10.0])[:, None, None], torch.arange(2)
    moved = move(x, 0.0, seeds)
    assert_close(torch.pdist(moved[1]), torch.pdist(x[1]))
    assert moved.mean(1).std(1).tolist() == pytest.approx([1, 10], rel=0.25)
    assert (move(x, 0.5, seeds) - moved).std((1, 2)).tolist() == pytest.approx([0.5, 5], rel=0.05)
    assert_close(move(x[1:], 0.0, seeds[1:]), moved[1:])


def test_equivariance_scores_the_same_episodes_under_every_condition(problem):
    model, training = teg(problem, normalize="center").train(), problem.training(None, None, CPU)
    measurements = equivariance(model, training, count=8, seed=0)
    accuracies = defaultdict(list)
    for name, setting, value, episode in measurements:
        condition = accuracies[setting["motion"], setting["noise"]]
        assert (name, episode) == ("equivariance", len(condition))
        condition.append(value)
    assert [len(values) for values in accuracies.values()] == [8] * (1 + 2 * len(NOISE_LEVELS))
    assert accuracies["none", 0] == accuracies["before", 0] == accuracies["after", 0]
    assert sum(accuracies["after", max(NOISE_LEVELS)]) < sum(accuracies["none", 0])

    training.episodes(3)  # as a model that trained for longer would have
    assert equivariance(model, training, count=8, seed=0) == measurements
    assert equivariance(model, training, count=8, seed=1) != measurements


def anchor_counts(kind, adjacency):
    measurements = anchors(TEG.Params(anchors=kind), adjacency, seed=0)
    return {measurement.setting["count"]: measurement.value for measurement in measurements}


def test_a_real_anchor_reaches_only_its_own_pair_of_nodes():
    pairs = undirected(np.arange(50), np.arange(50, 100), nodes=100)
    assert anchor_counts("real", pairs) == {"zeros": 98 * 16, "nodes": 100, "entries": 1600}
    assert anchor_counts("virtual", pairs)["zeros"] < 50 * 16


@pytest.mark.parametrize(
    ("stem", "published"), [("Amazon_clothing", 0.003), ("Amazon_eletronics", 0.014)]
)
def test_virtual_anchors_leave_as_few_zeros_as_published(stem, published):
    path = data_folder() / "few_shot_data" / f"{stem}_network"
    if not path.exists():
        pytest.skip(f"{path.name} is not in FSBENCH_DATA")
    pairs = read_network(path)
    counts = anchor_counts("virtual", undirected(*pairs.T, nodes=pairs.max() + 1))
    assert counts["zeros"] / counts["entries"] == pytest.approx(published, abs=0.002)
