"""What `speedups.py` times, with whichever fsbench is on the path, on the suite file s.toml.

Each function gives its CPU seconds, and an accuracy that both releases should share.
"""

import json
import sys
import time
import tomllib
from pathlib import Path

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

import fsbench

IS_RELEASE = not hasattr(fsbench, "fit")
WAYS, AVAILABILITY = (5, 10), ((50, 10), (30, 2), (10, 1))


def timed(method: str, **keys: object) -> tuple[float, float]:
    start = time.process_time()
    episodes = fsbench.evaluate(method, DATASET, **{"way": 5, "shot": 5} | keys)
    return time.process_time() - start, 100 * episodes.accuracy.mean()


def one_run(method: str) -> tuple[float, float]:
    return timed(method)


def training_episode(method: str, per_step: int = 8) -> tuple[float, None]:
    per_step, ends = 1 if IS_RELEASE else per_step, []
    params = {"steps": 40 if IS_RELEASE else 16, "episodes_per_step": per_step}
    with register_optimizer_step_post_hook(lambda *_: ends.append(time.process_time())):
        timed(method, way=4, query=10, episodes=1, params=params)
    return (ends[-1] - ends[0]) / (len(ends) - 1) / per_step, None


def training_episode_of_32(method: str) -> tuple[float, None]:
    return training_episode(method, 32)


def six_cells(method: str) -> tuple[float, float]:
    if IS_RELEASE:
        # What is cached on disk is paid for once.
        first, again = (timed(method, episodes=1, params={"steps": 0})[0] for _ in range(2))
        runs = [timed(method, way=way, availability=AVAILABILITY[0]) for way in WAYS]
        return first - again + len(AVAILABILITY) * sum(run[0] for run in runs), runs[0][1]

    from fsbench.runner.invocation import Invocation
    from fsbench.runner.scheduling import Options
    from fsbench.suite.suite import load_suite

    keys = {"methods": method, "ways": WAYS, "availability": AVAILABILITY, "seeds": 1}
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    Path("six.toml").write_text("\n".join([*lines, Path("s.toml").read_text()]))
    start = time.process_time()
    Invocation(load_suite("six.toml"), Path("db"), Options(devices="cpu", debug=True)).run()
    seconds = time.process_time() - start
    return seconds, 100 * fsbench.results("db", "FROM runs WHERE way = 5").test_accuracy.mean()


def five_shots(method: str) -> tuple[float, float]:
    shots = range(1, 6)
    if IS_RELEASE:
        runs = [timed(method, shot=shot) for shot in shots]
        return sum(run[0] for run in runs), runs[-1][1]
    start = time.process_time()
    fit = fsbench.fit(method, DATASET, way=5, shot=5)
    accuracies = [100 * fit.evaluate(shot=shot).accuracy.mean() for shot in shots]
    return time.process_time() - start, accuracies[-1]


if __name__ == "__main__":
    work, method = sys.argv[1:]
    DATASET = fsbench.load_dataset(
        tomllib.loads(Path("s.toml").read_text())["datasets"], suite="s.toml"
    )
    torch.optim.SGD([torch.zeros(1)])  # whose imports take seconds
    fsbench.evaluate("propagate", "synthetic-nodes", way=2, shot=1, episodes=1)
    print(json.dumps(globals()[work](method)))
