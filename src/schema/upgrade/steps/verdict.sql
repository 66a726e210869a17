/* The figures by weight, and dues among accounts. */
ALTER TYPE fairsched.node_share
    ADD ATTRIBUTE due_by_weight float8, ADD ATTRIBUTE surplus float8, ADD ATTRIBUTE pooled boolean;
ALTER TYPE fairsched.fairness ADD ATTRIBUTE jain_by_weight float8, ADD ATTRIBUTE concentration float8;
ALTER TYPE fairsched.fairness_step ADD ATTRIBUTE jain_by_weight float8, ADD ATTRIBUTE concentration float8;
ALTER TYPE fairsched.activity
    ADD ATTRIBUTE first_at timestamptz, ADD ATTRIBUTE last_at timestamptz,
    ADD ATTRIBUTE wanting_from timestamptz, ADD ATTRIBUTE wanting_until timestamptz, ADD ATTRIBUTE source "char";
CALL fairsched.retire('logged_activity', 'unsaved_activity', 'verdict', 'gini', 'top_decile', 'report_curve');
