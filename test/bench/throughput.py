"""Jobs a second under a backlog, beside the hand-written queue and beside fairsched itself."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from figures import Line, alternate, ratio, spread
from queues import BATCH, BATCHED, COMBINED, SINGLE, Fairsched, HandWritten, Mixed, Queue, Work, Workload
from rig import CLIENTS, FLEET, NODES, Options, Rig, require, value

# Rates that size the backlogs.  On a machine that passes them, a measure starts again with more.
SINGLE_CEILING = 10_000
BATCH_CEILING = 100_000


def fresh_round(rig: Rig, contender: type[Queue], workload: Workload, backlog: int,
                clients: int = CLIENTS) -> Work:
    # Every client may happen to pick the same node.
    with contender.create(rig, slots=clients * workload.jobs) as queue:
        queue.prepare(backlog)
        return queue.work(workload, clients)


def compare(options: Options, contenders: Mapping[str, Callable[[], Work]],
            at_least: float | None) -> Iterator[Line]:
    """The first of two contenders is judged against the second."""
    results = alternate(options.rounds, contenders)
    for name, rounds in results.items():
        yield Line(name, spread((work.rate for work in rounds), "jobs/s"))
    for name, rounds in results.items():
        yield Line(f"WAL, {name}", spread((work.wal_bytes / work.jobs for work in rounds), "bytes/job"))
    ours, theirs = ([work.rate for work in rounds] for rounds in results.values())
    yield ratio(" / ".join(results), ours, theirs, at_least)


def against_hand_written(options: Options, ours: Workload, theirs: Workload, backlog: int,
                         at_least: float | None, clients: int = CLIENTS) -> Iterator[Line]:
    with Rig.start(options) as rig:
        yield from compare(options, {
            Mixed.name: partial(fresh_round, rig, Mixed, ours, backlog, clients),
            HandWritten.name: partial(fresh_round, rig, HandWritten, theirs, backlog, clients)}, at_least)


def single(options: Options) -> Iterator[Line]:
    """lease, then complete, as two transactions"""
    return against_hand_written(options, SINGLE, SINGLE, options.backlog(SINGLE_CEILING), 1.2)


def batch(options: Options) -> Iterator[Line]:
    """the same, 100 jobs at a time"""
    backlog = options.backlog(BATCH_CEILING, BATCH)
    return against_hand_written(options, BATCHED, BATCHED, backlog, 1.5)


def combined(options: Options) -> Iterator[Line]:
    """complete and lease the next in one statement, against the hand-written pair"""
    return against_hand_written(options, COMBINED, SINGLE, options.backlog(SINGLE_CEILING), 2.0)


def clients(options: Options) -> Iterator[Line]:
    """lease, then complete, with 64 clients"""
    backlog = options.backlog(SINGLE_CEILING, 64 // CLIENTS)
    return against_hand_written(options, SINGLE, SINGLE, backlog, None, clients=64)


def submit(options: Options) -> Iterator[Line]:
    """submit 1,000 jobs at a time, against a plain insert"""
    def take_submissions(contender: type[Queue]) -> Work:
        with contender.create(rig) as queue:
            queue.prepare(0)
            return queue.take_submissions()

    with Rig.start(options) as rig:
        yield from compare(options, {Fairsched.name: partial(take_submissions, Fairsched),
                                     HandWritten.name: partial(take_submissions, HandWritten)}, 0.7)


def against_first_come(options: Options, name: str, patience: str) -> Iterator[Line]:
    def under(strategy: str) -> Work:
        rig.server.configure({"fairsched.strategy": strategy, "fairsched.patience": patience})
        with Mixed.create(rig) as queue:
            queue.prepare(options.backlog(SINGLE_CEILING))
            work = queue.work(SINGLE)
            logged = value(queue.db, "SELECT count(*) FROM fairsched.assignments WHERE strategy = %s",
                           strategy)
            require(logged == work.jobs, f"{logged:,} of {work.jobs:,} jobs were logged as {strategy}")
            return work

    with Rig.start(options) as rig:
        yield from compare(options, {name: partial(under, "balanced"),
                                     "first_come": partial(under, "first_come")}, 0.95)


def strategies(options: Options) -> Iterator[Line]:
    """balanced against first_come, with a backlog"""
    return against_first_come(options, "balanced", "0")


def patience(options: Options) -> Iterator[Line]:
    """the same, with a patience of 3 s"""
    return against_first_come(options, "patience", "3s")


def scale(options: Options) -> Iterator[Line]:
    """400,000 nodes and a backlog of 2 million, against 400 and 100,000"""
    large, small = (options.scaled(backlog) * options.stock for backlog in (2_000_000, 100_000))

    def large_round() -> Work:
        fleet.prepare(large)
        work = fleet.work(SINGLE)
        fleet.wait_for_sweeper()
        untracked = value(fleet.db, "SELECT count(*) FROM fairsched.assignments WHERE reason = 'untracked'")
        require(untracked == 0, f"{untracked:,} jobs went to nodes that shared memory had no room for")
        return work

    with Rig.start(options) as rig, Mixed.create(rig, nodes=options.scaled(FLEET)) as fleet:
        fleet.ask_all()
        yield from compare(options, {
            f"{fleet.nodes:,} nodes": large_round,
            f"{NODES} nodes": partial(fresh_round, rig, Mixed, SINGLE, small)}, 0.8)


def snapshot(options: Options) -> Iterator[Line]:
    """the rate after 60,000 jobs under an old snapshot, against the rate before"""
    jobs = options.scaled(60_000)

    def before_and_after(contender: type[Queue]) -> tuple[float, float]:
        with contender.create(rig) as queue, rig.server.connect(queue.database) as reader:
            backlog = jobs + options.backlog(SINGLE_CEILING)
            queue.prepare(backlog)
            before = queue.work(SINGLE)

            queue.prepare(backlog)
            reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
            reader.execute("SELECT")
            queue.work(SINGLE, transactions=jobs // CLIENTS)
            queue.db.execute("CHECKPOINT")
            after = queue.work(SINGLE)

            age = value(queue.db, "SELECT age(backend_xmin) FROM pg_stat_activity WHERE pid = %s",
                        reader.info.backend_pid)
            require(age is not None and age >= jobs, "the snapshot was not held")
            return before.rate, after.rate

    # The hand-written queue has no target here, and takes minutes to crawl through several rounds.
    trials: list[tuple[type[Queue], int, float | None]] = [
        (Mixed, options.rounds, 0.6), (HandWritten, 1, None)]
    with Rig.start(options) as rig:
        for contender, rounds, at_least in trials:
            before, after = zip(*(before_and_after(contender) for _ in range(rounds)))
            yield Line(f"{contender.name}, before", spread(before, "jobs/s"))
            yield Line(f"{contender.name}, after", spread(after, "jobs/s"))
            yield ratio(f"{contender.name}, after / before", after, before, at_least)
