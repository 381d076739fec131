"""A disk cache for arrays that depend on a dataset's files or inputs alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from fsbench.data.folders import cache_folder
from fsbench.data.graphs import Graph, GraphSet
from fsbench.files import written_whole

_owner: str | None = None


def cached(
    inputs: Graph | GraphSet | str, name: str, compute: Callable[[], list[np.ndarray]]
) -> list[np.ndarray]:
    """The result of `compute`. `name` must change whenever that result does.

    `inputs` is what it is computed from, or a hash of that.
    """
    file = f"{inputs if isinstance(inputs, str) else inputs.fingerprint}/{name}.npz"
    shared = cache_folder() / "built-in" / file
    own = cache_folder() / "plug-ins" / _owner / file if _owner else shared
    for path in (shared, own):
        # A damaged archive fails in many ways, its checksums among them, and each means: rebuild.
        with suppress(Exception), path.open("rb") as stored, np.load(stored) as archive:
            return [archive[f"arr_{index}"] for index in range(archive["count"])]
    arrays = compute()
    # A cache that cannot be written costs only time.
    with suppress(OSError), written_whole(own) as draft:
        np.savez(draft, *arrays, count=len(arrays))
    return arrays


@contextmanager
def kept_apart(owner: str | None) -> Iterator[None]:
    """A plug-in may have patched what it computes with, so no one else reads what it caches."""
    global _owner
    outer, _owner = _owner, owner
    try:
        yield
    finally:
        _owner = outer
