"""A built-in dataset with another split, or with other features: a [data] table with `base`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from fsbench.data.catalogue import CATALOGUE
from fsbench.data.dataset import Dataset, Split
from fsbench.data.graphs import Graph
from fsbench.data.own.classes import make_split
from fsbench.data.text_models import embedded
from fsbench.errors import UserError

WITH_TEXTS = "stacks", "wordnet"


class Derived(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    base: str
    split: dict[str, Any] | None = None
    text_model: str | None = None

    def check(self) -> None:
        if self.text_model is not None and self.base not in WITH_TEXTS:
            raise UserError(
                f"`text_model` needs texts, and {self.base} has none. Leave it out, or take "
                f"{' or '.join(WITH_TEXTS)} as `base`."
            )

    def build(self, folder: Path) -> Dataset:
        dataset = CATALOGUE[self.base].load()
        if self.split is not None:
            labels = list(dataset.members)
            drawn = make_split(self.split, [dataset.class_name(label) for label in labels])
            roles = drawn.train, drawn.validation, drawn.test
            train, validation, test = ([labels[place] for place in role] for role in roles)
            dataset = replace(dataset, split=Split.of(train, validation, test))
        if self.text_model is not None:
            assert isinstance(dataset.inputs, Graph)
            dataset = embedded(dataset, dataset.inputs.features[:, :0], self.text_model, folder)
        return dataset
