-- Submit an array of jobs.
SELECT count(*) FROM fairsched.submit_jobs(:payloads);
