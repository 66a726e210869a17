ALTER TABLE fairsched.nodes ADD troubled_until timestamptz, ADD kept_until timestamptz;
ALTER TABLE fairsched.job_records ADD claims integer, ADD claim_account text, ADD claim_node_key integer;

\ir ../../25_blame.sql

CALL fairsched.retire('fail_job');
