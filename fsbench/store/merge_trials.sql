-- Takes new_trials and new_studies in. Doing it twice changes nothing.

-- As with runs, a trial with an outcome yields only to a later outcome, and never to an import.
DELETE FROM trials AS old USING new_trials AS new
WHERE old.trial_id = new.trial_id AND CASE
    WHEN getvariable('importing') THEN old.status = 'failed' AND new.status != 'failed'
    ELSE old.status = 'failed' OR new.status != 'failed'
END;
INSERT INTO trials FROM new_trials ANTI JOIN trials USING (trial_id);

DELETE FROM studies
WHERE NOT getvariable('importing')
    AND (entry, dataset, way, shot, class_percent, label_percent, split, holdout, inductive) IN (
        SELECT (entry, dataset, way, shot, class_percent, label_percent, split, holdout, inductive)
        FROM new_studies
    );
INSERT INTO studies FROM new_studies
ANTI JOIN studies USING (entry, dataset, way, shot, class_percent, label_percent, split, holdout, inductive);
