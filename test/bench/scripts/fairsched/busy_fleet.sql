-- Each client goes round its own nodes.  busy_fleet.py has the same rules, for reading the log.
\set step :step + 1
\set lap :step / :each
\set node (:step % :each) * :clients + :client_id
\if :vanish_laps > 0 and :node % 100 = 99 and :lap > (:node / 100) % greatest(:vanish_laps, 1)
    -- It has vanished.
\elif :job_laps > 0 and (:step % :each + :lap) % greatest(:job_laps, 1) = 0
    SELECT fairsched.complete_job(lease_id, :result) FROM fairsched.held_leases(:node);
    SELECT lease_id, payload FROM fairsched.lease_next_job(:node);
\else
    SELECT lease_id, deadline FROM fairsched.heartbeat(:node);
\endif
