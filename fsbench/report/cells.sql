-- One row per cell of a suite's table and class split, in row order.
WITH filled AS (
    SELECT
        label, suite_runs.group_id,
        any_value(method) AS method,
        any_value(method_version) AS method_version,
        any_value(protocol_version) AS protocol_version,
        any_value(query) AS query,
        any_value(holdout) AS holdout,
        any_value(changed_params) AS changed_params,
        any_value(transductive) AS transductive,
        any_value(uses_labels) AS uses_labels,
        any_value(test_episodes) AS episodes,
        count(test_accuracy) AS seeds,
        avg(test_accuracy) AS mean,
        stddev_samp(test_accuracy) AS std_over_units,
        -- Squares within runs plus squares between them, so that no episode need be read.
        sqrt(
            (
                (episodes - 1) * coalesce(sum(test_accuracy_std ** 2), 0)
                + episodes * seeds * var_pop(test_accuracy)
            ) / nullif(episodes * seeds - 1, 0)
        ) AS std_over_episodes,
        list((seed, validation_accuracy)) FILTER (validation_accuracy NOTNULL) AS validation_by_unit,
        avg(runs.train_seconds) AS train_seconds,
        avg(runs.train_seconds + test_seconds) AS seconds,
        list(DISTINCT coalesce(processor, 'not recorded')) FILTER (test_seconds NOTNULL) AS processors,
        avg(runs.available_classes) AS available_classes,
        avg(runs.available_labels) AS available_labels,
        count(*) FILTER (kept_step = 0) AS untrained,
        count(*) FILTER (status = 'failed') AS failed,
        min(error) FILTER (status = 'skipped') AS skip_reason
    FROM suite_runs JOIN runs USING (run_id)
    WHERE suite = $1
    GROUP BY label, suite_runs.group_id
)
SELECT
    label, entry, swept, cell.title, control, sequence, split, trials, exhaustive, tuned_params,
    tested.dataset, tested.title AS dataset_title, tested.task, tested.generated,
    trained.title || if(trained.generated, ' (generated)', '') AS train_heading,
    -- Datasets that are only tested on come last.
    dataset_position + if(test_dataset NOTNULL, 1000000, 0) AS dataset_position,
    coalesce(test_way, cell.way) AS way, coalesce(test_shot, cell.shot) AS shot,
    class_percent, label_percent, inductive, support_noise, query_imbalance,
    if(test_dataset NOTNULL, cell.dataset, '') AS train_dataset,
    if(test_way NOTNULL, cell.way, 0) AS train_way,
    if(test_shot NOTNULL, cell.shot, 0) AS train_shot,
    [group_id] AS group_ids, false AS has_splits, if(seeds > 0, [split], []) AS finished_splits,
    coalesce(seeds, 0) AS runs,
    filled.* EXCLUDE (label, group_id) REPLACE (coalesce(seeds, 0) AS seeds)
FROM suite_cells AS cell
JOIN datasets AS trained USING (dataset, dataset_fingerprint)
JOIN datasets AS tested
    ON tested.dataset = coalesce(test_dataset, cell.dataset)
    AND tested.dataset_fingerprint = coalesce(test_fingerprint, cell.dataset_fingerprint)
LEFT JOIN filled USING (label, group_id)
WHERE suite = $1 AND cell.way IS NOT NULL
ORDER BY
    entry_position, entry, sweep_position, label, dataset_position, tested.dataset, way, shot,
    class_percent DESC, group_id
