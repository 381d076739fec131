"""A dataset's counts, as the `datasets` table holds them."""

from typing import Any

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source


def dataset_row(source: Source, dataset: Dataset) -> dict[str, Any]:
    split, counts = dataset.split, dataset.counts
    return {
        "dataset": source.name,
        "dataset_fingerprint": dataset.fingerprint,
        "title": source.title,
        "task": dataset.task,
        "generated": source.generated,
        "graphs": counts.examples if dataset.task == "graph" else 1,
        "nodes": int(dataset.inputs.adjacency.shape[0]),
        "edges": counts.edges,
        "features": counts.features,
        "train_classes": len(split.train) - split.holdout,
        "validation_classes": len(split.validation) + split.holdout,
        "test_classes": len(split.test),
    }
