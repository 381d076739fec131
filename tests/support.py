"""Small suites, and made-up results for the tests of storing and reporting."""

import json
import textwrap
from dataclasses import fields
from itertools import count
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np

import fsbench
from fsbench.data.catalogue import CATALOGUE
from fsbench.hashing import digest
from fsbench.store import spool
from fsbench.store.published import TITLES
from fsbench.store.records import Batch
from fsbench.suite.locate import shipped_suites

DATABASE = Path("results/fsbench.duckdb")
REPOSITORY = Path(__file__).parents[1]
RELEASE = REPOSITORY / "tests/released/d8e6948"
_clock, _asked = count(1), {}


def write_suite(name="small", extra="", **keys):
    keys = {
        "datasets": ["synthetic-nodes"],
        "methods": ["propagate"],
        "ways": [3],
        "shots": [2],
        "episodes": 5,
        "seeds": 2,
        **keys,
    }
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
    path = Path(f"{name}.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, extra]), encoding="utf-8")
    return path


def write_plugin(file="mine.py", name="mine", top="", members="", fit="", predict=""):
    """Prototypes of smoothed features, times `self.sign`: far above chance, or far below it."""
    source = f"""import torch
import fsbench
{_indented(top, 0)}

class Mine(fsbench.NodeMethod):
    name = "{name}"
{_indented(members, 4)}

    def fit(self, graph, training):
        self.x, self.sign = (fsbench.symmetric(graph.adjacency) @ graph.features).tocsr(), 1
{_indented(fit, 8)}

    def predict(self, episodes):
        ids = episodes.examples
        z = torch.from_numpy(self.x[ids.flatten().numpy()].toarray()).unflatten(0, ids.shape)
        scores = fsbench.prototype_scores(*episodes.separate(z))
{_indented(predict, 8)}
        return scores.mul_(self.sign)
"""
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(source, encoding="utf-8")
    return Path(file)


def _indented(lines, depth):
    return textwrap.indent(textwrap.dedent(lines).strip("\n"), " " * depth)


def write_own_data(features=lambda node: (node % 8, 1)):
    """Eight classes of eight nodes, in no order of id. Returns each id's label."""
    labels = {f"nöde {node}": f"class '{node % 8}'" for node in range(64)}
    lines = [";".join(map(str, [*pair, *features(n)])) for n, pair in enumerate(labels.items())]
    Path("nodes.csv").write_text("\n".join(["id;label;x;y", *reversed(lines)]), "utf-8")
    Path("edges.csv").write_text("source;target\nnöde 0;nöde 8", "utf-8")
    return labels


def rows(query, database=DATABASE):
    return list(fsbench.results(database, query).itertuples(index=False, name=None))


def contents(database=DATABASE, tables=("runs", "episodes", "suite_runs", "suite_cells", "suites")):
    return {
        name: fsbench.results(database, f"FROM {name} ORDER BY ALL").to_json(
            date_format="iso", date_unit="us"
        )
        for name in tables
    }


def made_up(suite, label, accuracies, *, dataset="dblp", database=DATABASE, **columns):
    """Store one cell. `accuracies` has, for each seed, a number or one per episode."""
    time = f"2030-01-01T00:00:00.{next(_clock):06}"
    shared = {
        **{"way": 5, "shot": 5, "query": 5, "class_percent": 100, "label_percent": 100},
        **{"split": 0, "holdout": 0, "control": False, "transductive": False, "uses_labels": True},
        **{"method": label, "entry": label, "params": {}, "changed_params": {}, "swept": {}},
        **{"dataset": dataset, "dataset_fingerprint": "f", "generated": False},
        **columns,
    }
    link = {"suite": suite, "label": label, "group_id": digest(label, shared)}
    source = CATALOGUE[dataset]
    sizes = "graphs", "nodes", "edges", "features", "train_classes", "validation_classes"
    about = {"title": source.title, "task": source.task, "test_classes": 5, "loaded_at": time}
    place = [*TITLES, shared["entry"]].index(shared["entry"])
    cell = {"title": TITLES.get(label, label), "entry_position": place, "sweep_position": 0}
    cell |= {"dataset_position": list(CATALOGUE).index(dataset), "entry_listed": False}
    asked = {"invoked_at": "2030-01-01", "dataset_listed": False}
    batch = {
        "suites": [{"suite": suite, "description": "", "methods": [], "datasets": [], **asked}],
        "datasets": [dict.fromkeys(sizes, 1) | about | shared],
        "suite_cells": [cell | link | shared | asked],
        **{table: [] for table in ("suite_runs", "runs", "episodes")},
    }
    for seed, values in enumerate(accuracies):
        values = np.atleast_1d(values)
        run = {"run_id": digest(link["group_id"], seed), "seed": seed, **link}
        batch["suite_runs"].append(run)
        batch["runs"].append(
            {
                **{"status": "done", "measures": [], "method_version": "1", "protocol_version": 1},
                **{"finished_at": time, "train_seconds": 2, "test_seconds": 1},
                **{"available_classes": 7, "available_labels": 70, "episodes_hash": f"h{seed}"},
                "test_episodes": len(values),
                "test_accuracy": float(values.mean()),
                "test_accuracy_std": float(values.std(ddof=1)) if len(values) > 1 else None,
                **run,
                **shared,
            }
        )
        if isinstance(by_seed := shared.get("validation_accuracy"), list):
            batch["runs"][-1]["validation_accuracy"] = by_seed[seed]
        fixed = {"total": 100, "macro_f1": 0, "classes": ["a"], "class_correct": [1]}
        batch["episodes"] += [
            {**run, "episode": index, "accuracy": value, "correct": round(100 * value), **fixed}
            for index, value in enumerate(values.tolist())
        ]
    origin = {"name": suite, "place": "here", "shipped": suite in shipped_suites()}
    batch["suite_origins"] = [{"suite": suite, "imported": False, "sequence": 0, **origin}]
    # An invocation asks for all the cells of its entry and dataset, so the earlier ones come again.
    earlier = _asked.setdefault((database.resolve(), suite, shared["entry"], dataset), {})
    for table in ("suite_cells", "suite_runs"):
        earlier.setdefault(table, {})[label, link["group_id"]] = batch[table]
        batch[table] = [row for rows in earlier[table].values() for row in rows]
    spool.put(database, Batch(**{table: _records(table, batch[table]) for table in batch}))


def _records(table, rows):
    """Columns that the table lacks are dropped, and those that a row lacks are NULL."""
    [record] = get_args(get_type_hints(Batch)[table])
    return [record(**{field.name: row.get(field.name) for field in fields(record)}) for row in rows]
