"""What it costs to choose among many projects."""

from collections.abc import Iterator
from functools import partial

from figures import Line
from queues import PAYLOAD, SINGLE, Fairsched, Work
from rig import Options, Rig, require, value
from throughput import SINGLE_CEILING, compare

PROJECTS = 10_000


class ManyProjects(Fairsched):
    """Its backlog is spread evenly over its projects."""

    projects = 1

    def create_projects(self, count: int) -> None:
        self.projects = count
        self.db.execute("SELECT count(fairsched.create_project(i::text)) FROM generate_series(1, %s) i",
                        (count,))

    def submit(self, jobs: int) -> None:
        each = max(jobs // self.projects, 10)
        for first in range(1, self.projects + 1, 100):
            self.db.execute("""
                SELECT count(*)
                FROM generate_series(%s::int, %s::int) project, generate_series(1, %s::int, 10000) done,
                     fairsched.submit_jobs(array_fill(%s::jsonb, ARRAY[LEAST(%s - done + 1, 10000)]),
                                           project => project::text)""",
                            (first, min(first + 99, self.projects), each, PAYLOAD, each))


def projects(options: Options) -> Iterator[Line]:
    """single jobs from 10,000 projects that all have some ready, against one project"""
    def round_with(count: int) -> Work:
        with ManyProjects.create(rig) as queue:
            queue.create_projects(count)
            queue.prepare(options.backlog(SINGLE_CEILING))
            work = queue.work(SINGLE)
            served = value(queue.db, "SELECT count(DISTINCT project) FROM fairsched.assignments")
            require(served >= 0.9 * min(count, work.jobs),
                    f"{work.jobs:,} jobs came from {served:,} projects")
            return work

    many = options.scaled(PROJECTS)
    with Rig.start(options) as rig:
        yield from compare(options, {f"{many:,} projects": partial(round_with, many),
                                     "1 project": partial(round_with, 1)}, 0.8)
