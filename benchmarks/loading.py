"""Time and memory to load generated CSV files of two sizes: python -m benchmarks.loading."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.timing import isolated, peak_megabytes, timed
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
    before = peak_megabytes()
    _, seconds = timed(suite_sources(folder / "suite.toml")["mine"].load)
    return seconds, peak_megabytes() - before


if __name__ == "__main__":
    rows = []
    for nodes in (100_000, 1_000_000):
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            write(folder, nodes)
            size = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
            (seconds, memory), _ = isolated(load, folder)
            rows.append((nodes, size, seconds, memory))
    print(tabulate(rows, ["nodes", "files, MB", "seconds", "memory, MB"], floatfmt=".1f"))
