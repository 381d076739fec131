"""What scheduling, storing and reporting cost, through the command line and in wall time.

python -m benchmarks.harness. It needs two idle cores. All data and results here are generated.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from fsbench.store.database import writing

CHEAP = """
datasets = ["synthetic-graphs"]
methods = ["graph-size"]
shots = [5]
episodes = {episodes}
"""
EQUAL = """
datasets = ["synthetic-nodes"]
methods = ["teg"]
ways = [5]
shots = [5]
seeds = 16
"""


def seconds(folder: Path, *arguments: object) -> float:
    command = [sys.executable, "-m", "fsbench", *map(str, arguments), "--db", "bench.duckdb"]
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def two_workers(folder: Path) -> list[tuple[str, str]]:
    (folder / "equal.toml").write_text(EQUAL)
    one, two = (seconds(folder, "run", "equal.toml", "--rerun", "--jobs", jobs) for jobs in (1, 2))
    return [("16 equal runs, one worker over two", f"{one:.0f} s / {two:.0f} s = {one / two:.2f}")]


def cost_per_run(folder: Path) -> list[tuple[str, str]]:
    """The difference of two sizes leaves start-up out. It still holds the cheap method's work."""
    (folder / "cheap.toml").write_text(CHEAP.format(episodes=200))
    few, many = (
        seconds(folder, "run", "cheap.toml", "--rerun", "--jobs", 1, "--seeds", count)
        for count in (10, 210)
    )
    return [("One more run of 200 episodes, all told", f"{(many - few) / 200 * 1000:.0f} ms")]


def large_database(folder: Path) -> list[tuple[str, str]]:
    """One real run of 1,000 episodes is copied to the ids of 9,999 more."""
    (folder / "large.toml").write_text(CHEAP.format(episodes=1000))
    seconds(folder, "run", "large.toml", "--seeds", 10_000, "--shard", "1/10000")
    with writing(folder / "bench.duckdb") as connection:
        connection.execute("""
            CREATE TEMP TABLE ids AS SELECT run_id AS id, row_number() OVER () AS number
            FROM suite_runs ANTI JOIN runs USING (run_id);
            INSERT INTO episodes SELECT episodes.* REPLACE (id AS run_id) FROM ids, episodes;
            INSERT INTO runs SELECT runs.* REPLACE (id AS run_id, number AS seed) FROM ids, runs""")
        [(episodes,)] = connection.execute("SELECT count(*) FROM episodes").fetchall()
    report = seconds(folder, "report", "--suite", "large")
    resume = seconds(folder, "run", "large.toml", "--seeds", 10_000)
    return [
        (f"A report over {episodes:,} episodes", f"{report:.2f} s"),
        ("Resuming a finished suite of 10,000 runs", f"{resume:.1f} s"),
    ]


if __name__ == "__main__":
    for benchmark in (large_database, cost_per_run, two_workers):
        with TemporaryDirectory() as temporary:
            print(tabulate(benchmark(Path(temporary)), tablefmt="plain"), flush=True)
