#!/usr/bin/python3
"""Let volunteers be fairsched nodes over HTTP, from a browser or from node.py.

Run schema.sql first, and connect as the role that it makes.  Put a TLS proxy in front before strangers come.
"""

import argparse
import asyncio
import ipaddress
import logging
import math
import signal
import sys
from pathlib import Path

import psycopg
from aiohttp import web
from aiohttp.typedefs import Handler

import refusals
import website
from api import Api
from database import Database

BACKLOG = 1024


@web.middleware
async def to_the_end(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Some versions of aiohttp cancel a handler whose client leaves.  A closing tab's calls must count."""
    async def handle() -> web.StreamResponse:
        return await handler(request)

    task = asyncio.create_task(handle())
    request.app["handlers"].add(task)  # the loop keeps only a weak reference
    task.add_done_callback(request.app["handlers"].discard)
    return await asyncio.shield(task)


def make_application(database: Database, options: argparse.Namespace) -> web.Application:
    api = Api(database, options)
    application = web.Application(middlewares=[to_the_end, refusals.as_json])
    application["handlers"] = set()
    application.add_routes([*api.routes(), *website.Website(database, options, api.by_address).routes()])
    application.on_response_prepare.append(website.add_headers)
    return application


async def serve(options: argparse.Namespace) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    database = Database(options.dbname, options.pool, dict(options.leaf), options.token_cache)
    # A compressed body is not unpacked, since a small one can stand for gigabytes.
    runner = web.AppRunner(make_application(database, options), access_log=None, auto_decompress=False)
    await runner.setup()
    try:
        await web.TCPSite(runner, options.host, options.port, backlog=BACKLOG).start()
        host, port = runner.addresses[0][:2]
        print(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}/", flush=True)
        await stopping.wait()
    finally:
        await runner.cleanup()
        await database.close()


def check_database(conninfo: str) -> None:
    """A database that is down may come up, but one that lacks the schema needs the operator."""
    try:
        with psycopg.connect(conninfo, connect_timeout=5) as connection:
            connection.execute("SELECT FROM gateway.identify('')")
    except psycopg.OperationalError as error:
        refusals.log.warning("starting without the database: %s", error)
    except psycopg.Error as error:
        sys.exit(f"gateway.py: {error.diag.message_primary or error}\n"
                 "Check --dbname: the database needs schema.sql, and the role is \"gateway\".")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def leaf(text: str) -> tuple[str, str]:
    name, conninfo = text.split("=", 1)
    return name, conninfo


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)

    def option(name: str, default: float, metavar: str, about: str) -> None:
        parser.add_argument(name, type=count if isinstance(default, int) else positive, default=default,
                            metavar=metavar, help=f"{about} (default: {default:.10g})")

    parser.add_argument("-d", "--dbname", default="", help="a connection string (default: PGHOST and so on)")
    parser.add_argument("--leaf", type=leaf, action="append", default=[], metavar="NAME=CONNINFO",
                        help="a leaf of the root that --dbname names; repeat it for each")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8080, help="0 takes a free one (default: %(default)s)")
    parser.add_argument("--proxy", type=ipaddress.ip_network, action="append", default=[], metavar="NETWORK",
                        help="believe X-Forwarded-For from this address or network; may be repeated")
    parser.add_argument("--invitations", action="store_true", help="let nobody sign up without one")
    option("--pool", 16, "N", "connections to the database")
    option("--rate", 50.0, "N", "requests a second from an account, or from an address without a token")
    option("--sign-ups", 10, "N", "accounts that one address may make in an hour")
    option("--tokens", 100, "N", "tokens that an account may have")
    option("--max-body", 2**20, "BYTES", "the largest request")
    option("--max-wait", 5.0, "SECONDS", "the longest that a call waits; keep it below statement_timeout")
    option("--token-cache", 60.0, "SECONDS", "how long a token is believed before it is looked up again")
    option("--refresh", 30.0, "SECONDS", "how long the credit and the report are kept")
    parser.add_argument("--compute", type=Path, default=website.PAGE / "compute.js", metavar="FILE",
                        help="the JavaScript that does a job in the browser (default: draws fractals)")
    parser.add_argument("--page-queue", action="append", metavar="QUEUE",
                        help="a queue whose jobs it can do; may be repeated (default: default)")
    parser.add_argument("--gallery", type=Path, metavar="DIRECTORY", help="show its PNG files on the page")
    parser.add_argument("--report", action="store_true", help="show anyone the fairness report")
    options = parser.parse_args()
    if not 0 <= options.port < 2**16:
        parser.error("--port must be from 0 to 65535")
    if not options.compute.is_file():
        parser.error(f"{options.compute} is not a file")
    if options.gallery and not options.gallery.is_dir():
        parser.error(f"{options.gallery} is not a directory")
    return options


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    options = parse_options()
    check_database(options.dbname)
    try:
        asyncio.run(serve(options))
    except OSError as error:
        sys.exit(f"gateway.py: {error}")


if __name__ == "__main__":
    main()
