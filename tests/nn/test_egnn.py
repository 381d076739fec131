import pytest
import torch
from torch.testing import assert_close

from fsbench.nn.encoders import egnn
from fsbench.nn.encoders.egnn import EGNN
from fsbench.nn.heads.prototypes import prototype_scores

SUPPORTS = 6


def network(**options):
    """An EGNN that moves nodes far, as a new one does not, and its inputs."""
    torch.manual_seed(0)
    model = EGNN(8, 4, **{"complete": False, "residual": True, "equivariant": True} | options)
    for layer in model.layers:
        torch.nn.init.normal_(layer.phi_x[-1].weight)
    x, h = torch.randn(3, 10, 8), torch.rand(3, 10, 4)
    return model.double(), x.double(), h.double()


def rotate(x):
    generator = torch.arange(64.0).sin().view(8, 8).to(x)
    return x @ (generator - generator.T).matrix_exp()


def reflect(x):
    return torch.cat([-x[..., :1], x[..., 1:]], dim=-1)


def shift(x):
    return x + torch.arange(8)


def scores(x):
    return prototype_scores(x[:, :SUPPORTS].unflatten(1, (3, 2)), x[:, SUPPORTS:])


def assert_equivariant(motion, model, x, h):
    output, output_of_moved = model(x, h, SUPPORTS), model(motion(x), h, SUPPORTS)
    assert_close(output_of_moved, motion(output))
    assert_close(scores(output_of_moved), scores(output))


@pytest.mark.parametrize("motion", [rotate, reflect, shift])
@pytest.mark.parametrize("options", [{}, {"complete": True, "residual": False}], ids=str)
def test_output_moves_with_the_input(motion, options):
    assert_equivariant(motion, *network(**options))


@pytest.mark.parametrize("motion", [rotate, reflect, shift])
def test_the_ablation_is_not_equivariant(motion):
    with pytest.raises(AssertionError, match="not close"):
        assert_equivariant(motion, *network(equivariant=False))


def test_chunks_change_nothing(monkeypatch):
    model, x, h = network()
    together = model(x, h, SUPPORTS)
    monkeypatch.setattr(egnn, "CACHED_PAIRS", 1)
    assert_close(model(x, h, SUPPORTS), together)
