"""Jobs are lent in the order of their places, whatever the hints and short cuts of the scan."""

import random

import pytest

SETTINGS = {"fairsched.strategy": "first_come", "fairsched.lease_duration": "10min",
            "fairsched.priority_step": "1h"}

SUBMIT = "SELECT job_id FROM fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s::int]), priority => %s)"
LEASE = "SELECT job_id, lease_id FROM fairsched.lease_jobs('a', %s)"


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_leases_follow_a_sorted_list(db, connect, seed):
    chance = random.Random(seed)
    connections = [db, connect()]
    db.execute("SELECT fairsched.register_node('a', max_in_flight => 1000)")
    priorities, ready, held = {}, set(), {}

    for _ in range(400):
        connection, action = chance.choice(connections), chance.random()
        undone = chance.random() < 0.15
        before = set(ready), dict(held)
        with connection.transaction(force_rollback=undone):
            if action < 0.2:
                priority = chance.choice([0, 0, 0, 1, -1])
                for (job,) in connection.execute(SUBMIT, (chance.choice([1, 3, 60]), priority)):
                    priorities[job] = priority
                    ready.add(job)
            elif action < 0.3 and ready:
                for job in sorted(ready)[chance.randrange(len(ready)):][:20]:
                    connection.execute("SELECT fairsched.cancel_job(%s)", [job])
                    ready.remove(job)
            elif action < 0.45 and held:
                job = chance.choice(sorted(held))
                connection.execute("SELECT fairsched.release_job(%s)", [held.pop(job)])
                ready.add(job)
            else:
                for count in chance.choices([1, 1, 2, 15], k=chance.choice([1, 3])):
                    count = min(count, 1000 - len(held))
                    leases = dict(connection.execute(LEASE, [count]).fetchall()) if count else {}
                    assert list(leases) == sorted(ready, key=lambda job: (-priorities[job], job))[:count]
                    ready -= set(leases)
                    held.update(leases)
        if undone:
            ready, held = before
