-- The queue that people write by hand, with no fairness, limit or log.
CREATE TYPE job_state AS ENUM ('ready', 'leased', 'completed');

-- Vacuumed as eagerly as fairsched's busiest tables.
CREATE TABLE jobs (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    deadline timestamptz,
    state    job_state NOT NULL DEFAULT 'ready',
    holder   text,
    payload  jsonb NOT NULL,
    result   jsonb
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_threshold = 1000, vacuum_truncate = off);

CREATE INDEX jobs_ready ON jobs (id) WHERE state = 'ready';
CREATE INDEX jobs_leased ON jobs (deadline) WHERE state = 'leased';
