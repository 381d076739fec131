-- Takes the rows of the new_* tables in. Doing it twice changes nothing.

-- A finished run yields only to a later finish of itself, as after --rerun. In an import it
-- yields only to the same result with more measures.
CREATE OR REPLACE TEMP TABLE accepted AS
SELECT new.* FROM new_runs AS new LEFT JOIN runs AS old USING (run_id)
WHERE CASE
    WHEN old.run_id IS NULL THEN true
    WHEN old.status != 'done' THEN new.status = 'done' OR new.finished_at > old.finished_at
    WHEN new.status != 'done' THEN false
    WHEN getvariable('importing') THEN
        new.test_accuracy IS NOT DISTINCT FROM old.test_accuracy
        AND list_has_all(new.measures, old.measures) AND len(new.measures) > len(old.measures)
    ELSE new.finished_at > old.finished_at
END;

CREATE OR REPLACE TEMP TABLE replaced AS SELECT run_id FROM runs SEMI JOIN accepted USING (run_id);
DELETE FROM episodes WHERE run_id IN (FROM replaced);
DELETE FROM measurements WHERE run_id IN (FROM replaced);
DELETE FROM runs WHERE run_id IN (FROM replaced);
INSERT INTO runs FROM accepted;
INSERT INTO episodes FROM new_episodes SEMI JOIN accepted USING (run_id);
INSERT INTO measurements FROM new_measurements SEMI JOIN accepted USING (run_id);
