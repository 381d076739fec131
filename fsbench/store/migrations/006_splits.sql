-- Several class splits. `results` and `summary` keep their meaning, and hold split 0 alone.

ALTER TABLE runs ADD COLUMN split INTEGER DEFAULT 0;
COMMENT ON COLUMN runs.split IS 'The class split. 0 is the dataset''s own, and the others are drawn at its sizes.';
ALTER TABLE suite_cells ADD COLUMN split INTEGER DEFAULT 0;
COMMENT ON COLUMN suite_cells.split IS 'The class split. A table averages over the cells that differ only in it.';

CREATE VIEW all_results AS SELECT * FROM runs JOIN episodes USING (run_id);
COMMENT ON VIEW all_results IS 'One row per test episode, on any class split.';

CREATE OR REPLACE VIEW results AS
SELECT
    * EXCLUDE (fit_id, processor, peak_memory, weights_hash, split),
    fit_id, processor, peak_memory, weights_hash
FROM all_results WHERE split = 0;
COMMENT ON VIEW results IS 'One row per test episode on a dataset''s own class split: runs joined with episodes.';

CREATE VIEW all_summary AS
SELECT
    method, dataset, way, shot, query, class_percent, label_percent,
    arg_max(params, finished_at) AS params,
    avg(test_accuracy) AS mean,
    stddev_samp(test_accuracy) AS std,
    count(*) AS seeds,
    avg(validation_accuracy) AS validation_accuracy,
    avg(train_seconds + test_seconds) AS seconds,
    any_value(changed_params) AS changed_params,
    holdout, test_episodes, generated, method_version, protocol_version, dataset_fingerprint, group_id,
    split
FROM runs
WHERE status = 'done' AND test_episodes > 0
GROUP BY ALL;
COMMENT ON VIEW all_summary IS 'One row per group of finished runs that differ only in seed, on any class split.';

CREATE OR REPLACE VIEW summary AS SELECT * EXCLUDE split FROM all_summary WHERE split = 0;
COMMENT ON VIEW summary IS 'One row per group of finished runs that differ only in seed, on a dataset''s own class split.';

COMMENT ON COLUMN summary.params IS 'All of the method''s parameters.';
COMMENT ON COLUMN summary.mean IS 'Mean over seeds of each seed''s mean accuracy.';
COMMENT ON COLUMN summary.std IS 'Sample standard deviation over seeds. NULL with one seed.';
COMMENT ON COLUMN summary.seeds IS 'Number of seeds.';
COMMENT ON COLUMN summary.validation_accuracy IS 'Mean over seeds.';
COMMENT ON COLUMN summary.seconds IS 'Mean wall time of a run.';
COMMENT ON COLUMN summary.changed_params IS 'The parameters that differ from their defaults.';
COMMENT ON COLUMN all_summary.params IS 'All of the method''s parameters.';
COMMENT ON COLUMN all_summary.mean IS 'Mean over seeds of each seed''s mean accuracy.';
COMMENT ON COLUMN all_summary.std IS 'Sample standard deviation over seeds. NULL with one seed.';
COMMENT ON COLUMN all_summary.seeds IS 'Number of seeds.';
COMMENT ON COLUMN all_summary.validation_accuracy IS 'Mean over seeds.';
COMMENT ON COLUMN all_summary.seconds IS 'Mean wall time of a run.';
COMMENT ON COLUMN all_summary.changed_params IS 'The parameters that differ from their defaults.';
