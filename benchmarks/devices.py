"""A GPU beside the CPU: python -m benchmarks.devices [METHOD...]. It needs no dataset on disk."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from tabulate import tabulate

import fsbench
from benchmarks.command import chosen
from fsbench.methods.registry import built_in_methods
from fsbench.runner.devices import assign_workers, parse_devices

CUT, EPISODES = 20, 10
SHARED_METHOD, RUNS_PER_WORKER = "teg", 3
NOTE = f"""\
Generated data, 4-way 5-shot, with a {CUT}th of each method's steps and {EPISODES} test episodes.
Seconds are a second run's, in one worker. Runs per minute are of {SHARED_METHOD} at a fifth of its
steps, {RUNS_PER_WORKER} for each worker, without the workers' start."""


def finished(methods: list[str], cut: int, seeds: int, device: str, jobs: int) -> pd.DataFrame:
    lines = ["datasets = ['synthetic-nodes', 'synthetic-graphs']", f"methods = {methods}"]
    lines += ["ways = [4]", f"episodes = {EPISODES}", f"seeds = {seeds}"]
    for name in methods:
        defaults = built_in_methods()[name].Params().model_dump()
        shortened = {"steps", "fine_tune_steps"} & defaults.keys()
        lines += [f"params.{name}.{key} = {defaults[key] // cut}" for key in shortened]
    with TemporaryDirectory() as folder:
        Path(folder, "s.toml").write_text("\n".join(lines))
        options = "--devices", device, "--jobs", str(jobs), "--db", "s.duckdb"
        command = [sys.executable, "-m", "fsbench", "run", "s.toml", *options]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
        return fsbench.results(Path(folder, "s.duckdb"), "FROM runs")


def by_method(methods: list[str], device: str) -> pd.DataFrame:
    """A method that failed has no figures, and the command has said why."""
    runs = finished(methods, CUT, 2, device, jobs=1).sort_values("started_at").groupby("method")
    seconds = runs.train_seconds.last() + runs.test_seconds.last()
    return pd.DataFrame({"accuracy": 100 * runs.test_accuracy.mean(), "seconds": seconds})


def runs_per_minute(device: str, jobs: int) -> float:
    runs = finished([SHARED_METHOD], 5, RUNS_PER_WORKER * jobs, device, jobs)
    done = runs[runs.status == "done"]
    return 60 * jobs / (done.train_seconds + done.test_seconds).median()


if __name__ == "__main__":
    methods, _ = chosen(built_in_methods())
    devices = list(dict.fromkeys(["cpu", parse_devices("auto")[0]]))
    if devices == ["cpu"]:
        print("No GPU is usable here, so only the CPU is measured.\n")
    sides = [by_method(methods, device).add_prefix(f"{device} ") for device in devices]
    print(tabulate(pd.concat(sides, axis=1), "keys", floatfmt=".2f"), end="\n\n", flush=True)

    rows = []
    for device in devices:
        default = len(assign_workers([device], None, threads=1))
        counts = {default} if device == "cpu" else {1, *(max(default // n, 1) for n in (4, 2, 1))}
        rows += [(device, jobs, runs_per_minute(device, jobs)) for jobs in sorted(counts)]
    print(
        tabulate(rows, ["device", "workers", "runs per minute"], floatfmt=".1f"), NOTE, sep="\n\n"
    )
