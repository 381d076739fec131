-- After an import's runs are merged: one whose result is the stored one adds what that one lacks.

CREATE OR REPLACE TEMP TABLE conflicts AS
SELECT DISTINCT run_id FROM (FROM new_episodes EXCEPT FROM episodes);

CREATE OR REPLACE TEMP TABLE agreeing AS
FROM new_runs ANTI JOIN conflicts USING (run_id) WHERE status = 'done';

UPDATE runs SET
    measures = list_sort(list_distinct(runs.measures || agreeing.measures)),
    weights_hash = coalesce(runs.weights_hash, agreeing.weights_hash)
FROM agreeing WHERE runs.run_id = agreeing.run_id;

INSERT INTO measurements FROM new_measurements
SEMI JOIN agreeing USING (run_id) ANTI JOIN measurements USING (run_id, name);
INSERT INTO predictions FROM new_predictions
SEMI JOIN agreeing USING (run_id) ANTI JOIN predictions USING (run_id);
INSERT INTO curves FROM new_curves
SEMI JOIN agreeing USING (fit_id) ANTI JOIN curves USING (fit_id);
INSERT INTO embeddings FROM new_embeddings
SEMI JOIN agreeing USING (fit_id) ANTI JOIN embeddings USING (fit_id);

INSERT INTO failed_repeats FROM new_failed_repeats SEMI JOIN accepted USING (run_id);
