-- Rights on functions that have had other arguments since 0.1.0.
GRANT EXECUTE ON FUNCTION fairsched.create_queue TO "Deputy" WITH GRANT OPTION;
SET ROLE "Deputy";
GRANT EXECUTE ON FUNCTION fairsched.create_queue TO clerk;
RESET ROLE;
REVOKE EXECUTE ON FUNCTION fairsched.alter_queue FROM fairsched_admin;
