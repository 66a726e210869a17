"""Running an ordinary PostgreSQL with an extension that was built under ASan and UBSan."""

import os
import shlex
import subprocess
from pathlib import Path

REPORTS = "sanitizer-reports"


def are_wanted() -> bool:
    return "-fsanitize=" in os.environ.get("COPT", "")


def wrap_server(bindir: Path, root: Path) -> None:
    """ASan's runtime must be the first library in the process, whichever program starts the server."""
    directory = root / REPORTS
    directory.mkdir()
    directory.chmod(0o1777)
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()

    # The server frees nothing on exit, and a long quarantine would pass for a leak in the memory tests.
    options = (f"log_path={directory}/asan:abort_on_error=1:handle_sigill=1:"
               "detect_leaks=0:quarantine_size_mb=1")
    wrapper = bindir / "postgres"
    program = wrapper.rename(bindir / "postgres-real")
    libraries = shlex.quote(f"{runtime} {_build_starter(root)} ") + '"$LD_PRELOAD"'

    # The server keeps the wrapper's name, since "pg_ctl restart" runs the program that it recorded.
    wrapper.write_text(f'#!/bin/bash\nexport LD_PRELOAD={libraries} ASAN_OPTIONS={shlex.quote(options)}\n'
                       f'exec -a "$0" {shlex.quote(str(program))} "$@"\n')
    wrapper.chmod(0o755)


def _build_starter(root: Path) -> Path:
    """Build an empty library whose constructor starts ASan before any other constructor runs.

    Otherwise the first malloc() starts it, inside bindtextdomain(), and the server deadlocks.
    """
    library = root / "start-asan.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-fsanitize=address", "-Wl,-z,initfirst", "-o", library,
                    "-xc", os.devnull], check=True)
    return library


def reports(root: Path) -> list[str]:
    return [path.read_text(errors="replace") for path in sorted(root.glob(f"{REPORTS}/*"))]
