"""A private copy of PostgreSQL, in a temporary directory, with the extension installed.

PostgreSQL finds its libraries and extensions relative to its programs.  So the programs are copied,
the rest is linked into the same relative places, and "make install" needs no rights.
"""

import atexit
import functools
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from harness import sanitizers
from harness.postgres import CHECKOUT, Postgres, locked

SUPERUSER = "postgres"

# The server refuses to run as root, so root lends it an account that owns nothing.
SERVER_ACCOUNT = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def as_server_account() -> dict[str, Any]:
    """Arguments for subprocess that run a program as the account that runs the servers."""
    if SERVER_ACCOUNT is None:
        return {}
    return {"user": SERVER_ACCOUNT.pw_uid, "group": SERVER_ACCOUNT.pw_gid, "extra_groups": []}


def give_to_server_account(path: Path) -> None:
    if SERVER_ACCOUNT is not None:
        subprocess.run(["chown", "-hR", f"{SERVER_ACCOUNT.pw_uid}:{SERVER_ACCOUNT.pw_gid}", path], check=True)


class Installation:
    def __init__(self, postgres: Postgres, root: Path) -> None:
        self.postgres = postgres
        self.root = root
        self.bindir = self.directory("bindir")

    @staticmethod
    @functools.cache
    def current() -> "Installation":
        """The installation that a parent process made, or else a new one that children will share."""
        if root := os.environ.get("FAIRSCHED_INSTALLATION"):
            return Installation(Postgres(), Path(root))
        installation = Installation.create(Postgres())
        installation.export()
        return installation

    @staticmethod
    def create(postgres: Postgres, with_extension: bool = True) -> "Installation":
        """Make an installation that lasts until this process exits."""
        root = Path(tempfile.mkdtemp(prefix="fairsched-"))
        atexit.register(shutil.rmtree, root, ignore_errors=True)
        root.chmod(0o755)
        os.umask(0o022)
        installation = Installation(postgres, root)
        installation._copy_postgres()
        installation._relocate_conda_build()
        installation._borrow_pgtap()
        if sanitizers.are_wanted():
            sanitizers.wrap_server(installation.bindir, root)
        if with_extension:
            postgres.make("install", f"DESTDIR={root}")
        return installation

    def directory(self, name: str) -> Path:
        """The private counterpart of pg_config's "bindir", "sharedir" and so on."""
        return self.root / self.postgres.directory(name).relative_to("/")

    def export(self) -> None:
        """Point child processes at this installation, and away from any server of the user's."""
        for name in [name for name in os.environ if name.startswith("PG") and not name.startswith("PG_")]:
            del os.environ[name]
        os.environ.update(
            FAIRSCHED_INSTALLATION=str(self.root),
            PG_CONFIG=self.postgres.pg_config,
            PGHOST=str(self.root),
            PATH=f"{self.bindir}{os.pathsep}{os.environ['PATH']}{os.pathsep}/usr/sbin",
            PYTHONPATH=str(CHECKOUT / "test"),
        )

    def scratch(self, prefix: str = "scratch") -> Path:
        """A new directory of the server account's, which may be unable to read the checkout."""
        directory = Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=self.root))
        give_to_server_account(directory)
        return directory

    def create_cluster(self, data_directory: Path) -> None:
        """Copy a cached cluster, which is several times quicker than initdb."""
        template = self.postgres.build_directory / "cluster" / "data"
        with locked(template.parent):
            if not template.exists():
                self._initdb(data_directory)
                shutil.copytree(data_directory, template.with_suffix(".new"), dirs_exist_ok=True)
                template.with_suffix(".new").rename(template)
                return
        subprocess.run(["cp", "-R", template, data_directory], check=True)
        data_directory.chmod(0o700)
        give_to_server_account(data_directory)

    def _initdb(self, data_directory: Path) -> None:
        subprocess.run([self.bindir / "initdb", "--no-sync", "--auth=trust", f"--username={SUPERUSER}",
                        "--encoding=UTF8", "--no-locale", data_directory],
                       check=True, timeout=120, cwd=self.root, stdout=subprocess.DEVNULL,
                       **as_server_account())

    def _copy_postgres(self) -> None:
        shutil.copytree(self.postgres.directory("bindir"), self.bindir, symlinks=True)
        extensions = self.postgres.directory("sharedir") / "extension"
        for source in (extensions, extensions.parent, *map(self.postgres.directory, ("pkglibdir", "libdir"))):
            # The system's library directory is searched anyway; a private one is found through an rpath.
            if not source.match("/usr/lib/*-linux-*"):
                self._link_entries(source)

    def _relocate_conda_build(self) -> None:
        """conda writes its prefix into a padded space in each program, which defeats the relative search.

        The padding leaves room to write the private directories there instead.
        """
        private = subprocess.check_output([self.bindir / "pg_config", "--pkglibdir"], text=True).strip()
        if Path(private).resolve() == self.directory("pkglibdir").resolve():
            return
        prefix = bytes(self.root)
        for program in (self.bindir / "postgres", self.bindir / "pg_config"):
            image = program.read_bytes()
            for path in (bytes(self.postgres.directory(name)) + b"\0" for name in ("pkglibdir", "sharedir")):
                image = image.replace(path + bytes(len(prefix)), prefix + path)
            program.write_bytes(image)

    def _borrow_pgtap(self) -> None:
        """pgTAP is plain SQL, so Debian's serves a PostgreSQL from elsewhere too."""
        for file in Path("/usr/share/postgresql").glob("*/extension/pgtap*"):
            if not (link := self.directory("sharedir") / "extension" / file.name).exists():
                link.symlink_to(file)

    def _link_entries(self, source: Path) -> None:
        target = self.root / source.relative_to("/")
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            if not entry.name.startswith("fairsched") and not os.path.lexists(target / entry.name):
                (target / entry.name).symlink_to(entry)
