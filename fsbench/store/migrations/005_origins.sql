-- Suites are told apart by where they come from, and invocations are ordered without a clock.

CREATE TABLE suite_origins (
    suite VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    place VARCHAR NOT NULL,
    file VARCHAR,
    shipped BOOLEAN NOT NULL,
    imported BOOLEAN NOT NULL,
    sequence BIGINT NOT NULL
);
COMMENT ON TABLE suite_origins IS 'One row per suite, which tells it from others of its name.';
COMMENT ON COLUMN suite_origins.suite IS 'The suite.';
COMMENT ON COLUMN suite_origins.name IS 'The file''s name, without .toml.';
COMMENT ON COLUMN suite_origins.place IS 'Its folder, or what it was imported from. --suite takes name@place.';
COMMENT ON COLUMN suite_origins.file IS 'Its path from the database''s folder. NULL if it is shipped, imported or not known.';
COMMENT ON COLUMN suite_origins.shipped IS 'Whether it is the suite of that name that ships with fsbench.';
COMMENT ON COLUMN suite_origins.imported IS 'Whether it was imported, and has not been run on this database.';
COMMENT ON COLUMN suite_origins.sequence IS 'Of its latest invocation. Later ones have higher numbers.';
COMMENT ON COLUMN suites.suite IS 'The file''s name, without .toml. If another suite had that first, name@place.';

ALTER TABLE suite_cells ADD COLUMN sequence BIGINT;
COMMENT ON COLUMN suite_cells.sequence IS 'Of the invocation that last asked for it. Later ones have higher numbers.';

CREATE TABLE failed_repeats (
    run_id VARCHAR NOT NULL,
    error VARCHAR NOT NULL,
    finished_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE failed_repeats IS 'One row per finished run whose latest repetition failed. Its result stays in runs.';
COMMENT ON COLUMN failed_repeats.run_id IS 'The run.';
COMMENT ON COLUMN failed_repeats.error IS 'The cause on the first line, then any traceback.';
COMMENT ON COLUMN failed_repeats.finished_at IS 'When the repetition ended.';

COMMENT ON COLUMN runs.method_version IS 'For a plug-in, then + and a hash of its sources, and then + and a hash of any files that its parameters name.';
