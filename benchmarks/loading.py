"""Time and memory to load generated CSV files of two sizes: python -m benchmarks.loading."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tabulate import tabulate

from fsbench.suite.sources import suite_sources

FEATURES, EDGES_PER_NODE = 16, 5


def write(folder: Path, nodes: int) -> None:
    rng = np.random.default_rng(0)
    ids = np.char.add("node-", rng.permutation(nodes).astype(str))
    table = pd.DataFrame(rng.random((nodes, FEATURES)).round(4)).add_prefix("x")
    table.assign(id=ids, label=rng.integers(40, size=nodes)).to_csv(
        folder / "nodes.csv", index=False
    )
    edges = pd.DataFrame(rng.choice(ids, (EDGES_PER_NODE * nodes, 2)), columns=["source", "target"])
    edges.to_csv(folder / "edges.csv", index=False)
    (folder / "suite.toml").write_text('[data.mine]\nformat = "csv"\ngenerated = true')


def load(folder: Path) -> tuple[float, float]:
    """CPU seconds, and megabytes added to the peak."""
    before = resource.getrusage(resource.RUSAGE_SELF)
    suite_sources(folder / "suite.toml")["mine"].load()
    after = resource.getrusage(resource.RUSAGE_SELF)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, (after.ru_maxrss - before.ru_maxrss) / 1024


if __name__ == "__main__":
    rows = []
    # A process for each step, so that one's peak does not hide the next's.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for nodes in (100_000, 1_000_000):
            with TemporaryDirectory() as temporary:
                folder = Path(temporary)
                pool.submit(write, folder, nodes).result()
                size = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
                rows.append((nodes, size, *pool.submit(load, folder).result()))
    print(tabulate(rows, ["nodes", "files, MB", "seconds", "memory, MB"], floatfmt=".1f"))
