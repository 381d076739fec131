"""Reading a file of predictions, and matching its rows to the queries of a task."""

from pathlib import Path

import numpy as np
import pandas as pd

from fsbench.data.readers.common import reading
from fsbench.data.readers.sheet import Sheet
from fsbench.data.readers.tables import read_table, role_places
from fsbench.errors import UserError
from fsbench.hashing import digest
from fsbench.store.connection import in_memory, parquet_source

HEADINGS = {
    "task": ("task",),
    "episode": ("episode",),
    "example": ("example",),
    "predicted": ("predicted", "prediction"),
}
NUMBERS = ["episode", "example", "predicted"]
SAME_CHOICE = "Give `episodes score` the suite, --dataset and --seeds that `episodes export` had."


class Predictions:
    def __init__(self, path: Path, encoding: str) -> None:
        with reading(path, "a table of predictions"):
            is_parquet = path.suffix.casefold() in (".parquet", ".pq")
            sheet = _read_parquet(path) if is_parquet else read_table(path, HEADINGS, encoding)
            if not sheet.roles:
                raise UserError(f"{path} needs columns headed {', '.join(HEADINGS)}.")
            numbers = sheet.numbers(columns := [sheet.roles[role] for role in NUMBERS])
            for column, values in zip(columns, numbers.T, strict=True):
                sheet.refuse((values % 1 != 0) | (abs(values) > 2**53), column, "is not whole")
        rows = pd.DataFrame(numbers.astype(np.int64), sheet.cells.index, NUMBERS)
        self._name, self._rows = sheet.name, rows.assign(task=sheet.text(sheet.roles["task"]))
        self._by_task = dict(iter(self._rows.groupby("task")))

    @property
    def hash(self) -> str:
        """The same in any format and order."""
        rows = self._rows.sort_values(["task", *NUMBERS])
        return digest(sorted(self._by_task), rows[NUMBERS].to_numpy())

    def check_tasks(self, tasks: list[str]) -> None:
        foreign = self._rows[~self._rows.task.isin(tasks)]
        self._refuse(foreign, f"'{{task}}' names other episodes than this suite's. {SAME_CHOICE}")
        if missing := [task for task in tasks if task not in self._by_task]:
            raise UserError(
                f"{self._name} has no predictions for {len(missing):,} of the {len(tasks):,} "
                f"tasks. The first is {missing[0]}. {SAME_CHOICE}"
            )

    def of(self, task: str, queries: np.ndarray, way: int) -> np.ndarray:
        """The predicted classes, laid out as `queries` is: [episodes, queries]."""
        rows, keys = self._by_task[task], ["episode", "example"]
        episodes = np.arange(len(queries)).repeat(queries.shape[1])
        asked = pd.MultiIndex.from_arrays([episodes, queries.ravel()])
        given = pd.MultiIndex.from_frame(rows[keys])
        query = "example {example} of episode {episode} of {task}"
        self._refuse(rows[~given.isin(asked)], f"{query} is not a query.")
        self._refuse(rows[given.duplicated()], f"{query} is predicted in an earlier row too.")
        self._refuse(
            rows[~rows.predicted.between(0, way - 1)],
            f"{{predicted}} is not a class of the episode. They run from 0 to {way - 1}.",
        )
        if len(missing := asked[~asked.isin(given)]):
            episode, example = missing[0]
            raise UserError(
                f"{self._name} has no prediction for {len(missing):,} of the {len(asked):,} "
                f"queries of {task}. The first is example {example} of episode {episode}."
            )
        return np.asarray(rows.predicted)[given.get_indexer(asked)].reshape(queries.shape)

    def _refuse(self, wrong: pd.DataFrame, fault: str) -> None:
        if len(wrong):
            raise UserError(f"{self._name}, row {wrong.index[0]}: {fault.format(**wrong.iloc[0])}")


def _read_parquet(path: Path) -> Sheet:
    with in_memory() as connection:
        cells = connection.execute(f"FROM {parquet_source(path)}").df()
    places = role_places(list(cells), HEADINGS) or {}
    roles = {role: cells.columns[place] for role, place in places.items()}
    return Sheet(str(path), cells.set_axis(cells.index + 1), roles=roles)
