"""Fleets of nodes on real connections, which keep their own tally of the jobs they get."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass


@dataclass
class Node:
    name: str
    weight: float = 1
    slots: int = 2
    gap: tuple[float, float] = (0.1, 0.3)  # between requests
    job_seconds: float = 0
    stay: float = 1  # the part of the run that it is there for
    jobs: int = 0

    def run(self, db, seconds):
        chance = random.Random(self.name)
        end = time.monotonic() + self.stay * seconds
        while time.monotonic() < end:
            leases = [lease for (lease,) in db.execute(
                "SELECT lease_id FROM fairsched.lease_jobs(%s, %s)", (self.name, self.slots))]
            if leases:
                self.jobs += len(leases)
                time.sleep(self.job_seconds)
                db.execute("SELECT FROM fairsched.complete_jobs(%s)", (leases,))
            time.sleep(chance.uniform(*self.gap))


def greedy(count):
    return [Node(f"greedy-{i}", slots=64, gap=(0.005, 0.005)) for i in range(count)]


def modest(count):
    return [Node(f"modest-{i}", weight=2 ** (i % 3)) for i in range(count)]


def submit(db, jobs):
    db.execute("SELECT FROM fairsched.submit_jobs(array_fill('0'::jsonb, ARRAY[%s::integer]))", (jobs,))


def run(connect, nodes, seconds, jobs_per_second=0):
    db = connect()
    for node in nodes:
        db.execute("SELECT fairsched.register_node(%s, %s, %s)", (node.name, node.weight, node.slots))

    with ThreadPoolExecutor(len(nodes)) as pool:
        connections = [connect() for _ in nodes]
        running = [pool.submit(node.run, connection, seconds) for node, connection in zip(nodes, connections)]
        start = time.monotonic()
        for job in range(seconds * jobs_per_second):
            time.sleep(max(0, start + job / jobs_per_second - time.monotonic()))
            submit(db, 1)
        for node in running:
            node.result()
