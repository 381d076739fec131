"""The ids of stored runs, worked out from their columns."""

import json
from collections.abc import Sequence
from typing import Any

from duckdb import DuckDBPyConnection

from fsbench.protocol.identity import Identity
from fsbench.protocol.setting import Setting

IDENTITY_COLUMNS = """
    protocol_version, method, method_version, changed_params, dataset, dataset_fingerprint, seed,
    uses_labels, way, shot, query, test_episodes, class_percent, label_percent, holdout, split
"""


def stored_identity(columns: Sequence[Any]) -> Identity:
    """From a run's IDENTITY_COLUMNS."""
    protocol, method, version, changed, dataset, fingerprint, seed, labels, *keys = columns
    setting = None if keys[0] is None else Setting(*keys)
    changed = json.loads(changed)
    return Identity(protocol, method, version, changed, dataset, fingerprint, setting, seed, labels)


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
