"""A use of each public function and relation, and the dimensions of world.py along which its work grows."""

import re

from harness import CHECKOUT

JOBS = {"waiting jobs", "finished jobs", "a long stream", "streams", "queues", "own leases", "other leases",
        "old snapshot"}
# Open leases have no index by queue, since every grant would pay for it.
LEASES = {"own leases", "other leases", "old snapshot"}
LOG = {"finished jobs", "streams", *LEASES}
ANALYTICS = {"nodes", "queues", *LOG}
LEVEL: set[str] = set()

HELD = "(SELECT lease_id FROM held)"
HOUR = "now() - interval '1 hour'"


def _remedy_for(symptom: str) -> str:
    manual = (CHECKOUT / "docs" / "operations.md").read_text()
    [query] = re.findall(rf"^\| {symptom} \| `(.*?)`", manual, re.MULTILINE)
    return str(query)


# A statement must return a row that does not begin with false, which shows that it did its work.
CASES = {
    "SELECT register_node('new')": LEVEL,
    "SELECT register_node('new', account => 'us')": {"old snapshot"},
    "SELECT register_node('spare', account => 'us')": LEVEL,
    "SELECT register_node('me', capacity => 2)": LEVEL,
    "SELECT * FROM lease_next_job('me')": LEVEL,
    "SELECT * FROM lease_next_job('me', 'flow')": LEVEL,
    "SELECT count(*) = 0 FROM lease_next_job('me', 'empty')": LEVEL,
    "SELECT * FROM lease_jobs('me', 3, '{empty,default}')": LEVEL,
    "SELECT * FROM heartbeat('me')": {"own leases"},
    f"SELECT * FROM heartbeat('me', ARRAY[{HELD}])": LEVEL,
    "SELECT * FROM held_leases('me')": {"own leases"},
    f"SELECT complete_job({HELD}, '0')": LEVEL,
    f"SELECT accepted FROM complete_jobs(ARRAY[{HELD}])": LEVEL,
    f"SELECT fail_job({HELD})": LEVEL,
    f"SELECT release_job({HELD})": LEVEL,
    f"SELECT save_progress({HELD}, 0.5, '0')": LEVEL,
    f"SELECT * FROM lease_details({HELD})": LEVEL,
    "SELECT drain_node('me')": LEVEL,
    "SELECT unregister_node('spare')": LEVEL,
    "SELECT * FROM explain_lease('me')": LEVEL,

    "SELECT submit_job('0')": LEVEL,
    "SELECT submit_job('0', idempotency_key => 'key')": LEVEL,
    "SELECT submit_job('0', 'bulk', stream => 'endless')": LEVEL,
    "SELECT * FROM submit_jobs('{1,2,3}', quorum => 2)": LEVEL,
    "SELECT * FROM results_in_order('film')": LEVEL,
    "SELECT submit_job('0', expires_at => now() + '1 day')": LEVEL,
    "SELECT alter_job(8, 1)": LEVEL,
    "SELECT cancel_job(4)": LEVEL,
    "SELECT cancel_job(6)": LEVEL,
    "SELECT cancel_job(8)": LEVEL,
    "SELECT retry_job(3)": LEVEL,
    "SELECT reject_result(1)": LEVEL,
    "SELECT close_stream('film')": LEVEL,
    "SELECT * FROM await_results('film')": LEVEL,
    "SELECT cancel_stream('film')": LEVEL,
    "SELECT retry_stream('film')": LEVEL,
    "SELECT trim_stream('film', 2)": LEVEL,
    "SELECT drop_stream('film')": LEVEL,

    "SELECT create_queue('new')": LEVEL,
    "SELECT alter_queue('default', max_attempts => 2)": LEVEL,
    "SELECT pause_queue('default')": LEVEL,
    "SELECT resume_queue('default')": LEVEL,
    "SELECT drop_queue('empty')": LEASES,
    "SELECT create_project('new', max_running => 10)": LEVEL,
    "SELECT alter_project('idle', max_running => 10)": LEVEL,
    "SELECT pause_project('idle')": LEVEL,
    "SELECT resume_project('idle')": LEVEL,
    "SELECT drop_project('idle')": {"queues", "waiting jobs", *LEASES},
    "SELECT submit_job('0', project => 'idle')": LEVEL,
    "SELECT * FROM projects WHERE project = 'idle'": LEVEL,
    "SELECT alter_node('me', capacity => 2)": LEVEL,
    "SELECT disable_node('me')": LEVEL,
    "SELECT disable_node('me', revoke_leases => true)": {"own leases"},
    "SELECT enable_node('me')": LEVEL,
    "SELECT remove_node('spare')": LEVEL,
    "SELECT alter_account('us', max_nodes => 1)": LEVEL,
    "SELECT alter_account('few', max_weight => 1)": LEVEL,
    "SELECT alter_account('us', max_weight => 1)": {"nodes", "old snapshot"},
    "SELECT disable_account('few', revoke_leases => true)": LEVEL,
    "SELECT enable_account('few')": LEVEL,
    "SELECT sweep()": {"queues", "nodes"},
    "SELECT count(*) = 0 FROM check_invariants()": {"nodes", *JOBS},

    "SELECT * FROM jobs": JOBS,
    "SELECT * FROM jobs WHERE job_id = 4": LEVEL,
    "SELECT * FROM jobs WHERE stream = 'film'": LEVEL,
    "SELECT * FROM jobs WHERE job_id = ANY (ARRAY(SELECT generate_series(1, 3)))": LEVEL,
    "SELECT * FROM jobs WHERE job_id = 6 AND cancel_job(job_id)": LEVEL,
    _remedy_for("A stream stops"): LEVEL,
    "SELECT count(result) FROM answers WHERE job_id = 4": LEVEL,
    "SELECT * FROM assignments": LOG,
    "SELECT * FROM assignments WHERE job_id = 1": LEVEL,
    "SELECT * FROM stream_status": {"a long stream", "streams", "old snapshot"},
    "SELECT * FROM stream_status WHERE stream = 'film'": LEVEL,
    "SELECT submitted, next_unfinished_index, closed FROM stream_status": {"streams", "old snapshot"},
    "SELECT * FROM queue_status": JOBS,
    "SELECT * FROM queue_status WHERE queue = 'side'": LEASES,
    "SELECT ready, scheduled FROM queue_status WHERE queue = 'side'": LEVEL,
    "SELECT queue, paused, nodes_waiting FROM queue_status": {"queues"},
    "SELECT * FROM queues WHERE queue = 'side'": LEVEL,
    "SELECT * FROM node_status": {"nodes", "old snapshot"},
    "SELECT * FROM node_status WHERE node_id = 'spare'": LEVEL,
    "SELECT * FROM node_status WHERE account = 'few'": LEVEL,
    "SELECT * FROM my_nodes WHERE node_id = 'spare'": LEVEL,
    "SELECT * FROM account_status": {"nodes", "old snapshot"},
    "SELECT * FROM account_status WHERE account = 'few'": LEVEL,
    "SELECT * FROM nodes WHERE node_id = 'spare'": LEVEL,
    "SELECT count(*) FROM failing_projects WHERE queue = 'side'": LEVEL,
    "SELECT count(*) FROM node_troubles WHERE node_id = 'me'": LEVEL,
    "SELECT * FROM sweeper_status": LEVEL,
    "SELECT * FROM events ORDER BY at DESC LIMIT 3": LEVEL,
    "SELECT node_weight(1, 50)": LEVEL,

    "SELECT * FROM node_usage": ANALYTICS,
    "SELECT * FROM project_usage": ANALYTICS,
    "SELECT * FROM project_status": JOBS,
    "SELECT * FROM project_distribution": ANALYTICS | JOBS,
    f"SELECT * FROM projects_between({HOUR})": ANALYTICS | JOBS,
    "SELECT * FROM node_distribution": ANALYTICS,
    "SELECT * FROM tier_distribution": ANALYTICS,
    "SELECT * FROM account_distribution": ANALYTICS,
    "SELECT * FROM fairness_summary": ANALYTICS,
    "SELECT * FROM fairness_history": ANALYTICS,
    f"SELECT * FROM distribution_between({HOUR})": ANALYTICS,
    f"SELECT * FROM tiers_between({HOUR})": ANALYTICS,
    f"SELECT * FROM accounts_between({HOUR})": ANALYTICS,
    f"SELECT * FROM fairness_between({HOUR})": ANALYTICS,
    f"SELECT * FROM fairness_over_time({HOUR})": ANALYTICS,
    # A report has more steps the longer its queue was busy, and this one's work is the same at both sizes.
    "SELECT report(queue => 'side')": ANALYTICS,
}
