"""Work that should be faster than in the first release: python -m benchmarks.speedups [CASE...].

Each side runs `benchmarks/work.py` in a process of its own, on the same files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from benchmarks.command import chosen
from benchmarks.released import REPOSITORY, released_code
from fsbench.data.catalogue import CATALOGUE
from fsbench.runner.worker import worker_environment

NOTE = """\
CPU seconds on one core. The release repeats the same training for each availability, so
it is timed at one availability per way, and scaled up to three. as-maml is per training episode:
the release takes one episode a step, and we take 8 or 32."""


class Case(NamedTuple):
    work: str  # a function in work.py
    method: str
    dataset: str
    must: float
    goal: float
    tries: int = 1  # of which the least counts


CASES = {
    # The targets against plain code, over the release's ratios to it.
    "teg": Case("one_run", "teg", "clothing-20", 200 / 151, 300 / 151, tries=2),
    "gpn": Case("one_run", "gpn", "clothing-20", 150 / 129, 200 / 129, tries=2),
    "tent": Case("one_run", "tent", "clothing-20", 40 / 25, 100 / 25, tries=2),
    "tent-large": Case("one_run", "tent", "wordnet", 2, 5),
    "as-maml": Case("training_episode", "as-maml", "letter-high", 4, 10, tries=3),
    "as-maml-32": Case("training_episode_of_32", "as-maml", "letter-high", 4, 10, tries=2),
    "sugrl": Case("six_cells", "sugrl", "stacks", 2.5, 5),
    "naq": Case("six_cells", "naq", "stacks", 2.5, 5),
    "conditions": Case("five_shots", "teg", "clothing-20", 3, 4.5),
}


def write_suite(name: str, folder: Path) -> None:
    """The release lacks our own node datasets, so both sides read them from a file."""
    dataset, text = CATALOGUE[name].load(), f"datasets = '{name}'"
    if name in ("stacks", "wordnet"):
        matrices = {"adj": dataset.inputs.adjacency, "attr": dataset.inputs.features}
        parts = "data", "indices", "indptr", "shape"
        arrays = {
            f"{key}_{part}": getattr(m, part) for key, m in matrices.items() for part in parts
        }
        np.savez(folder / "data.npz", labels=dataset.labels, **arrays)
        roles = (
            f"{role} = {[*getattr(dataset.split, role)]}"
            for role in ("train", "validation", "test")
        )
        text = "datasets = 'data'\n[data.data]\nformat = 'npz'\npath = 'data.npz'\n"
        text += f"split = {{ {', '.join(roles)} }}"
    (folder / "s.toml").write_text(text)


def measured(code: Path, case: Case) -> tuple[float, float | None]:
    with TemporaryDirectory() as folder:
        write_suite(case.dataset, Path(folder))
        environment = {"PYTHONPATH": str(code), "FSBENCH_CACHE": folder} | worker_environment(1)
        command = [sys.executable, "-P", Path(__file__).with_name("work.py"), *case[:2]]
        return json.loads(
            subprocess.check_output(command, cwd=folder, env=os.environ | environment)
        )


def compare(released: Path, case: Case) -> dict[str, object]:
    tries = [[measured(code, case) for code in (released, REPOSITORY)] for _ in range(case.tries)]
    (then, accuracy_then), (now, accuracy) = map(min, zip(*tries, strict=True))
    return {
        "work": f"{case.work.replace('_', ' ')} of {case.method} on {case.dataset}",
        "released, s": then,
        "now, s": now,
        "ratio": then / now,
        "must": case.must,
        "goal": case.goal,
        "accuracy then": accuracy_then,
        "and now": accuracy,
    }


if __name__ == "__main__":
    names, _ = chosen(CASES)
    with released_code() as released:
        rows = [compare(released, CASES[name]) for name in names]
    print(tabulate(rows, "keys", floatfmt=".4g"), NOTE, sep="\n\n")
