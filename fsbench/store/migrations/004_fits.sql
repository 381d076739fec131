-- What a fit learns. The runs that are there already get their fit_id from `fill_fit_ids`.

ALTER TABLE runs ADD COLUMN fit_id VARCHAR;
ALTER TABLE runs ADD COLUMN processor VARCHAR;
ALTER TABLE runs ADD COLUMN peak_memory BIGINT;
ALTER TABLE runs ADD COLUMN weights_hash VARCHAR;
COMMENT ON COLUMN runs.fit_id IS 'The trained model, which runs share if they differ only in test_episodes or, for a built-in method that reads no labels, in availability. NULL if the run only measures edges.';
COMMENT ON COLUMN runs.processor IS 'The name of the CPU or GPU. NULL if it was not recorded.';
COMMENT ON COLUMN runs.peak_memory IS 'Most bytes held while training and testing: by the whole worker, or by tensors on a GPU. NULL if it was not recorded.';
COMMENT ON COLUMN runs.weights_hash IS 'Checksum of the file of tested weights. NULL if none was saved.';

CREATE TABLE curves (
    fit_id VARCHAR NOT NULL,
    step BIGINT NOT NULL,
    name VARCHAR NOT NULL,
    value DOUBLE NOT NULL
);
COMMENT ON TABLE curves IS 'One row per point of a training curve.';
COMMENT ON COLUMN curves.fit_id IS 'The fit. Join runs on it.';
COMMENT ON COLUMN curves.step IS 'Training steps taken so far.';
COMMENT ON COLUMN curves.name IS 'loss, validation_accuracy, or a name that the method logs.';
COMMENT ON COLUMN curves.value IS 'The accuracy at this step, or the mean of what was logged since the point before.';

CREATE TABLE predictions (
    run_id VARCHAR NOT NULL,
    episode INTEGER NOT NULL,
    example VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    predicted VARCHAR NOT NULL,
    scores DOUBLE[] NOT NULL
);
COMMENT ON TABLE predictions IS 'One row per test query of a run with --save predictions.';
COMMENT ON COLUMN predictions.run_id IS 'The run.';
COMMENT ON COLUMN predictions.episode IS 'The test episode, from 0.';
COMMENT ON COLUMN predictions.example IS 'The id of the node or graph.';
COMMENT ON COLUMN predictions.label IS 'Its true class.';
COMMENT ON COLUMN predictions.predicted IS 'The class with the highest score. A tie is broken by lot.';
COMMENT ON COLUMN predictions.scores IS 'The method''s scores, in the order of episodes.classes.';

CREATE TABLE embeddings (
    fit_id VARCHAR NOT NULL,
    example VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    vector FLOAT[] NOT NULL
);
COMMENT ON TABLE embeddings IS 'One row per sampled test-class example of a fit with --save embeddings.';
COMMENT ON COLUMN embeddings.fit_id IS 'The fit. Join runs on it.';
COMMENT ON COLUMN embeddings.example IS 'The id of the node or graph.';
COMMENT ON COLUMN embeddings.label IS 'Its true class.';
COMMENT ON COLUMN embeddings.vector IS 'Its embedding under the tested weights.';

-- The new columns come last, so that the others keep their places.
CREATE OR REPLACE VIEW results AS
SELECT
    * EXCLUDE (fit_id, processor, peak_memory, weights_hash),
    fit_id, processor, peak_memory, weights_hash
FROM runs JOIN episodes USING (run_id);
COMMENT ON VIEW results IS 'One row per test episode: runs joined with episodes.';
