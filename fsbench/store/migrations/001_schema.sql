-- Accuracies are fractions from 0 to 1, and times are in UTC.
-- `fsbench sql` shows the comment after each column, which it reads from these files.

CREATE TABLE runs ( -- One row per run: a method with its parameters, a dataset, a setting and a seed.
    run_id VARCHAR PRIMARY KEY, -- Hash of all that decides the run's result.
    method VARCHAR NOT NULL, -- The method's name. A variant's own name is suite_runs.label.
    dataset VARCHAR NOT NULL, -- The dataset's name.
    way INTEGER, -- Classes per episode. NULL, like the other settings, if the run only measures edges.
    shot INTEGER, -- Support examples per class.
    query INTEGER, -- Query examples per class.
    class_percent DOUBLE, -- Per cent of the training classes that were available.
    label_percent DOUBLE, -- Per cent of each available class's labels.
    holdout INTEGER, -- Training classes that the suite turned into validation classes.
    test_episodes INTEGER, -- Number of test episodes.
    seed BIGINT NOT NULL, -- The seed of all the run's random streams.
    params JSON NOT NULL, -- All of the method's parameters.
    changed_params JSON NOT NULL, -- The parameters that differ from their defaults.
    status VARCHAR NOT NULL CHECK (status IN ('done', 'failed', 'skipped')), -- done, failed or skipped.
    error VARCHAR, -- Why it failed or was skipped: the cause on the first line, then any traceback.
    test_accuracy DOUBLE, -- Mean accuracy over the test episodes.
    test_accuracy_std DOUBLE, -- Sample standard deviation over the test episodes.
    validation_accuracy DOUBLE, -- Of the tested weights. NULL without validation classes.
    kept_step INTEGER, -- The training step whose weights validated best. 0 is the untrained model.
    available_classes INTEGER, -- Training classes that the availability left.
    available_labels INTEGER, -- Training labels that the availability left.
    train_seconds DOUBLE, -- Wall time of training, with its validations.
    test_seconds DOUBLE, -- Wall time of scoring the test episodes.
    device VARCHAR, -- Where it ran, such as cpu or cuda:0.
    threads INTEGER, -- CPU threads that it could use.
    transductive BOOLEAN NOT NULL, -- Whether a query's scores depend on the other queries.
    control BOOLEAN NOT NULL, -- Whether the method is a control.
    uses_labels BOOLEAN NOT NULL, -- Whether the method trains on training labels.
    generated BOOLEAN NOT NULL, -- Whether the dataset is generated, not real.
    measures VARCHAR[] NOT NULL, -- The measures taken, whose figures are in measurements.
    group_id VARCHAR NOT NULL, -- Shared by runs that differ only in seed.
    method_version VARCHAR NOT NULL, -- For a plug-in, it ends in a hash of the source.
    protocol_version INTEGER NOT NULL, -- Goes up when a change to the protocol changes results.
    dataset_fingerprint VARCHAR NOT NULL, -- Hash of the loaded arrays and the split.
    episodes_hash VARCHAR, -- Hash of the test episodes. Runs that share it are paired.
    versions JSON, -- Versions of fsbench, Python and the numerical libraries.
    started_at TIMESTAMP, -- When it started.
    finished_at TIMESTAMP NOT NULL -- When it ended.
);

CREATE TABLE episodes ( -- One row per test episode of a finished run.
    run_id VARCHAR NOT NULL, -- The run.
    episode INTEGER NOT NULL, -- Its number within the run, from 0.
    correct INTEGER NOT NULL, -- Queries classified correctly.
    total INTEGER NOT NULL, -- Queries in all.
    accuracy DOUBLE NOT NULL, -- correct / total.
    macro_f1 DOUBLE NOT NULL, -- Mean F1 over the episode's classes.
    classes VARCHAR[] NOT NULL, -- The episode's classes, as the dataset names them.
    class_correct INTEGER[] NOT NULL -- Correct queries of each class, in the same order.
);

CREATE TABLE measurements ( -- One row per figure of a run that is not a test accuracy.
    run_id VARCHAR NOT NULL, -- The run.
    name VARCHAR NOT NULL, -- The measure, such as equivariance or anchors.
    setting JSON NOT NULL, -- The conditions that it was taken under.
    value DOUBLE NOT NULL, -- The figure.
    episode INTEGER -- The training-class episode that it was taken on, if any.
);

CREATE TABLE suites ( -- One row per suite, as it was last run.
    suite VARCHAR PRIMARY KEY, -- The file's name, without .toml.
    description VARCHAR NOT NULL, -- From the file.
    methods VARCHAR[] NOT NULL, -- The methods and variants that the file lists.
    datasets VARCHAR[] NOT NULL, -- The datasets that the file lists.
    invoked_at TIMESTAMP NOT NULL -- When it was last run.
);

CREATE TABLE suite_cells ( -- One row per cell of a suite's table, with results or without.
    suite VARCHAR NOT NULL, -- The suite.
    label VARCHAR NOT NULL, -- The row's name: its entry, and any swept values.
    group_id VARCHAR NOT NULL, -- The runs that fill the cell.
    entry VARCHAR NOT NULL, -- The method or variant, as the suite lists it.
    swept JSON NOT NULL, -- The row's values of the swept parameters.
    title VARCHAR NOT NULL, -- The row's name in tables.
    control BOOLEAN NOT NULL, -- Whether the row is a control.
    dataset VARCHAR NOT NULL, -- The dataset's name.
    dataset_fingerprint VARCHAR NOT NULL, -- Hash of the loaded arrays and the split.
    way INTEGER, -- Classes per episode.
    shot INTEGER, -- Support examples per class.
    class_percent DOUBLE, -- Per cent of the training classes.
    label_percent DOUBLE, -- Per cent of each available class's labels.
    entry_position INTEGER NOT NULL, -- The entry's place among the rows.
    sweep_position INTEGER NOT NULL, -- The row's place within its entry.
    dataset_position INTEGER NOT NULL, -- The dataset's place among the columns.
    entry_listed BOOLEAN NOT NULL, -- Whether the file listed the entry, and not only --method.
    dataset_listed BOOLEAN NOT NULL, -- Whether the file listed the dataset, and not only --dataset.
    invoked_at TIMESTAMP NOT NULL -- When the suite last asked for it.
);

CREATE TABLE suite_runs ( -- One row per run in a suite. One that has not ended is not yet in runs.
    suite VARCHAR NOT NULL, -- The suite.
    label VARCHAR NOT NULL, -- The row's name, such as faith-paper, whose method is faith.
    run_id VARCHAR NOT NULL, -- The run.
    group_id VARCHAR NOT NULL -- With suite and label, its row in suite_cells.
);

CREATE TABLE datasets ( -- One row per dataset that a suite has loaded, and per version of its contents.
    dataset VARCHAR NOT NULL, -- The dataset's name.
    dataset_fingerprint VARCHAR NOT NULL, -- Hash of the loaded arrays and the split.
    title VARCHAR NOT NULL, -- Its name in tables.
    task VARCHAR NOT NULL, -- node or graph.
    generated BOOLEAN NOT NULL, -- Whether it is generated, not real.
    graphs BIGINT NOT NULL, -- Number of graphs: 1 for a node dataset.
    nodes BIGINT NOT NULL, -- Nodes in all.
    edges BIGINT NOT NULL, -- Undirected edges in all.
    features BIGINT NOT NULL, -- Features, or attributes, per node.
    train_classes INTEGER NOT NULL, -- Training classes. 0 if only the edges were loaded.
    validation_classes INTEGER NOT NULL, -- Validation classes.
    test_classes INTEGER NOT NULL, -- Test classes.
    loaded_at TIMESTAMP NOT NULL -- When a suite last loaded it.
);

CREATE TABLE published ( -- One row per cell of the papers' tables, under fsbench's names.
    source VARCHAR NOT NULL, -- faith-main, teg-main or teg-diversity.
    method VARCHAR NOT NULL, -- The method's name.
    dataset VARCHAR NOT NULL, -- The dataset's name.
    way INTEGER NOT NULL, -- Classes per episode.
    shot INTEGER NOT NULL, -- Support examples per class.
    class_percent DOUBLE NOT NULL, -- Per cent of the training classes.
    label_percent DOUBLE NOT NULL, -- Per cent of the labels.
    mean DOUBLE NOT NULL, -- The published accuracy.
    std DOUBLE, -- The published spread, if any.
    note VARCHAR -- Where the paper took the figure from, or why it is suspect.
);

CREATE VIEW results AS -- One row per test episode: runs joined with episodes.
SELECT * FROM runs JOIN episodes USING (run_id);

CREATE VIEW summary AS -- One row per group of finished runs that differ only in seed.
SELECT
    method, dataset, way, shot, query, class_percent, label_percent,
    arg_max(params, finished_at) AS params, -- All of the method's parameters.
    avg(test_accuracy) AS mean, -- Mean over seeds of each seed's mean accuracy.
    stddev_samp(test_accuracy) AS std, -- Sample standard deviation over seeds. NULL with one seed.
    count(*) AS seeds, -- Number of seeds.
    avg(validation_accuracy) AS validation_accuracy, -- Mean over seeds.
    avg(train_seconds + test_seconds) AS seconds, -- Mean wall time of a run.
    any_value(changed_params) AS changed_params, -- The parameters that differ from their defaults.
    holdout, test_episodes, generated, method_version, protocol_version, dataset_fingerprint, group_id
FROM runs
WHERE status = 'done' AND test_episodes > 0
GROUP BY ALL;
