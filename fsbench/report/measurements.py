"""A suite's measurements, as one mean per run and setting."""

import json
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection


class Measured(NamedTuple):
    title: str
    dataset: str
    dataset_title: str
    way: int | None
    shot: int | None
    params: dict[str, Any]
    setting: dict[str, Any]
    values: list[float]  # one per run


def read_measurements(connection: DuckDBPyConnection, suite: str, name: str) -> list[Measured]:
    rows = connection.execute(
        """
        WITH per_run AS (
            SELECT run_id, setting, avg(value) AS value
            FROM measurements WHERE name = $2 GROUP BY ALL
        )
        SELECT
            cell.title, cell.dataset,
            datasets.title || if(datasets.generated, ' (generated)', '') AS dataset_title,
            cell.way, cell.shot, any_value(params), setting, list(value ORDER BY cell.split, seed)
        FROM suite_cells AS cell
        JOIN datasets USING (dataset, dataset_fingerprint)
        JOIN suite_runs USING (suite, label, group_id)
        JOIN runs USING (run_id)
        JOIN per_run USING (run_id)
        WHERE suite = $1
        GROUP BY 1, 2, 3, 4, 5, label, cell.class_percent, cell.label_percent, setting
        ORDER BY min(dataset_position), cell.dataset, min((entry_position, sweep_position))
        """,
        [suite, name],
    ).fetchall()
    return [
        Measured(
            title,
            dataset,
            dataset_title,
            way,
            shot,
            json.loads(params),
            json.loads(setting),
            values,
        )
        for title, dataset, dataset_title, way, shot, params, setting, values in rows
    ]
