ALTER TABLE fairsched.job_records
    ADD root_stream text,
    ADD root_stream_index bigint,
    ADD kept_inputs jsonb;
