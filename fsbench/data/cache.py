"""A disk cache for arrays that depend on a dataset's inputs alone."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from fsbench.data.folders import cache_folder
from fsbench.data.graphs import Graph, GraphSet
from fsbench.files import written_whole


def cached(
    inputs: Graph | GraphSet, name: str, compute: Callable[[], list[np.ndarray]]
) -> list[np.ndarray]:
    """The result of `compute`. `name` must change whenever that result does."""
    path = cache_folder() / inputs.fingerprint / f"{name}.npz"
    # A damaged archive fails in many ways, its checksums among them, and each means: rebuild.
    with suppress(Exception), path.open("rb") as file, np.load(file) as archive:
        return [archive[f"arr_{index}"] for index in range(archive["count"])]
    arrays = compute()
    # A cache that cannot be written costs only time.
    with suppress(OSError), written_whole(path) as draft:
        np.savez(draft, *arrays, count=len(arrays))
    return arrays
