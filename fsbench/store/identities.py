"""The ids of stored runs, worked out from their columns."""

import json
from collections.abc import Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.protocol.identity import Identity
from fsbench.protocol.setting import AS_IN_TRAINING, Condition, Setting

IDENTITY_COLUMNS = """
    protocol_version, method, method_version, changed_params, train_dataset, train_fingerprint,
    seed, uses_labels,
    (train_way, train_shot, query, test_episodes, class_percent, label_percent, holdout, split,
        inductive),
    (way, shot, support_noise, query_imbalance, dataset, dataset_fingerprint)
"""


def stored_identity(columns: Sequence[Any]) -> Identity:
    """From a run's IDENTITY_COLUMNS."""
    protocol, method, version, changed, dataset, fingerprint, seed, labels, keys, test = columns
    setting = None if keys[0] is None else Setting(*keys)
    condition = Condition(*test).departing_from(setting, dataset) if setting else AS_IN_TRAINING
    trained = protocol, method, version, json.loads(changed), dataset, fingerprint, setting, seed
    return Identity(*trained, labels, condition)


def fill_conditions(connection: DuckDBPyConnection, prefix: str = "") -> None:
    """Runs from before there were test conditions were tested as they were trained."""
    connection.execute(
        f"""UPDATE {prefix}runs SET
            train_way = way, train_shot = shot,
            train_dataset = dataset, train_fingerprint = dataset_fingerprint
        WHERE train_dataset ISNULL;
        UPDATE {prefix}episodes SET class_total = repeat([total // len(classes)], len(classes))
        WHERE class_total ISNULL"""
    )


def fill_fit_ids(connection: DuckDBPyConnection, table: str = "runs") -> None:
    """For runs that were stored before there was such a column."""
    query = f"SELECT run_id, {IDENTITY_COLUMNS} FROM {table} WHERE fit_id IS NULL AND way NOTNULL"
    rows = connection.execute(query).fetchall()
    if fit_ids := {run_id: stored_identity(columns).fit_id for run_id, *columns in rows}:
        connection.execute(
            f"""UPDATE {table} SET fit_id = found.fit_id
            FROM (SELECT unnest(?) AS run_id, unnest(?) AS fit_id) AS found
            WHERE {table}.run_id = found.run_id""",
            [list(fit_ids), list(fit_ids.values())],
        )
