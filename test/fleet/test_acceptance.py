"""Three greedy nodes among thirty modest ones, in real time and with every setting at its default."""

from analytics import fleets
from analytics.reference import jain

SECONDS = 25
JOBS_PER_SECOND = 100


def test_greedy_nodes_get_their_due_and_no_more(gate, connect):
    greedy = fleets.greedy(3)
    fleet = greedy + fleets.modest(30)
    fleets.run(connect, fleet, SECONDS, JOBS_PER_SECOND)

    done = gate.states()["completed"]
    assert done == sum(node.jobs for node in fleet)
    due_per_weight = done / sum(node.weight for node in fleet)
    index = jain([node.jobs / node.weight for node in fleet])
    greed = max(node.jobs / (node.weight * due_per_weight) for node in greedy)
    waits = gate.value("SELECT percentile_cont('{0.5, 0.99}'::float8[]) WITHIN GROUP "
                       "(ORDER BY date_part('epoch', waited)) FROM fairsched.assignments")
    print(f"Jain {index:.4f}, greediest {greed:.2f} x its due, {done} done, wait p50 and p99 {waits}")

    assert index >= 0.98
    assert greed <= 1.2
    assert done >= 0.96 * SECONDS * JOBS_PER_SECOND
