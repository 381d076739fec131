"""Whether a model that was trained on one dataset may be tested on another."""

import numpy as np

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.errors import UserError
from fsbench.protocol.splits import numbered_split


def check_text_models(trained: Source, tested: Source) -> None:
    """Features of equal width need not mean the same. This loads neither dataset."""
    refusal = f"A model trained on {trained.name} cannot be tested on {tested.name}"
    if "graph" in (trained.task, tested.task):
        raise UserError(f"{refusal}: `[test] datasets` is for node datasets.")
    if trained.text_model is None or tested.text_model is None:
        lacking = tested if trained.text_model else trained
        raise UserError(
            f"{refusal}: both need the same `text_model`, and {lacking.name} has none. "
            "Otherwise their features mean different things."
        )
    if trained.text_model() != tested.text_model():
        raise UserError(f"{refusal}: their text models differ. Give both the same `text_model`.")


def check_transfer(trained: Dataset, tested: Dataset, split: int) -> None:
    if not (trained.features_are_text and tested.features_are_text):
        raise UserError(
            "One of the two has other features beside its text model's. List those in `ignore`."
        )
    if trained.inputs_hash == tested.inputs_hash:  # one graph under two names
        own, other = (numbered_split(dataset.split, split) for dataset in (trained, tested))
        known = np.isin(trained.labels, [*own.train, *own.validation])
        if (known & np.isin(tested.labels, other.test)).any():
            raise UserError(
                "The two are one graph, and training would see the labels of test nodes."
            )
