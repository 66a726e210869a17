CALL fairsched.retire('fold_usage', 'apply_retention', 'forget_leases', 'forget_unsuccessful_jobs', 'forget_events');
