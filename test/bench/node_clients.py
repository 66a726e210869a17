"""graphile-worker beside a fairsched client, both in Node.js with the same driver and concurrency.

graphile-worker deletes a job that has succeeded, where fairsched stores its result and logs its lease.
"""

import functools
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from figures import Line
from harness import CHECKOUT
from queues import BATCH, PAYLOAD, Mixed, Queue, Work
from rig import CLIENTS, ROLE, Options, Rig, require, value, wal_position
from throughput import compare

SOURCES = Path(__file__).parent / "node"
INSTALLED = CHECKOUT / "build" / "bench-node"
OLDEST_NODE = (22, 18)
CONNECTIONS = 10  # graphile-worker's default

# About what the slower client does in a second.  A round is the time to empty the queue.
SINGLE_JOBS = 2_500
BATCHED_JOBS = 20_000


class Unavailable(Exception):
    """Node.js or graphile-worker cannot be installed here."""


def install_with(command: list[str], search_path: str, directory: Path | None = None) -> None:
    if not shutil.which(command[0], path=search_path):
        raise Unavailable(f"{command[0]} is not on PATH")
    try:
        subprocess.run(command, env={**os.environ, "PATH": search_path}, cwd=directory, check=True,
                       timeout=600, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{command[0]} failed: {error.stderr.strip()[-500:]}") from error
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"{command[0]} took too long") from error


def cache_directory() -> Path:
    """The one that test/harness/conda-postgres uses."""
    users = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    default = Path("/var/cache" if os.geteuid() == 0 else users) / "fairsched"
    return Path(os.environ.get("FAIRSCHED_CACHE") or default)


def path_with_node() -> str:
    """PATH, with conda-forge's Node.js in front unless it has one that is new enough."""
    path = os.environ["PATH"]
    if shutil.which("node"):
        version = subprocess.check_output(["node", "--version"], text=True)
        if tuple(map(int, re.findall(r"\d+", version))) >= OLDEST_NODE:
            return path

    major, minor = OLDEST_NODE
    prefix = cache_directory() / f"nodejs-{major}"
    if not (prefix / "fetched").exists():
        install_with(["micromamba", "create", "--yes", "--quiet", f"--prefix={prefix}",
                      f"--root-prefix={cache_directory() / 'micromamba'}", "--override-channels",
                      "--channel=conda-forge", f"nodejs>={major}.{minor},<{major + 1}"], path)
        (prefix / "fetched").touch()
    return f"{prefix / 'bin'}{os.pathsep}{path}"


@functools.cache
def install_clients() -> str:
    """Returns the PATH on which they run."""
    path = path_with_node()
    shutil.copytree(SOURCES, INSTALLED, dirs_exist_ok=True)
    install_with(["npm", "install", "--no-package-lock", "--ignore-scripts", "--prefer-offline",
                  "--no-audit", "--no-fund"], path, INSTALLED)
    return path


def run_node(queue: Queue, *arguments: str) -> str:
    environment = {**os.environ, **queue.rig.server.environment(queue.database, ROLE),
                   "PATH": install_clients(), "NO_LOG_SUCCESS": "1"}
    environment.pop("DATABASE_URL", None)  # graphile-worker would prefer it to the throwaway server
    node = subprocess.run(["node", *arguments], env=environment, cwd=INSTALLED, capture_output=True,
                          text=True)
    require(node.returncode == 0, f"{arguments[0]} failed:\n{node.stderr}")
    return node.stdout


class Graphile(Queue):
    name = "graphile-worker"
    scripts = "graphile"
    submitted = 0

    SUBMIT = """
        SELECT count(*) FROM graphile_worker.add_jobs(array_fill(
            json_populate_record(NULL::graphile_worker.job_spec,
                                 json_build_object('identifier', 'task', 'payload', %s::json)),
            ARRAY[%s]))"""

    def install(self, slots: int) -> None:
        self.db.execute(f"GRANT CREATE ON DATABASE {self.database} TO {ROLE}")
        run_node(self, "node_modules/.bin/graphile-worker", "--schema-only")

    def submit(self, jobs: int) -> None:
        self.submitted += value(self.db, self.SUBMIT, PAYLOAD, jobs)

    def ready(self) -> int:
        return int(value(self.db, "SELECT count(*) FROM graphile_worker.jobs"))

    def completed(self) -> int:
        return self.submitted - self.ready()


def drain(rig: Rig, contender: type[Queue], backlog: int, batch: int) -> Work:
    with contender.create(rig, slots=2 * CLIENTS * batch) as queue:
        queue.prepare(backlog)
        options = {"concurrency": CLIENTS, "connections": CONNECTIONS, "batch": batch, "nodes": queue.nodes}
        wal = wal_position(queue.db)
        report = json.loads(run_node(queue, f"{queue.scripts}.js", json.dumps(options)))
        wal = wal_position(queue.db) - wal

        completed = queue.completed()
        require(report["jobs"] == completed == backlog,
                f"of {backlog:,} jobs, {queue.name} ran {report['jobs']:,} and completed {completed:,}")
        return Work(completed, report["seconds"], wal)


def graphile(options: Options) -> Iterator[Line]:
    """beside graphile-worker, in Node.js: single jobs, then batches"""
    try:
        install_clients()
    except Unavailable as reason:
        yield Line("skipped", f"it needs Node.js {OLDEST_NODE[0]} and npm: {reason}")
        return

    with Rig.start(options) as rig:
        for heading, jobs, batch in (("single", SINGLE_JOBS, 1), ("batched", BATCHED_JOBS, BATCH)):
            backlog = options.scaled(jobs * options.seconds)
            yield Line(f"{heading}, {backlog:,} jobs:", "")
            yield from compare(options, {
                Mixed.name: functools.partial(drain, rig, Mixed, backlog, batch),
                Graphile.name: functools.partial(drain, rig, Graphile, backlog, batch)}, 1.0)
