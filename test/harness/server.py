"""A throwaway cluster that preloads fairsched and listens on a private Unix socket only."""

import itertools
import shutil
import signal
import subprocess
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg import sql

from harness.installation import SUPERUSER, Installation, as_server_account
from harness.polling import wait_until

Connection = psycopg.Connection[tuple[Any, ...]]
Settings = Mapping[str, object]

DEFAULT_SETTINGS: Settings = {
    "shared_preload_libraries": "fairsched",
    "listen_addresses": "",
    "fsync": "off",
    "max_connections": 200,
    "max_prepared_transactions": 2,
    "timezone": "UTC",
    "log_line_prefix": "%m [%p] %q%u@%d ",
}
SHUTDOWN_SIGNALS = {"smart": signal.SIGTERM, "fast": signal.SIGINT, "immediate": signal.SIGQUIT}


class Server:
    """Use as "with Server({"fairsched.max_hold": "2s"}) as server:", which starts it and removes it."""

    port = 5432  # it only names the socket, in a directory of the server's own

    def __init__(self, settings: Settings | None = None, installation: Installation | None = None) -> None:
        self.installation = installation or Installation.current()
        self.directory = self.installation.scratch("server")
        self.host = str(self.directory)
        self.data_directory = self.directory / "data"
        self.log_file = self.directory / "server.log"
        self._postmaster: subprocess.Popen[bytes] | None = None
        self._database_numbers = itertools.count(1)

        self.installation.create_cluster(self.data_directory)
        settings = {**DEFAULT_SETTINGS, "unix_socket_directories": self.host, **(settings or {})}
        with open(self.data_directory / "postgresql.conf", "a") as file:
            for name, value in settings.items():
                quoted = str(value).replace("'", "''")
                file.write(f"{name} = '{quoted}'\n")

    def __enter__(self) -> "Server":
        try:
            self.start()
        except BaseException:
            self.remove()
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        self.remove()

    def start(self) -> None:
        """Return once the server accepts connections."""
        with open(self.log_file, "ab") as log:
            # In a session of its own, so that Ctrl-C reaches the client and not the server.
            postmaster = self._postmaster = subprocess.Popen(
                [self.installation.bindir / "postgres", "-D", self.data_directory],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.directory,
                start_new_session=True, **as_server_account())
        wait_until(lambda: self._is_ready(postmaster), "the server to start", interval=0.01)

    def stop(self, mode: str = "fast") -> None:
        """Shut down in one of pg_ctl's modes.  After "immediate", the next start is a crash recovery."""
        if self._postmaster is not None:
            self._postmaster.send_signal(SHUTDOWN_SIGNALS[mode])
            self._postmaster.wait(timeout=120)
            self._postmaster = None

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()

    def remove(self) -> None:
        self.stop("immediate")
        shutil.rmtree(self.directory, ignore_errors=True)

    def make_standby(self) -> "Server":
        """A base backup that will start as a standby, and receives nothing more."""
        standby = Server(installation=self.installation)
        shutil.rmtree(standby.data_directory)
        subprocess.run([self.installation.bindir / "pg_basebackup", "--no-sync", "--no-manifest",
                        "--checkpoint=fast", "--dbname", self.conninfo(), "--pgdata", standby.data_directory],
                       check=True, timeout=300, cwd=standby.directory, **as_server_account())
        (standby.data_directory / "standby.signal").touch()
        with open(standby.data_directory / "postgresql.conf", "a") as file:
            file.write(f"unix_socket_directories = '{standby.host}'\n")
        return standby

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def conninfo(self, database: str = "postgres", user: str = SUPERUSER) -> str:
        return psycopg.conninfo.make_conninfo(host=self.host, port=self.port, dbname=database, user=user)

    def environment(self, database: str = "postgres", user: str = SUPERUSER) -> dict[str, str]:
        """The variables that point psql, pgbench or any libpq client at this server."""
        return {"PGHOST": self.host, "PGPORT": str(self.port), "PGDATABASE": database, "PGUSER": user}

    def connect(self, database: str = "postgres", user: str = SUPERUSER, **options: Any) -> Connection:
        """Open a connection, in autocommit mode unless the options for psycopg say otherwise."""
        options.setdefault("autocommit", True)
        return psycopg.connect(self.conninfo(database, user), **options)

    def create_database(self, name: str | None = None, extensions: tuple[str, ...] = ("fairsched",)) -> str:
        """Create a database that has the extension, and return its name."""
        name = name or f"test_{next(self._database_numbers)}"
        self._execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        for extension in extensions:
            self._execute(sql.SQL("CREATE EXTENSION {}").format(sql.Identifier(extension)), name)
        return name

    def copy_database(self, template: str) -> str:
        """Copy a database that nobody is connected to, and return the copy's name."""
        name = f"test_{next(self._database_numbers)}"
        self._execute(sql.SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY file_copy")
                      .format(sql.Identifier(name), sql.Identifier(template)))
        return name

    def drop_database(self, name: str) -> None:
        self._execute(sql.SQL("DROP DATABASE IF EXISTS {} (FORCE)").format(sql.Identifier(name)))

    def create_role(self, name: str, *member_of: str) -> str:
        """Create a role that can log in, such as create_role("gateway", "fairsched_node")."""
        self._execute(sql.SQL("CREATE ROLE {} LOGIN").format(sql.Identifier(name)))
        for group in member_of:
            self._execute(sql.SQL("GRANT {} TO {}").format(sql.Identifier(group), sql.Identifier(name)))
        return name

    def configure(self, settings: Settings) -> None:
        """ALTER SYSTEM, and return once every next statement will see it.  None resets a setting."""
        with self.connect() as connection:
            for name, value in settings.items():
                literal = sql.DEFAULT if value is None else sql.Literal(str(value))
                connection.execute(sql.SQL("ALTER SYSTEM SET {} TO {}").format(sql.Identifier(name), literal))
        self.reload()

    def reset_configuration(self) -> None:
        """Undo every configure()."""
        if "=" not in (self.data_directory / "postgresql.auto.conf").read_text():
            return
        self._execute(sql.SQL("ALTER SYSTEM RESET ALL"))
        self.reload()

    def reload(self) -> None:
        # The postmaster signals all of its children before it forks another.  So once a new backend
        # starts with the new files, every older one will read them before its next statement.
        def loaded_at() -> object:
            with self.connect() as connection:
                return connection.execute("SELECT pg_conf_load_time()").fetchone()

        before = loaded_at()
        self._execute(sql.SQL("SELECT pg_reload_conf()"))
        wait_until(lambda: loaded_at() != before, "the server to reload")

    def _execute(self, statement: sql.Composed | sql.SQL, database: str = "postgres") -> None:
        with self.connect(database) as connection:
            connection.execute(statement)

    def _is_ready(self, postmaster: subprocess.Popen[bytes]) -> bool:
        if postmaster.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{self.log()[-4000:]}")
        try:
            lines = (self.data_directory / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return lines[:1] == [str(postmaster.pid)] and lines[-1].strip() in ("ready", "standby")
