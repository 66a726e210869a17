ALTER TABLE fairsched.nodes
    ADD tally_project text,
    ADD tally_mixed_projects text[],
    ADD tally_mixed_jobs integer[],
    ADD tally_mixed_seconds float8[],
    ADD tally_mixed_costs numeric[];
ALTER TABLE fairsched.usage_deltas
    ADD project text,
    ADD mixed_projects text[],
    ADD mixed_jobs integer[],
    ADD mixed_seconds float8[],
    ADD mixed_costs numeric[];
ALTER TABLE fairsched.usage_totals ADD by_project boolean NOT NULL DEFAULT false;

\ir ../../26_project_totals.sql
