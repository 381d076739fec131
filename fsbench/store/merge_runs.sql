-- Takes the rows of the new_* tables in. Doing it twice changes nothing.

-- A finished run yields only to another finish of itself, as after --rerun, and never to an import.
-- The spool's order says which is later. No clock does.
CREATE OR REPLACE TEMP TABLE accepted AS
SELECT new.* FROM new_runs AS new LEFT JOIN runs AS old USING (run_id)
WHERE CASE
    WHEN old.run_id IS NULL THEN true
    WHEN getvariable('importing') THEN new.status = 'done' AND old.status != 'done'
    ELSE new.status = 'done' OR old.status != 'done'
END;

CREATE OR REPLACE TEMP TABLE failed_again AS
SELECT run_id, error, finished_at FROM new_runs ANTI JOIN accepted USING (run_id)
WHERE status = 'failed' AND NOT getvariable('importing');
DELETE FROM failed_repeats
WHERE run_id IN (SELECT run_id FROM accepted UNION SELECT run_id FROM failed_again);
INSERT INTO failed_repeats FROM failed_again;

-- So do a finished fit's curves and embeddings.
CREATE OR REPLACE TEMP TABLE accepted_fits AS
SELECT DISTINCT fit_id FROM accepted
WHERE (status = 'done' AND NOT restored AND NOT getvariable('importing'))
    OR fit_id NOT IN (SELECT fit_id FROM runs WHERE status = 'done' AND fit_id NOTNULL);

CREATE OR REPLACE TEMP TABLE replaced AS SELECT run_id FROM runs SEMI JOIN accepted USING (run_id);
DELETE FROM episodes WHERE run_id IN (FROM replaced);
DELETE FROM measurements WHERE run_id IN (FROM replaced);
DELETE FROM predictions WHERE run_id IN (FROM replaced);
DELETE FROM runs WHERE run_id IN (FROM replaced);
DELETE FROM curves WHERE fit_id IN (FROM accepted_fits);
DELETE FROM embeddings WHERE fit_id IN (FROM accepted_fits);

INSERT INTO runs FROM accepted;
INSERT INTO episodes FROM new_episodes SEMI JOIN accepted USING (run_id);
INSERT INTO measurements FROM new_measurements SEMI JOIN accepted USING (run_id);
INSERT INTO predictions FROM new_predictions SEMI JOIN accepted USING (run_id);
INSERT INTO curves FROM new_curves SEMI JOIN accepted_fits USING (fit_id);
INSERT INTO embeddings FROM new_embeddings SEMI JOIN accepted_fits USING (fit_id);
