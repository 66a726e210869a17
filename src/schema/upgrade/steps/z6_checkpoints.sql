ALTER TABLE fairsched.open_leases
    ADD has_checkpoint boolean NOT NULL DEFAULT false,
    ADD resumed boolean NOT NULL DEFAULT false;
ALTER TABLE fairsched.ended_leases ADD resumed boolean NOT NULL DEFAULT false;

\ir ../../27_checkpoints.sql
