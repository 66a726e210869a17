-- single.sql with one statement in each pass, so that pgbench logs the time of each.
\if :holding
SELECT fairsched.complete_job(:lease_id, :result);
\else
\set node random(0, :nodes - 1)
SELECT lease_id, payload FROM fairsched.lease_next_job(:node) \gset
\endif
\set holding 1 - :holding
