ALTER TABLE fairsched.streams
    ADD trimmed_completed bigint NOT NULL DEFAULT 0,
    ADD trimmed_failed bigint NOT NULL DEFAULT 0,
    ADD trimmed_cancelled bigint NOT NULL DEFAULT 0,
    ADD checked_index bigint NOT NULL DEFAULT 0,
    ADD awaited_job bigint NOT NULL DEFAULT 0,
    ADD finished boolean NOT NULL DEFAULT false;
CREATE INDEX streams_unfinished ON fairsched.streams (awaited_job) WHERE closed AND NOT finished;
