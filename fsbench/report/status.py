"""How far each suite has come, and why runs failed."""

import textwrap

from duckdb import DuckDBPyConnection
from tabulate import tabulate

from fsbench.report.layout import counted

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
    SELECT
        status, suite, count(DISTINCT run_id), list(DISTINCT label ORDER BY label), dataset,
        min(run_id), arg_min(error, run_id)
    FROM suite_runs JOIN runs USING (run_id)
    WHERE status != 'done'
    GROUP BY status, suite, dataset, split_part(error, chr(10), 1)
    ORDER BY status DESC, suite, dataset, 4
"""


def status_text(connection: DuckDBPyConnection) -> str:
    counts = connection.execute(COUNTS).fetchall()
    if not counts:
        return "No suite has been run yet. To start: fsbench run quickstart"
    headers = "suite", "done", "skipped", "failed", "to do"
    parts = [tabulate(counts, headers, disable_numparse=[0])]
    for status, suite, count, labels, dataset, run_id, error in connection.execute(
        CAUSES
    ).fetchall():
        runs = f"{counted(count, 'run')} of {', '.join(labels)} on {dataset}"
        example = f" (run_id {run_id})" if status == "failed" else ""
        parts.append(f"{suite}: {runs} {status}{example}\n{textwrap.indent(error.strip(), '    ')}")
    return "\n\n".join(parts)
