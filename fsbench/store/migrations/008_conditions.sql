-- Test conditions. `results` and `summary` keep their meaning, and hold none of them.
-- The rows that are there already get their values from `fill_conditions`.

ALTER TABLE runs ADD COLUMN inductive BOOLEAN DEFAULT false;
ALTER TABLE runs ADD COLUMN train_way INTEGER;
ALTER TABLE runs ADD COLUMN train_shot INTEGER;
ALTER TABLE runs ADD COLUMN train_dataset VARCHAR;
ALTER TABLE runs ADD COLUMN train_fingerprint VARCHAR;
ALTER TABLE runs ADD COLUMN support_noise DOUBLE DEFAULT 0;
ALTER TABLE runs ADD COLUMN query_imbalance DOUBLE DEFAULT 0;
ALTER TABLE runs ADD COLUMN restored BOOLEAN DEFAULT false;
ALTER TABLE runs ADD COLUMN weight_count BIGINT;
COMMENT ON COLUMN runs.weight_count IS 'The numbers in the model''s parameters. NULL if it was not recorded.';
COMMENT ON COLUMN runs.inductive IS 'Whether the test classes'' nodes were absent in training.';
COMMENT ON COLUMN runs.train_way IS 'Classes per episode in training. way is that of the test.';
COMMENT ON COLUMN runs.train_shot IS 'Support examples per class in training. shot is that of the test.';
COMMENT ON COLUMN runs.train_dataset IS 'The dataset that it was trained and validated on. dataset is that of the test.';
COMMENT ON COLUMN runs.train_fingerprint IS 'The fingerprint of train_dataset.';
COMMENT ON COLUMN runs.support_noise IS 'Per cent of each class''s test supports that belong to another class, before rounding.';
COMMENT ON COLUMN runs.query_imbalance IS 'The Dirichlet concentration of the classes'' shares of test queries. 0 is balanced.';
COMMENT ON COLUMN runs.restored IS 'Whether it tested the saved weights of an earlier training, whose time and memory it repeats.';
COMMENT ON COLUMN runs.fit_id IS 'The trained model, which runs share if they differ only in their test or, for a built-in method that reads no labels, in availability. NULL if the run only measures edges.';

ALTER TABLE episodes ADD COLUMN class_total INTEGER[];
COMMENT ON COLUMN episodes.class_total IS 'Queries of each class, in the same order. With query_imbalance, one may have none.';
COMMENT ON COLUMN episodes.macro_f1 IS 'Mean F1 over the episode''s classes that have a query or are predicted.';

ALTER TABLE suite_cells ADD COLUMN inductive BOOLEAN DEFAULT false;
ALTER TABLE suite_cells ADD COLUMN test_way INTEGER;
ALTER TABLE suite_cells ADD COLUMN test_shot INTEGER;
ALTER TABLE suite_cells ADD COLUMN test_dataset VARCHAR;
ALTER TABLE suite_cells ADD COLUMN test_fingerprint VARCHAR;
ALTER TABLE suite_cells ADD COLUMN support_noise DOUBLE DEFAULT 0;
ALTER TABLE suite_cells ADD COLUMN query_imbalance DOUBLE DEFAULT 0;
COMMENT ON COLUMN suite_cells.inductive IS 'As in runs.';
COMMENT ON COLUMN suite_cells.test_way IS 'Classes per test episode, if they are not way, as in training.';
COMMENT ON COLUMN suite_cells.test_shot IS 'Support examples per class in the test, if they are not shot.';
COMMENT ON COLUMN suite_cells.test_dataset IS 'The dataset of the test, if it is not dataset.';
COMMENT ON COLUMN suite_cells.test_fingerprint IS 'Its fingerprint.';
COMMENT ON COLUMN suite_cells.support_noise IS 'As in runs.';
COMMENT ON COLUMN suite_cells.query_imbalance IS 'As in runs.';

ALTER TABLE trials ADD COLUMN inductive BOOLEAN DEFAULT false;
ALTER TABLE studies ADD COLUMN inductive BOOLEAN DEFAULT false;
COMMENT ON COLUMN trials.inductive IS 'As in runs.';
COMMENT ON COLUMN studies.inductive IS 'As in runs.';

CREATE OR REPLACE VIEW all_results AS SELECT * FROM runs JOIN episodes USING (run_id);
COMMENT ON VIEW all_results IS 'One row per test episode, on any class split and under any condition.';

CREATE OR REPLACE VIEW results AS
SELECT
    * EXCLUDE (
        fit_id, processor, peak_memory, weights_hash, class_total, split, inductive, train_way,
        train_shot, train_dataset, train_fingerprint, support_noise, query_imbalance, restored,
        weight_count
    ),
    fit_id, processor, peak_memory, weights_hash, class_total
FROM all_results
WHERE split = 0 AND NOT inductive AND support_noise = 0 AND query_imbalance = 0
    AND way = train_way AND shot = train_shot AND dataset = train_dataset;
COMMENT ON VIEW results IS 'One row per test episode on a dataset''s own class split, and under no test condition: runs joined with episodes.';

CREATE OR REPLACE VIEW all_summary AS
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
    split, inductive, train_way, train_shot, train_dataset, support_noise, query_imbalance
FROM runs
WHERE status = 'done' AND test_episodes > 0
GROUP BY ALL;
COMMENT ON VIEW all_summary IS 'One row per group of finished runs that differ only in seed, on any class split and under any condition.';

CREATE OR REPLACE VIEW summary AS
SELECT * EXCLUDE (split, inductive, train_way, train_shot, train_dataset, support_noise, query_imbalance)
FROM all_summary
WHERE split = 0 AND NOT inductive AND support_noise = 0 AND query_imbalance = 0
    AND way = train_way AND shot = train_shot AND dataset = train_dataset;
COMMENT ON VIEW summary IS 'One row per group of finished runs that differ only in seed, on a dataset''s own class split, and under no test condition.';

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
