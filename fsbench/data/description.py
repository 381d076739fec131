"""A dataset in words, for deciding what can be run on it."""

import textwrap
from collections.abc import Sequence

from fsbench.data.dataset import Dataset
from fsbench.data.source import Source
from fsbench.data.statistics import dataset_statistics

QUERY = 5  # a suite's default
MOST_LISTED = 200


def description(source: Source, dataset: Dataset) -> str:
    row, split = vars(dataset_statistics(source, dataset)), dataset.split
    counted = ["nodes", "edges", "features"]
    if dataset.task == "graph":
        counted.insert(0, "graphs")
    counts = [f"{row[name]:,} {name}" for name in counted]
    lines = [f"{', '.join(counts)}, {len(dataset.members):,} classes.", *dataset.notes]
    roles = {"Training": split.train, "Validation": split.validation, "Test": split.test}
    for role, classes in roles.items():
        sizes = (
            f"{dataset.class_name(c)}\xa0({len(dataset.members[c]):,})"
            for c in classes[:MOST_LISTED]
        )
        more = ", ..." if len(classes) > MOST_LISTED else ""
        lines.append(
            f"{role} classes ({len(classes)}), with sizes: {', '.join(sizes) or 'none'}{more}"
        )
    if split.holdout:
        lines.append(f"For each seed, {split.holdout} training classes are drawn for validation.")
    lines.append(_largest_episodes(dataset))
    kind = f"{dataset.task} classification"
    if source.generated:
        kind = f"generated, {kind}"
    wrapped = (
        textwrap.fill(line, 80, initial_indent="  ", subsequent_indent="    ") for line in lines
    )
    return "\n".join([f"{source.name} ({kind})", *wrapped, ""]).replace("\xa0", " ")


def _largest_episodes(dataset: Dataset) -> str:
    def falling_sizes(classes: Sequence[int]) -> list[int]:
        return sorted((len(dataset.members[label]) for label in classes), reverse=True)

    # At worst, the held-out classes are the largest.
    train = falling_sizes(dataset.split.train)[dataset.split.holdout :]
    pairs = zip(train, falling_sizes(dataset.split.test), strict=False)
    shots = {way: min(sizes) - QUERY for way, sizes in enumerate(pairs, start=1)}
    ways = [way for way, shot in shots.items() if way > 1 and shot > 0]
    if not ways:
        return f"No episode can be formed with {QUERY} queries per class."
    shown = [way for way in ways if way in (2, 5, 10, ways[-1])]
    return (
        f"With {QUERY} queries per class, the largest way is {ways[-1]}, and the largest shot is "
        + ", ".join(f"{shots[way]:,} at {way}-way" for way in shown)
        + "."
    )
