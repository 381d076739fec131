"""Every public function with every argument, and every command with every flag."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path

import fsbench
from fsbench.cli import main

Path("s.toml").write_text("""
datasets = ["tiny"]
methods = ["propagate", "teg"]
ways = [2]
shots = [1]
query = 2
episodes = 3
params.teg.steps = 1
data.tiny = { format = "csv", path = ".", split = { train = 2, validation = 2, test = 2 } }
""")
nodes = [f"n{n},c{n % 6},{n % 6},{n % 5}" for n in range(36)]
Path("nodes.csv").write_text("\n".join(["id,label,x,y", *nodes]))
edges = [f"n{n},n{n + 6}" for n in range(30)]
Path("edges.csv").write_text("\n".join(["source,target", *edges]))

selection = {"datasets": ["tiny"], "methods": ["propagate"], "seeds": 2}
cells = fsbench.run("s.toml", **selection, jobs=1, devices="cpu", rerun=True, db="s.duckdb")
assert cells.seeds.tolist() == [2]
assert cells.equals(fsbench.table(suite="s", published=False, spread="seeds", db="s.duckdb"))
assert len(fsbench.table(1, published=True, db="s.duckdb")) == 56
assert len(fsbench.results("s.duckdb")) == 6
stored = fsbench.results(db="s.duckdb", query="FROM results WHERE seed = 1 ORDER BY episode")

dataset = fsbench.load_dataset("tiny", suite="s.toml")
assert len(dataset.inputs) == len(dataset.labels) == 36
assert dataset.class_name(dataset.split.test[0]) == "c2"

setting = {"way": 2, "shot": 1, "query": 2, "episodes": 3, "seed": 1}
drawn = fsbench.draw_episodes(dataset, **setting)
assert drawn.hash == stored.episodes_hash[0]
assert drawn.episodes.query.shape == drawn.answers.shape == (3, 4)
assert drawn.classes.shape == (3, 2)

more = {"availability": (100, 100), "holdout": 0, "params": {"hops": 2}, "device": "cpu"}
episodes = fsbench.evaluate("propagate", dataset, **setting, **more)
assert " ".join(episodes) == "episode correct total accuracy macro_f1 classes class_correct"
assert episodes.accuracy.tolist() == stored.accuracy.tolist()

with suppress(fsbench.UserError):
    fsbench.load_dataset("unknown")
    raise AssertionError

for command in [
    "run s.toml --dataset tiny --method teg --seeds 2 --set teg.gamma=[0.1,0.9] --jobs 1 "
    "--devices cpu --shard 1/1 --threads 1 --rerun --db s.duckdb",
    "run s.toml --dry-run --scheduler tcp://127.0.0.1:1",
    "report --suite s --format latex --spread ci95 --select validation --out s.tex --db s.duckdb",
    "report --table 3 --published",
    "report --figure gamma --suite s --out s.svg --db s.duckdb",
    "compare propagate 'teg (gamma=0.1)' --suite s --format csv --out s.csv --db s.duckdb",
    "sql 'FROM summary' --format json --db s.duckdb",
    "status --db s.duckdb",
    "list methods",
    "check propagate",
    "data describe s.toml",
    "data fetch synthetic-graphs",
    "data verify synthetic-graphs",
    "db export out --db s.duckdb",
    "db import out s.duckdb --db other.duckdb",
]:
    sys.argv = ["fsbench", *shlex.split(command)]
    try:
        main()
    except SystemExit as ending:
        code = ending.code
    assert not code, command
