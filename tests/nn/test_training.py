from types import SimpleNamespace

import pytest
import torch

from fsbench.nn.meta.training import TrainingParameters, keep_best


@pytest.mark.parametrize(
    ("accuracies", "patience", "kept"),
    [
        ([0.1, 0.9, 0.2, 0.3, 0.4], 0, 2),
        ([0.1, 0.9, 0.2, 0.9, 0.4], 0, 6),  # the later of a tie
        ([0.9, 0.1, 0.2, 0.3, 0.4], 0, 0),
        ([0.1, 0.2, 0.3, 0.4, 0.5], 0, 7),  # the last step is validated too
        ([0.1, 0.5, 0.2, 0.3, 0.9], 2, 2),
        (None, 0, 7),
    ],
)
def test_the_best_validated_weights_are_kept(accuracies, patience, kept):
    model = torch.nn.Module()
    model.register_buffer("steps", torch.tensor(0))
    training = SimpleNamespace(
        can_validate=bool(accuracies), validate=iter(accuracies or []).__next__
    )
    params = TrainingParameters(steps=7, validate_every=2, patience=patience)
    keep_best(model, lambda: model.steps.add_(1), training, params)
    assert model.steps == kept
    assert getattr(training, "kept_step", None) == (kept if accuracies else None)
