"""A PostgreSQL on this machine, and building the extension for it outside the source tree."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# For a make of our own: an outer make's flags name a job server that does not reach this far.
FRESH_MAKE = ["env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "make", "--silent"]


class Postgres:
    """What one pg_config describes.  PG_CONFIG chooses the default."""

    def __init__(self, pg_config: str | None = None) -> None:
        name = pg_config or os.environ.get("PG_CONFIG") or "pg_config"
        if not (path := shutil.which(name)):
            sys.exit(f'{name} was not found: run "make setup", or set PG_CONFIG')
        self.pg_config = os.path.abspath(path)
        report = subprocess.check_output([path], text=True)
        self._facts = dict(re.findall(r"^(\S+) = (.*)$", report, re.MULTILINE))
        self.major = int(re.findall(r"\d+", self._facts["VERSION"])[0])

        # COPT is PGXS's variable for extra flags.  Objects made with different ones must not mix.
        self._variables = [f"{name}={os.environ.get(name, '')}" for name in ("COPT", "WERROR")]
        flavour = zlib.crc32(" ".join([report, *self._variables]).encode())
        self.build_directory = CHECKOUT / "build" / f"pg{self.major}-{flavour:08x}"

    def directory(self, name: str) -> Path:
        """The path that pg_config gives for "bindir", "sharedir" and so on."""
        return Path(self._facts[name.upper()])

    def make(self, *arguments: str) -> None:
        """Run the top Makefile in the build directory."""
        command = [*FRESH_MAKE, f"--jobs={os.cpu_count()}", "--file=../../Makefile",
                   f"PG_CONFIG={self.pg_config}", *self._variables, *arguments]
        with locked(self.build_directory):
            if not (self.build_directory / "fairsched.so").exists():
                print(f"Building fairsched for {self._facts['VERSION']}", file=sys.stderr)
            command += self._adapt_to_this_machine()
            if subprocess.call(command, cwd=self.build_directory, stdout=sys.stderr):
                sys.exit(f"make failed for {self._facts['VERSION']}")

    def _adapt_to_this_machine(self) -> list[str]:
        """conda-forge's PostgreSQL remembers a compiler, and a C library, that are not here."""
        if shutil.which(self._facts["CC"].split()[0]):
            return []
        shim = self.build_directory / "xlocale.h"
        if not shim.exists():
            shim.write_text("#include <locale.h>\n")
        complaints = subprocess.run(["gcc", *self._facts["CFLAGS"].split(), "-E", "-"], input="", text=True,
                                    capture_output=True, env={**os.environ, "LC_ALL": "C"}).stderr
        unknown = re.findall(r"unrecognized command-line option '(.*?)'", complaints)
        flags = [flag for flag in self._facts["CFLAGS"].split() if flag not in unknown]
        return ["CC=gcc", f"CFLAGS={' '.join(flags)} $(COPT)"]


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Create a directory, and keep other runs in this checkout out of it."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
