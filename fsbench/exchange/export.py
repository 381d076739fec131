"""Writing a suite's data and episodes. Its README.md describes the files."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
from scipy import sparse

from fsbench.data.dataset import Dataset
from fsbench.data.graphs import Graph
from fsbench.errors import UserError
from fsbench.exchange.tasks import folder_name, plan_tasks
from fsbench.protocol.conditions import drawn_tests
from fsbench.protocol.episodes import LabelledEpisodes
from fsbench.protocol.problem import Problem
from fsbench.runner.loaded import datasets_of
from fsbench.store.connection import in_memory, sql_text
from fsbench.suite.runs import Run
from fsbench.suite.suite import Suite

NO_LABEL = -1
EPISODE_COLUMNS = {"episode": "int64", "role": "string", "example": "int64", "label": "int64"}


def export_episodes(suite: Suite, folder: Path) -> int:
    """Returns the number of tasks."""
    if folder.is_file() or any(folder.glob("*")):
        raise UserError(f"{folder} is in use. Name a new or empty folder.")
    _, tasks = plan_tasks(suite)
    try:
        for name, run in tasks.items():
            datasets = datasets_of((run,))
            for key, dataset in datasets.items():
                if not (own := folder / "data" / folder_name(key)).exists():
                    _write_dataset(dataset, own)
            _write_task(run, datasets, folder / "tasks" / name)
        shutil.copyfile(Path(__file__).with_name("README.md"), folder / "README.md")
        # The list comes last, so that an interrupted export is not taken for a whole one.
        _write(pd.DataFrame(map(_description, tasks, tasks.values())), folder / "tasks.parquet")
    except (OSError, duckdb.IOException) as error:
        raise UserError(f"{folder} cannot be written: {error}") from error
    return len(tasks)


def _description(name: str, run: Run) -> dict[str, Any]:
    assert run.setting
    test, tested = run.condition.applied_to(run.setting), (run.target or run).source
    return {
        "task": name,
        "dataset": folder_name(tested.name),
        "train_dataset": folder_name(run.source.name),
        "examples": f"{tested.task}s",
        "generated": tested.generated or run.source.generated,
        "seed": run.seed,
        **vars(test),
        "train_way": run.setting.way,
        "train_shot": run.setting.shot,
        "support_noise": run.condition.support_noise,
        "query_imbalance": run.condition.query_imbalance,
    }


def _write_dataset(dataset: Dataset, folder: Path) -> None:
    folder.mkdir(parents=True)
    inputs = dataset.inputs
    examples = pd.DataFrame({"example": np.arange(len(inputs)), "id": dataset.ids})
    if dataset.texts is not None:
        examples["text"] = list(dataset.texts)
    _write(examples, folder / "examples.parquet")
    features = inputs.features if isinstance(inputs, Graph) else inputs.attributes
    sparse.save_npz(folder / "adjacency.npz", inputs.adjacency)
    sparse.save_npz(folder / "features.npz", sparse.csr_array(features))
    if not isinstance(inputs, Graph):
        nodes = pd.DataFrame({"example": inputs.graph_of_node, "tag": inputs.tags})
        _write(nodes.reset_index(names="node"), folder / "nodes.parquet")


def _write_task(run: Run, datasets: Mapping[str, Dataset], folder: Path) -> None:
    assert run.setting
    folder.mkdir(parents=True)
    dataset = datasets[run.source.name]
    problem = Problem(dataset, run.setting, run.seed)
    # Inductive training counts its nodes anew, and the files count as the whole graph does.
    hidden = problem.split.test if run.setting.inductive else ()
    whole = np.flatnonzero(~np.isin(dataset.labels, hidden))
    labels = np.full(len(whole), NO_LABEL)
    for label, members in enumerate(problem.available):
        labels[members] = label
    train = pd.DataFrame({"example": whole[problem.pool], "label": labels[problem.pool]})
    _write(train, folder / "train.parquet")

    validation = _rows(filter(None, [problem.validation_episodes]))
    _write(validation.assign(example=whole[validation.example]), folder / "validation.parquet")
    tested = datasets[(run.target or run).source.name]
    test = _rows(drawn_tests(tested, run.setting, run.condition, run.seed))
    test.loc[test.role == "query", "label"] = NO_LABEL
    _write(test, folder / "test.parquet")


def _rows(batches: Iterable[LabelledEpisodes]) -> pd.DataFrame:
    """One for each example of each episode."""
    parts, first = [pd.DataFrame(columns=list(EPISODE_COLUMNS)).astype(EPISODE_COLUMNS)], 0
    for batch in batches:
        (count, way, shot), examples = batch.episodes.support.shape, batch.episodes.examples.numpy()
        supports = np.tile(np.arange(way).repeat(shot), (count, 1))
        roles = np.where(np.arange(examples.shape[1]) < way * shot, "support", "query")
        columns = {
            "episode": np.arange(first, first + count).repeat(examples.shape[1]),
            "role": np.tile(roles, count),
            "example": examples.ravel(),
            "label": np.hstack([supports, batch.answers.numpy()]).ravel(),
        }
        parts.append(pd.DataFrame(columns))
        first += count
    return pd.concat(parts, ignore_index=True).astype(EPISODE_COLUMNS)


def _write(table: pd.DataFrame, path: Path) -> None:
    with in_memory() as connection:
        connection.register("written", table)
        connection.execute(
            f"COPY written TO {sql_text(path.resolve())} (FORMAT parquet, COMPRESSION zstd)"
        )
