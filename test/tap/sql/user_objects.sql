-- What an operator may have built on the extension, and rights of every kind that it may have changed.
CREATE VIEW public.waiting AS SELECT * FROM fairsched.jobs WHERE state = 'ready';
CREATE VIEW public.credit AS SELECT node_id, sum(completed) AS completed FROM fairsched.node_usage GROUP BY node_id;
CREATE VIEW public.verdicts AS SELECT * FROM fairsched.fairness_between(now() - interval '1 minute');

DO $$
DECLARE
    name name;
BEGIN
    FOR name IN SELECT relname FROM pg_class WHERE relnamespace = 'fairsched'::regnamespace AND relkind = 'v' LOOP
        EXECUTE format('CREATE VIEW public.%I AS TABLE fairsched.%I', 'my_own_' || name, name);
    END LOOP;
END
$$;

GRANT USAGE ON SCHEMA fairsched TO clerk;

GRANT EXECUTE ON FUNCTION fairsched.pause_queue TO clerk;
GRANT EXECUTE ON FUNCTION fairsched.report TO PUBLIC;
REVOKE EXECUTE ON FUNCTION fairsched.drop_queue FROM fairsched_admin;
GRANT EXECUTE ON FUNCTION fairsched.sweep TO fairsched_admin WITH GRANT OPTION;

-- Deputy reaches the schema as a node: a parallel restore may come to this before a grant on the schema.
GRANT SELECT ON fairsched.queue_status TO "Deputy" WITH GRANT OPTION;
SET ROLE "Deputy";
GRANT SELECT ON fairsched.queue_status TO clerk;
RESET ROLE;

REVOKE SELECT ON fairsched.assignments FROM fairsched_analyst;
REVOKE SELECT ON fairsched.jobs FROM fairsched_analyst;
GRANT SELECT (job_id, state) ON fairsched.jobs TO fairsched_analyst;
GRANT SELECT ON fairsched.open_leases, fairsched.job_ids TO clerk;
