-- Takes in what suites asked for. The latest invocation decides what a suite's table shows;
-- the runs that it no longer shows stay in `runs`.

INSERT INTO datasets FROM new_datasets EXCEPT FROM datasets;
DELETE FROM datasets WHERE rowid IN (
    SELECT rowid FROM datasets
    QUALIFY row_number() OVER (PARTITION BY dataset, dataset_fingerprint ORDER BY loaded_at DESC) > 1
);

INSERT OR REPLACE INTO suites
SELECT new.* FROM new_suites AS new LEFT JOIN suites AS old USING (suite)
WHERE old.suite IS NULL OR new.invoked_at > old.invoked_at
QUALIFY row_number() OVER (PARTITION BY new.suite ORDER BY new.invoked_at DESC) = 1;

INSERT INTO suite_cells FROM new_suite_cells EXCEPT FROM suite_cells;
DELETE FROM suite_cells WHERE rowid IN (
    SELECT cell.rowid FROM suite_cells AS cell JOIN suites USING (suite)
    QUALIFY cell.invoked_at < max(cell.invoked_at) OVER (PARTITION BY suite, entry, dataset)
        -- A column holds one version of its dataset.
        OR dataset_fingerprint
            != arg_max(dataset_fingerprint, cell.invoked_at) OVER (PARTITION BY suite, dataset)
        OR (entry_listed AND NOT list_contains(suites.methods, entry))
        OR (dataset_listed AND NOT list_contains(suites.datasets, dataset))
);

INSERT INTO suite_runs FROM new_suite_runs EXCEPT FROM suite_runs;
DELETE FROM suite_runs WHERE (suite, label, group_id) NOT IN (SELECT (suite, label, group_id) FROM suite_cells);
