"""The demo's second part: jobs that come in batches, without and with patience."""

from pathlib import Path

import chart
from harness import Server
from harness.crowd import Batches, Crowd, servers_among_small_nodes
from nodes import Node

LOAD = Batches(count=4, jobs=300, every=3, job_seconds=1)
CASES = {
    "no_patience": ("0", "what the small nodes cannot start at once goes to the servers"),
    "patience": ("3s", "a job may wait 3 s for a busy node that is owed it"),
}
INTRODUCTION = (f"Now {LOAD.jobs} one-second jobs come every {LOAD.every:g} s.\n"
                "5 servers of weight 1 have 64 slots each, and 195 nodes of weights 1, 2 and 4 have one.")
KINDS = {1: "phones", 2: "laptops", 4: "desktops"}
FULL_BAR = 0.6  # the desktops are due a little over half


def by_kind(crowd: Crowd) -> list[Node]:
    """The fleet as the chart draws it, with all the nodes of a kind as one."""
    kinds: dict[str, Node] = {}
    for member in crowd.members:
        name = "servers" if member.slots > 1 else KINDS[int(member.weight)]
        kind = kinds.setdefault(name, Node(name, weight=0, present=1))
        kind.weight += int(member.weight)
        kind.jobs += crowd.jobs[member.name]
    return list(kinds.values())


def demonstrate(server: Server, queue: str, reports: Path) -> str:
    """Run the batches with one patience, and return a line that sums it up."""
    patience, meaning = CASES[queue]
    print(f"\n{chart.paint(queue, chart.BOLD)}: {meaning}", flush=True)
    screen = chart.Screen()
    with server.connect(server.create_database(queue)) as db:
        db.execute("SELECT fairsched.create_queue(%s, strategy => 'balanced', patience => %s)",
                   [queue, patience])
        crowd = Crowd(db, servers_among_small_nodes(), queue)
        crowd.run(LOAD, lambda: screen.update(chart.draw(by_kind(crowd), FULL_BAR),
                                              f"  {crowd.done} of {LOAD.count * LOAD.jobs} jobs done"))
        screen.say("", *chart.draw(by_kind(crowd), FULL_BAR), "")
        print(f"  Report: {chart.write_report(db, queue, reports)}")
        [(verdict, jain, waited)] = db.execute("""
            SELECT verdict, jain_by_weight,
                   (SELECT date_part('epoch', max(waited)) FROM fairsched.assignments)
            FROM fairsched.fairness_summary""")

    share, due = chart.shares_and_dues(by_kind(crowd))[0]
    return (f"{queue:11}  the servers took {share:3.0%} and were due {due:.0%}; Jain's index {jain:.2f}; "
            f"longest wait {waited:.1f} s; {verdict}")
