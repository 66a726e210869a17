ALTER TABLE fairsched.job_answers ADD digest uuid;

DROP INDEX fairsched.open_leases_node;
CREATE INDEX open_leases_node ON fairsched.open_leases (node_key, renewed_at DESC);

\ir ../../24_deferred_endings.sql
