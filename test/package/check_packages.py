"""However it is installed, outside the checkout, the extension leases a job.

"make test-package" makes the packages and runs this; it compiles too much to be part of "make test".
"""

import json
import os
import re
import subprocess

import pytest

from harness import CHECKOUT, Installation, Server
from harness.postgres import FRESH_MAKE, Postgres

VERSION = re.search(r"default_version = '(.*)'", (CHECKOUT / "fairsched.control").read_text())[1]
DIST = CHECKOUT / "build" / "dist"


def run(*command):
    subprocess.run(command, check=True)


@pytest.fixture
def installation():
    """A private PostgreSQL that lacks the extension."""
    installation = Installation.create(Postgres(), with_extension=False)
    assert not list(installation.root.rglob("fairsched*"))
    return installation


@pytest.fixture
def unpacked(tmp_path):
    run("tar", "--extract", "--file", DIST / f"fairsched-{VERSION}.tar.gz", "--directory", tmp_path)
    return tmp_path / f"fairsched-{VERSION}"


def make_install(source, installation, flags=""):
    """Unoptimised, which is quicker.  The Debian package is built with the usual flags."""
    run(*FRESH_MAKE, f"--jobs={os.cpu_count()}", f"--directory={source}", "install", f"COPT=-O0 {flags}",
        f"DESTDIR={installation.root}")


def assert_leases_a_job(installation):
    with Server(installation=installation) as server, server.connect() as db:
        db.execute("CREATE EXTENSION fairsched VERSION '0.1.0'")
        db.execute("ALTER EXTENSION fairsched UPDATE")
        db.execute("DROP EXTENSION fairsched")
        db.execute("CREATE EXTENSION fairsched")
        versions = "SELECT version FROM pg_available_extension_versions WHERE name = 'fairsched_cluster'"
        assert db.execute(versions).fetchall() == [(VERSION,)]
        db.execute("SELECT fairsched.register_node('node')")
        db.execute("SELECT fairsched.submit_job('42')")
        [(lease_id, payload)] = db.execute("SELECT lease_id, payload FROM fairsched.lease_next_job('node')")
        assert payload == 42
        assert db.execute("SELECT fairsched.complete_job(%s)", [lease_id]).fetchone() == (True,)


def test_the_archive_has_what_pgxn_requires_of_its_metadata(unpacked):
    meta = json.loads((unpacked / "META.json").read_text())
    assert all(meta[key] for key in ("name", "abstract", "maintainer", "license"))
    assert meta["meta-spec"]["version"] == "1.0.0"
    assert re.fullmatch(r"\d+\.\d+\.\d+", VERSION)
    extension = meta["provides"]["fairsched"]
    assert meta["version"] == extension["version"] == VERSION
    assert (unpacked / extension["file"]).is_file()
    assert (unpacked / extension["docfile"]).is_file()


def test_installed_from_the_archive(installation, unpacked):
    make_install(unpacked, installation)
    assert_leases_a_job(installation)


def test_linked_again_without_link_time_optimisation(installation, unpacked):
    make_install(unpacked, installation)
    (unpacked / "fairsched.so").unlink()
    make_install(unpacked, installation, "-fno-lto")
    assert_leases_a_job(installation)


def test_installed_from_a_clone(installation, tmp_path):
    run("git", "clone", "--quiet", CHECKOUT.as_uri(), tmp_path)
    make_install(tmp_path, installation)
    assert_leases_a_job(installation)


def test_installed_from_the_debian_package(installation):
    (package,) = DIST.glob(f"postgresql-{installation.postgres.major}-fairsched_{VERSION}-*.deb")
    run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, installation.root)
    assert_leases_a_job(installation)
