"""How far each suite and the tuning have come, and why runs and trials failed."""

import textwrap
from collections.abc import Iterator

from duckdb import DuckDBPyConnection
from tabulate import tabulate

from fsbench.report.layout import counted
from fsbench.report.suites import suite_name

COUNTS = """
    SELECT
        suite,
        count(*) FILTER (status = 'done'),
        count(*) FILTER (status = 'skipped'),
        count(*) FILTER (status = 'failed'),
        count(*) FILTER (status IS NULL)
    FROM (SELECT DISTINCT suite, run_id FROM suite_runs) LEFT JOIN runs USING (run_id)
    GROUP BY suite ORDER BY suite
"""
# Runs with one cause are told once, with the traceback of one of them.
CAUSES = """
    WITH endings AS (
        SELECT run_id, dataset, status, error FROM runs WHERE status != 'done'
        UNION ALL
        SELECT run_id, dataset, 'failed when repeated, with the earlier result kept', again.error
        FROM failed_repeats AS again JOIN runs USING (run_id)
    )
    SELECT
        status, suite, count(DISTINCT run_id), list(DISTINCT label ORDER BY label), dataset,
        min(run_id), arg_min(error, run_id)
    FROM suite_runs JOIN endings USING (run_id)
    GROUP BY status, suite, dataset, split_part(error, chr(10), 1)
    ORDER BY status DESC, suite, dataset, 4
"""
ASKED_TRIALS = "(SELECT DISTINCT unnest(trial_ids) AS trial_id FROM studies)"
TRIAL_COUNTS = f"""
    SELECT coalesce(status, 'to do'), count(*) FROM {ASKED_TRIALS} LEFT JOIN trials USING (trial_id)
    GROUP BY ALL ORDER BY ALL
"""
TRIAL_CAUSES = f"""
    SELECT status, count(*), entry, dataset, arg_min(error, trial)
    FROM {ASKED_TRIALS} JOIN trials USING (trial_id) WHERE status IN ('failed', 'skipped')
    GROUP BY status, entry, dataset, split_part(error, chr(10), 1) ORDER BY ALL
"""


def status_text(connection: DuckDBPyConnection) -> str:
    parts = [*_of_suites(connection), *_of_tuning(connection)]
    return "\n\n".join(parts) or "No suite has been run yet. To start: fsbench run quickstart"


def _of_tuning(connection: DuckDBPyConnection) -> Iterator[str]:
    if counts := connection.execute(TRIAL_COUNTS).fetchall():
        yield f"Trials: {', '.join(f'{count:,} {status}' for status, count in counts)}."
    for status, count, entry, dataset, error in connection.execute(TRIAL_CAUSES).fetchall():
        cause = textwrap.indent(error.strip(), "    ")
        yield f"{counted(count, 'trial')} of {entry} on {dataset} {status}\n{cause}"


def _of_suites(connection: DuckDBPyConnection) -> list[str]:
    counts = connection.execute(COUNTS).fetchall()
    if not counts:
        return []
    names = {suite: suite_name(connection, suite) for suite, *_ in counts}
    headers = "suite", "done", "skipped", "failed", "to do"
    parts = [
        tabulate([(names[suite], *row) for suite, *row in counts], headers, disable_numparse=[0])
    ]
    causes = connection.execute(CAUSES).fetchall()
    for status, suite, count, labels, dataset, run_id, error in causes:
        runs = f"{counted(count, 'run')} of {', '.join(labels)} on {dataset}"
        example = "" if status == "skipped" else f" (run_id {run_id})"
        cause = textwrap.indent(error.strip(), "    ")
        parts.append(f"{names[suite]}: {runs} {status}{example}\n{cause}")
    return parts
