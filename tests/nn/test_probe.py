import pytest
import torch
from torch.testing import assert_close

from fsbench.nn.heads import probe
from fsbench.nn.heads.probe import probe_scores
from tests.plain.node.tent import scikit_learn_scores


def episodes(way, shot, width):
    """Overlapping classes away from the origin."""
    torch.manual_seed(0)
    centres = torch.randn(3, way, 1, width) + 1
    rows = ((centres + 2 * torch.randn(3, way, shot + 2, width)) / width**0.5).double()
    return rows[:, :, :shot], rows[:, :, shot:].flatten(1, 2)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("c", [1.0, 1e4])
@pytest.mark.parametrize(
    ("way", "shot", "width"), [(5, 5, 16), (5, 1, 16), (2, 3, 4), (3, 10, 2), (10, 3, 64)]
)
def test_logits_are_scikit_learns(way, shot, width, c):
    support, query = episodes(way, shot, width)
    expected = [scikit_learn_scores(*episode, c) for episode in zip(support, query, strict=True)]
    assert_close(probe_scores(support, query, c), torch.stack(expected), rtol=1e-3, atol=5e-3)


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_separable_supports_are_fitted_at_any_scale(scale):
    support = scale * episodes(5, 5, 64)[0].float()
    predicted = probe_scores(support, support.flatten(1, 2), c=1e4).argmax(2)
    assert (predicted == torch.arange(5).repeat_interleave(5)).all()


def test_equal_supports_favour_no_class():
    scores = probe_scores(torch.ones(2, 3, 2, 8), episodes(3, 2, 8)[1][:2].float(), c=1e4)
    assert_close(scores, torch.zeros(2, 6, 3))


def test_chunks_change_nothing(monkeypatch):
    support, query = episodes(5, 5, 64)
    together = probe_scores(support, query, c=1e4)
    monkeypatch.setattr(probe, "HESSIAN_FLOATS", 1)
    assert_close(probe_scores(support, query, c=1e4), together, rtol=1e-6, atol=1e-6)
