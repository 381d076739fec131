-- Tuning. Trials never enter `runs`.

CREATE TABLE trials (
    trial_id VARCHAR NOT NULL,
    entry VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    method_version VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    way INTEGER NOT NULL,
    shot INTEGER NOT NULL,
    class_percent DOUBLE NOT NULL,
    label_percent DOUBLE NOT NULL,
    split INTEGER NOT NULL,
    seed BIGINT NOT NULL,
    trial INTEGER NOT NULL,
    params JSON NOT NULL,
    changed_params JSON NOT NULL,
    status VARCHAR NOT NULL,
    validation_accuracy DOUBLE,
    kept_step BIGINT,
    seconds DOUBLE,
    error VARCHAR,
    processor VARCHAR,
    finished_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE trials IS 'One row per trial of fsbench tune. None of them meets a test episode.';
COMMENT ON COLUMN trials.trial_id IS 'Hash of its entry, its number, and all that decides its result.';
COMMENT ON COLUMN trials.entry IS 'The method or variant, as the suite lists it.';
COMMENT ON COLUMN trials.method IS 'The method''s name.';
COMMENT ON COLUMN trials.method_version IS 'As in runs.';
COMMENT ON COLUMN trials.dataset IS 'The dataset''s name.';
COMMENT ON COLUMN trials.way IS 'Classes per training episode.';
COMMENT ON COLUMN trials.shot IS 'Support examples per class.';
COMMENT ON COLUMN trials.class_percent IS 'Per cent of the training classes. 100 for a built-in method that reads no labels.';
COMMENT ON COLUMN trials.label_percent IS 'Per cent of each available class''s labels, likewise.';
COMMENT ON COLUMN trials.split IS 'The class split.';
COMMENT ON COLUMN trials.seed IS 'The seed of the search, and of the first fit.';
COMMENT ON COLUMN trials.trial IS 'Its number in its study. 0 is the defaults, with what the suite fixes.';
COMMENT ON COLUMN trials.params IS 'All of the method''s parameters.';
COMMENT ON COLUMN trials.changed_params IS 'The parameters that differ from their defaults.';
COMMENT ON COLUMN trials.status IS 'done; diverged or skipped, which count as bad trials; or failed, which is tried again.';
COMMENT ON COLUMN trials.validation_accuracy IS 'Mean accuracy on 200 episodes of validation classes, or of each of three draws of held-out classes.';
COMMENT ON COLUMN trials.kept_step IS 'The step that validated best, or the median over the draws.';
COMMENT ON COLUMN trials.seconds IS 'Wall time of training and scoring.';
COMMENT ON COLUMN trials.error IS 'Why it has no accuracy.';
COMMENT ON COLUMN trials.processor IS 'The name of the CPU or GPU.';
COMMENT ON COLUMN trials.finished_at IS 'When it ended.';

CREATE TABLE studies (
    entry VARCHAR NOT NULL,
    dataset VARCHAR NOT NULL,
    way INTEGER NOT NULL,
    shot INTEGER NOT NULL,
    class_percent DOUBLE NOT NULL,
    label_percent DOUBLE NOT NULL,
    split INTEGER NOT NULL,
    holdout INTEGER NOT NULL,
    title VARCHAR NOT NULL,
    dataset_title VARCHAR NOT NULL,
    generated BOOLEAN NOT NULL,
    fingerprint VARCHAR NOT NULL,
    held_out INTEGER NOT NULL,
    fixed JSON NOT NULL,
    space JSON NOT NULL,
    trial_ids VARCHAR[] NOT NULL,
    exhaustive BOOLEAN NOT NULL,
    position INTEGER NOT NULL
);
COMMENT ON TABLE studies IS 'One row per entry, dataset and setting that was tuned, as fsbench tune last asked for it.';
COMMENT ON COLUMN studies.entry IS 'The method or variant, as the suite lists it.';
COMMENT ON COLUMN studies.dataset IS 'The dataset''s name.';
COMMENT ON COLUMN studies.way IS 'The suite''s first way.';
COMMENT ON COLUMN studies.shot IS 'The suite''s largest shot.';
COMMENT ON COLUMN studies.class_percent IS 'Per cent of the training classes.';
COMMENT ON COLUMN studies.label_percent IS 'Per cent of each available class''s labels.';
COMMENT ON COLUMN studies.split IS 'The class split.';
COMMENT ON COLUMN studies.holdout IS 'The suite''s holdout.';
COMMENT ON COLUMN studies.title IS 'The entry''s name in tables.';
COMMENT ON COLUMN studies.dataset_title IS 'The dataset''s name in tables.';
COMMENT ON COLUMN studies.generated IS 'Whether the dataset is generated, not real.';
COMMENT ON COLUMN studies.fingerprint IS 'Hash of the data and the split, without the test classes'' labels.';
COMMENT ON COLUMN studies.held_out IS 'Training classes that its trials hold out, for lack of validation classes.';
COMMENT ON COLUMN studies.fixed IS 'The parameters that the suite sets, and that are not searched.';
COMMENT ON COLUMN studies.space IS 'The range or the list of values of each searched parameter.';
COMMENT ON COLUMN studies.trial_ids IS 'Its trials, in order. One that has not ended is not yet in trials.';
COMMENT ON COLUMN studies.exhaustive IS 'Whether these trials cover the whole space.';
COMMENT ON COLUMN studies.position IS 'The entry''s place among its suite''s rows.';

ALTER TABLE suite_cells ADD COLUMN trials INTEGER;
ALTER TABLE suite_cells ADD COLUMN exhaustive BOOLEAN DEFAULT false;
ALTER TABLE suite_cells ADD COLUMN tuned_params JSON;
COMMENT ON COLUMN suite_cells.trials IS 'The trials that chose its parameters. 0 if it is untuned in a suite with tuned values, and NULL in any other suite.';
COMMENT ON COLUMN suite_cells.exhaustive IS 'Whether those trials covered the whole search space.';
COMMENT ON COLUMN suite_cells.tuned_params IS 'The tuned values that it runs with.';
