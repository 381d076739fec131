"""A dataset's counts, as the `datasets` table holds them."""

from dataclasses import dataclass

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source


@dataclass(kw_only=True)
class DatasetStatistics:
    dataset: str
    dataset_fingerprint: str
    title: str
    task: str
    generated: bool
    graphs: int
    nodes: int
    edges: int
    features: int
    train_classes: int
    validation_classes: int
    test_classes: int


def dataset_statistics(source: Source, dataset: Dataset) -> DatasetStatistics:
    split, counts = dataset.split, dataset.counts
    return DatasetStatistics(
        dataset=source.name,
        dataset_fingerprint=dataset.fingerprint,
        title=source.title,
        task=dataset.task,
        generated=source.generated,
        graphs=counts.examples if dataset.task == "graph" else 1,
        nodes=int(dataset.inputs.adjacency.shape[0]),
        edges=counts.edges,
        features=counts.features,
        train_classes=len(split.train) - split.holdout,
        validation_classes=len(split.validation) + split.holdout,
        test_classes=len(split.test),
    )
