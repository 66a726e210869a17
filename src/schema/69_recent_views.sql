/* The analytics of the recent past, as views. */
CREATE VIEW fairsched.node_distribution AS
SELECT * FROM fairsched.distribution_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.node_distribution IS 'Each node''s share and fair share in the last hour';

CREATE VIEW fairsched.tier_distribution AS
SELECT * FROM fairsched.tiers_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.tier_distribution IS 'Share and fair share in the last hour, by capacity tier';

CREATE VIEW fairsched.account_distribution AS
SELECT * FROM fairsched.accounts_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.account_distribution IS 'Share and fair share in the last hour, by account';

CREATE VIEW fairsched.fairness_summary AS
SELECT * FROM fairsched.fairness_between(pg_catalog.clock_timestamp() - interval '1 hour');
COMMENT ON VIEW fairsched.fairness_summary IS 'How fairly each queue shared its work in the last hour';

CREATE VIEW fairsched.fairness_history AS
SELECT * FROM fairsched.fairness_over_time(
    fairsched.start_of('1 hour', pg_catalog.clock_timestamp() - interval '23 hours'));
COMMENT ON VIEW fairsched.fairness_history IS 'How fairly each queue shared its work in each of the last 24 hours';

GRANT SELECT ON fairsched.node_distribution, fairsched.tier_distribution, fairsched.account_distribution,
    fairsched.fairness_summary, fairsched.fairness_history
    TO fairsched_analyst;

/* A column means what it does in the type or table that it comes from. */
DO $$
DECLARE
    c record;
BEGIN
    FOR c IN SELECT t.attrelid::regclass AS relation, t.attname,
                    pg_catalog.col_description(s.attrelid, s.attnum) AS description
             FROM (VALUES ('fairsched.node_distribution'::regclass, 'fairsched.node_share'::regclass),
                          ('fairsched.tier_distribution', 'fairsched.tier_share'),
                          ('fairsched.account_distribution', 'fairsched.account_share'),
                          ('fairsched.project_distribution', 'fairsched.project_share'),
                          ('fairsched.fairness_summary', 'fairsched.fairness'),
                          ('fairsched.fairness_history', 'fairsched.fairness_step'),
                          ('fairsched.fairness_history', 'fairsched.fairness'),
                          ('fairsched.fairness_step', 'fairsched.fairness'),
                          ('fairsched.ended_project_usage', 'fairsched.project_totals'),
                          ('fairsched.unfolded_usage', 'fairsched.usage_deltas')) pair (target, source)
             JOIN pg_catalog.pg_attribute t ON t.attrelid = pair.target
             JOIN pg_catalog.pg_attribute s ON s.attrelid = pair.source AND s.attname = t.attname
             WHERE pg_catalog.col_description(s.attrelid, s.attnum) IS NOT NULL
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', c.relation, c.attname, c.description);
    END LOOP;
END
$$;
