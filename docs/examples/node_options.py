"""The command line of node.py."""

import argparse
import os
import shutil
from pathlib import Path

LARGEST_RESULT = 256 * 2 ** 20  # the highest fairsched.max_payload_size


def parse_options(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", help="the node's id, which no other running node may have")
    parser.add_argument("command", nargs="+", help="what to run for each job")
    parser.add_argument("-d", "--dbname", default="", help="a connection string (default: PGHOST and so on)")
    parser.add_argument("--queue", action="append",
                        help="may be repeated, in order of preference (default: every queue)")
    parser.add_argument("--slots", type=int, default=os.cpu_count() or 1, help="jobs to run at once")
    parser.add_argument("--capacity", type=float, help="the node's relative size")
    parser.add_argument("--labels", help="a JSON object")
    parser.add_argument("--account", help="who is credited with the work")
    parser.add_argument("--wait", type=float, default=2, help="seconds that a request may block; 0 polls")
    parser.add_argument("--max-output", type=int, default=LARGEST_RESULT, metavar="BYTES",
                        help="a command that prints more is killed (default: 256 MB)")
    gateway = parser.add_argument_group("to work through a gateway, without a database login")
    gateway.add_argument("--gateway", metavar="URL")
    gateway.add_argument("--token-file", type=Path, metavar="FILE",
                         help="holds the node's token; if it is missing, --account signs up and writes it")
    gateway.add_argument("--invitation", help="needed to sign up at some gateways")
    options = parser.parse_args()

    if shutil.which(options.command[0]) is None:
        parser.error(f"cannot run {options.command[0]}")
    if not 0 <= options.wait <= 3600:
        parser.error("--wait must be from 0 to 3600")
    if (options.gateway is None) != (options.token_file is None):
        parser.error("--gateway and --token-file go together")
    if options.gateway is not None:
        if not options.gateway.startswith(("http://", "https://")):
            parser.error("--gateway must begin with https:// or http://")
        if options.dbname or options.labels:
            parser.error("a gateway chooses the database and the labels, so leave out --dbname and --labels")
    return options
