"""Taking in what suites asked for, from the temporary tables `new_<table>`.

The runs that a suite's table no longer shows stay in `runs`.
"""

from duckdb import DuckDBPyConnection

from fsbench.store.origins import Origin, database_folder, read_origins, told_apart

CELLS_OF_A_ROW = "entry, dataset, list((label, group_id)).list_sort() AS cells"
# Where the cells of the suites $new and $stored cannot stand in one table.
CLASHING = f"""
    WITH old AS (FROM suite_cells WHERE suite = $stored),
    new AS (FROM new_suite_cells WHERE suite = $new),
    old_rows AS (SELECT {CELLS_OF_A_ROW} FROM old GROUP BY ALL),
    new_rows AS (SELECT {CELLS_OF_A_ROW} FROM new GROUP BY ALL)
    SELECT entry, dataset FROM old_rows JOIN new_rows USING (entry, dataset)
    WHERE old_rows.cells != new_rows.cells
    UNION SELECT DISTINCT new.entry, dataset
    FROM new JOIN (SELECT DISTINCT dataset, dataset_fingerprint FROM old) AS old USING (dataset)
    WHERE old.dataset_fingerprint != new.dataset_fingerprint
"""
SAME_LISTS = """
    FROM suites AS old JOIN new_suites AS new USING (description, methods, datasets)
    WHERE old.suite = $stored AND new.suite = $new
"""
# An invocation decides the cells of its entries and datasets, and one version of each dataset.
DISPLACE = """
    DELETE FROM suite_cells AS cell USING new_suites
    WHERE cell.suite = $stored AND (
        (entry, dataset) IN (SELECT (entry, dataset) FROM new_suite_cells)
        OR dataset IN (SELECT dataset FROM new_suite_cells)
            AND dataset_fingerprint NOT IN (
                SELECT dataset_fingerprint FROM new_suite_cells WHERE dataset = cell.dataset
            )
        OR test_dataset IN (SELECT test_dataset FROM new_suite_cells)
            AND test_fingerprint NOT IN (
                SELECT test_fingerprint FROM new_suite_cells WHERE test_dataset = cell.test_dataset
            )
        OR (entry_listed AND NOT list_contains(new_suites.methods, entry))
        OR (dataset_listed AND NOT list_contains(new_suites.datasets, dataset))
    )
"""
ADD_SUITE = (
    "INSERT INTO suites SELECT * REPLACE ($stored AS suite) FROM new_suites WHERE suite = $new"
)
ADD_CELLS = f"""
    INSERT INTO suite_cells
    SELECT * REPLACE ($stored AS suite, coalesce($sequence, sequence) AS sequence)
    FROM new_suite_cells
    ANTI JOIN (FROM suite_cells WHERE suite = $stored) USING (entry, dataset)
    ANTI JOIN ({CLASHING}) USING (entry, dataset)
    WHERE suite = $new
"""
ADD_RUNS = """
    INSERT INTO suite_runs
    SELECT * REPLACE ($stored AS suite) FROM new_suite_runs WHERE suite = $new
    EXCEPT FROM suite_runs WHERE suite = $stored
"""
DROP_RUNS_WITHOUT_CELL = """
    DELETE FROM suite_runs
    WHERE suite = $1 AND (label, group_id) NOT IN (
        SELECT (label, group_id) FROM suite_cells WHERE suite = $1
    )
"""
ADD_DATASETS = """
    DELETE FROM datasets WHERE NOT getvariable('importing') AND (dataset, dataset_fingerprint) IN (
        SELECT (dataset, dataset_fingerprint) FROM new_datasets
    );
    INSERT INTO datasets FROM new_datasets ANTI JOIN datasets USING (dataset, dataset_fingerprint)
"""


def merge_invocation(connection: DuckDBPyConnection) -> str:
    """It is the latest, whatever its clock said. Returns the suite that it is stored as."""
    [new], stored = read_origins(connection, "new_suite_origins"), read_origins(connection)
    old = _same_suite(connection, new, stored)
    others = [origin for origin in stored if origin is not old]
    origin = told_apart(new._replace(suite=old.suite) if old else new, others)
    origin = origin._replace(sequence=1 + max((one.sequence for one in stored), default=0))

    connection.execute(ADD_DATASETS)
    connection.execute(DISPLACE, {"stored": origin.suite})
    for table in ("suites", "suite_origins"):
        connection.execute(f"DELETE FROM {table} WHERE suite = ?", [origin.suite])
    _add_suite(connection, new, origin)
    _add_cells(connection, new, origin, origin.sequence)
    return origin.suite


def merge_imported_suites(connection: DuckDBPyConnection, place: str) -> list[Origin]:
    """An import displaces no cell. Returns the suites that have to stand beside a namesake."""
    connection.execute(ADD_DATASETS)
    beside, joined = [], set()
    for new in read_origins(connection, "new_suite_origins"):
        stored = read_origins(connection)
        namesakes = [old for old in stored if old.name == new.name and old.suite not in joined]
        namesakes.sort(key=lambda old: (not old.shipped, old.suite != new.suite))
        shipped = next((old for old in namesakes if old.shipped and new.shipped), None)
        twin = next((old for old in namesakes if _agree(connection, new, old)), None)
        # They count as earlier than the cells that are there.
        for old in filter(None, {shipped, twin}):
            _add_cells(connection, new, old, _earliest(connection) - 1)
        if twin is None:
            is_first = new.shipped and shipped is None
            foreign = new._replace(file=None, shipped=is_first, imported=True)
            twin = told_apart(foreign if is_first else foreign._replace(place=place), stored)
            _add_suite(connection, new, twin)
            _add_cells(connection, new, twin, None)
            beside += [twin] if namesakes else []
        joined.add(twin.suite)
    return beside


def _same_suite(connection: DuckDBPyConnection, new: Origin, stored: list[Origin]) -> Origin | None:
    """The one from the same file, or else one that the file can only have been before."""
    namesakes = [old for old in stored if old.name == new.name and old.shipped == new.shipped]
    for old in namesakes:
        if old.shipped or (old.file == new.file and not old.imported):
            return old
    folder = database_folder(connection)
    for old in namesakes:
        # An earlier release knew a suite by its name alone.
        is_from_earlier = old.file is None and not old.imported
        if is_from_earlier or (old.is_homeless(folder) and _agree(connection, new, old)):
            return old
    return None


def _agree(connection: DuckDBPyConnection, new: Origin, old: Origin) -> bool:
    both = {"stored": old.suite, "new": new.suite}
    is_alike = (new.shipped and old.shipped) or connection.execute(SAME_LISTS, both).fetchall()
    return bool(is_alike) and not connection.execute(CLASHING, both).fetchall()


def _earliest(connection: DuckDBPyConnection) -> int:
    [(earliest,)] = connection.execute("SELECT min(sequence) FROM suite_cells").fetchall()
    return int(earliest or 0)


def _add_suite(connection: DuckDBPyConnection, new: Origin, origin: Origin) -> None:
    connection.execute(ADD_SUITE, {"stored": origin.suite, "new": new.suite})
    connection.execute("INSERT INTO suite_origins VALUES (?, ?, ?, ?, ?, ?, ?)", origin)


def _add_cells(
    connection: DuckDBPyConnection, new: Origin, origin: Origin, sequence: int | None
) -> None:
    both = {"stored": origin.suite, "new": new.suite}
    connection.execute(ADD_CELLS, both | {"sequence": sequence})
    connection.execute(ADD_RUNS, both)
    connection.execute(DROP_RUNS_WITHOUT_CELL, [origin.suite])
