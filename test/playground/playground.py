"""Start a throwaway server and the gateway, and have two projects draw pictures in volunteers' browsers."""

import argparse
import shlex
import sys
import time
from pathlib import Path

from harness import CHECKOUT, Server, processes
from harness.gateway import Gateway
from pictures import SCENES, Picture

SETTINGS = {
    "fairsched.lease_duration": "10s",
    "fairsched.retention": "2h",  # every result is a tile of 16 kB
}
REFRESH_SECONDS = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets in the phones on your network")
    parser.add_argument("--port", default="0", help="by default, a free one")
    parser.add_argument("--samples", type=int, default=14, choices=range(1, 101), metavar="N",
                        help="along each side of a pixel; more make longer jobs (default: %(default)s)")
    parser.add_argument("--gallery", type=Path, default=CHECKOUT / "build" / "playground",
                        metavar="DIRECTORY", help="where the pictures go")
    arguments = parser.parse_args()
    arguments.gallery.mkdir(parents=True, exist_ok=True)

    with Server(SETTINGS) as server, server.connect(database := server.create_database("playground")) as db:
        pictures = [Picture(db, scene, arguments.samples, arguments.gallery) for scene in SCENES]
        try:
            gateway = Gateway(server, database, "--host", arguments.host, "--port", arguments.port,
                              "--gallery", str(arguments.gallery), "--refresh", str(REFRESH_SECONDS),
                              "--report")
        except RuntimeError as error:
            sys.exit(str(error))
        with gateway:
            shares = " and ".join(f'"{scene.project}" (share {scene.share})' for scene in SCENES)
            print(f"Two projects have pictures to draw: {shares}.\n\n"
                  f"    Open {gateway.url} and press Start.\n\n"
                  "A private window joins as another volunteer.\n"
                  f"The fairness report:  {gateway.url}report\n"
                  f"The database:         psql {shlex.quote(server.conninfo(database))}\n"
                  "Ctrl-C stops everything and removes the server.", flush=True)
            while gateway.process.poll() is None:
                for picture in pictures:
                    picture.advance()
                time.sleep(REFRESH_SECONDS / 2)
            sys.exit(f"The gateway has stopped:\n{gateway.log()}")


if __name__ == "__main__":
    processes.exit_on_signals()
    main()
