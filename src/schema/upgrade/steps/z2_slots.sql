ALTER TABLE fairsched.open_leases ADD slot bigint;
