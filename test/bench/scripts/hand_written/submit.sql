-- Submit an array of jobs.
INSERT INTO jobs (payload) SELECT unnest(CAST(:payloads AS jsonb[]));
