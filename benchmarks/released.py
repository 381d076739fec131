"""Whole commands beside the first release, which git supplies: python -m benchmarks.released."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

import fsbench
from benchmarks.command import chosen

RELEASE, REPEATS = "d8e6948", 3
REPOSITORY = Path(__file__).parents[1]
# Logging weighs most where steps are shortest, and storing where nothing is trained.
CASES = {
    "protonet": ("clothing-20", 8),
    "teg": ("clothing-20", 2),
    "pn": ("letter-high", 1),
    "graph-size": ("letter-high", 300),
}
NOTE = f"Wall seconds of `fsbench run --jobs 1`, 5-shot: the least of {REPEATS} alternating tries."


def run(code: Path, method: str) -> tuple[float, list[int]]:
    """The command's seconds, and each episode's correct queries."""
    dataset, seeds = CASES[method]
    with TemporaryDirectory() as folder:
        Path(folder, "s.toml").write_text(f"datasets = '{dataset}'\nmethods = '{method}'")
        arguments = "run", "s.toml", "--seeds", str(seeds), "--jobs", "1", "--db", "s.duckdb"
        environment, start = os.environ | {"PYTHONPATH": str(code)}, time.perf_counter()
        command = [sys.executable, "-m", "fsbench", *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        episodes = fsbench.results(Path(folder, "s.duckdb"), "FROM episodes ORDER BY ALL")
    return seconds, episodes.correct.tolist()


def compare(released: Path, method: str) -> dict[str, object]:
    tries = [[run(code, method) for code in (released, REPOSITORY)] for _ in range(REPEATS)]
    (then, expected), (now, found) = map(min, zip(*tries, strict=True))
    return {
        "runs": "{1} of {method} on {0}".format(*CASES[method], method=method),
        "released, s": then,
        "now, s": now,
        "now / released": now / then,
        "same episodes": found == expected,
    }


@contextmanager
def released_code() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


if __name__ == "__main__":
    methods, _ = chosen(CASES)
    with released_code() as released:
        rows = [compare(released, method) for method in methods]
    print(tabulate(rows, "keys", floatfmt=".3f"), NOTE, sep="\n\n")
