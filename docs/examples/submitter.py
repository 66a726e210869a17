#!/usr/bin/python3
"""Sends each line of its input to fairsched as a job, and prints the results in the same order.

    seq 1000000 | submitter.py squares > squares.jsonl

A line of input is one JSON value, and blank lines are skipped.  A line of output is an object with the job's
index and state, and its result or error.  The exit status is 1 if any job did not complete.

Neither this program nor the database holds more than --window jobs at a time.  If it is interrupted, run it
again with the same stream and input: it goes on where it stopped, and may repeat its last batch of output.
The role that it connects as needs only to be a member of fairsched_submitter.
"""

import argparse
import codecs
import itertools
import logging
import sys
import time
from collections.abc import Iterator
from typing import TextIO

import psycopg

import reconnect
from reconnect import Connection
from submitter_input import BadLine, Line, check_ahead, read_lines
from submitter_progress import ProgressLine

SHORTEST_GAP = 0.05  # between reads, in case the server lets no call wait

SUBMIT = """
    SELECT count(*)
    FROM fairsched.submit_jobs(%s::text[]::jsonb[], queue => %s, project => %s,
                               stream => %s, first_index => %s)"""

READ = """
    SELECT state,
           json_build_object('index', stream_index, 'state', state, 'result', result, 'error', error)::text
    FROM fairsched.await_results(%s, %s, %s, wait => '1s')"""

FIRST_DIFFERENCE = """
    SELECT min(stream_index - %(first)s)
    FROM fairsched.jobs
    WHERE stream = %(stream)s AND stream_index >= %(first)s AND stream_index < %(end)s
      AND payload <> (%(payloads)s::text[]::jsonb[])[stream_index - %(first)s + 1]"""


class OtherInput(Exception):
    """Going on would print another run's results as this one's, and then delete them."""

    def __init__(self, stream: str, difference: str) -> None:
        super().__init__(f'stream "{stream}" was made from other input: {difference}')
        self.add_note("Choose another name, or delete that stream with fairsched.drop_stream().")


class Submitter:
    """Its counters move only after a reply, and every call may be repeated, so no lost reply matters."""

    def __init__(self, options: argparse.Namespace, output: TextIO, progress: ProgressLine) -> None:
        self.options = options
        self.stream: str = options.stream
        self.total = check_ahead(options.encoding)
        self.lines: Iterator[Line] = read_lines(options.encoding)
        self.output = output
        self.progress = progress
        self.is_new: bool | None = None
        self.opened = False
        self.closed = False
        self.unsent: list[Line] = []
        self.inherited = 0  # jobs that an earlier run submitted
        self.submitted = 0
        self.printed = 0
        self.trimmed = 0
        self.unsuccessful = 0

    def serve(self, db: Connection) -> None:
        if not self.opened:
            self.open(db)
        try:
            self.pump(db)
        except BadLine as error:
            if self.is_new and self.printed == 0:
                self.drop(db)
            else:
                error.add_note(f'stream "{self.stream}" is kept: mend the line and run again, to go on')
            raise
        self.progress.update(self.printed, self.submitted, self.unsuccessful)
        self.drop(db)

    def pump(self, db: Connection) -> None:
        while not self.closed or self.printed < self.submitted:
            self.trim(db)
            self.fill_window(db)
            self.show_progress(db)
            if not self.print_results(db):
                time.sleep(SHORTEST_GAP)

    def open(self, db: Connection) -> None:
        """Create the stream, or skip the lines whose results an earlier run has printed and trimmed."""
        if self.is_new is None:
            found = db.execute("SELECT FROM fairsched.stream_status WHERE stream = %s", [self.stream])
            self.is_new = found.rowcount == 0
        self.submit(db, [])
        [(trimmed, self.inherited)] = db.execute(
            "SELECT first_index, submitted FROM fairsched.stream_status WHERE stream = %s", [self.stream])
        self.lines = itertools.islice(self.lines, trimmed, None)
        self.submitted = self.printed = self.trimmed = trimmed
        self.opened = True

    def fill_window(self, db: Connection) -> None:
        while not self.closed and self.submitted + self.options.batch <= self.printed + self.options.window:
            self.unsent = self.unsent or list(itertools.islice(self.lines, self.options.batch))
            if self.unsent:
                self.send(db, len(self.unsent))
            elif self.submitted < self.inherited:
                raise OtherInput(self.stream, f"it has {self.inherited} jobs, and this input has fewer")
            else:
                db.execute("SELECT fairsched.close_stream(%s)", [self.stream])
                self.closed = True

    def send(self, db: Connection, count: int) -> None:
        """Submit the first unsent lines.  If the server refuses one, find which by halving."""
        try:
            self.compare(db, self.unsent[:count])
            self.submit(db, self.unsent[:count])
        except psycopg.Error as error:
            if not reconnect.refuses_value(error):
                raise
            if count == 1:
                raise BadLine(self.unsent[0].number, f"refused: {reconnect.describe(error)}") from error
            self.send(db, count // 2)
            self.send(db, count - count // 2)
        else:
            self.submitted += count
            del self.unsent[:count]

    def compare(self, db: Connection, lines: list[Line]) -> None:
        """The server takes any line for a repeat of the job at its index, so check that it is one."""
        if self.submitted >= self.inherited:
            return
        [(offset,)] = db.execute(FIRST_DIFFERENCE, {
            "stream": self.stream, "first": self.submitted, "end": self.submitted + len(lines),
            "payloads": [line.text for line in lines]})
        if offset is not None:
            raise OtherInput(self.stream, f"line {lines[offset].number} differs")

    def submit(self, db: Connection, lines: list[Line]) -> None:
        db.execute(SUBMIT, [[line.text for line in lines], self.options.queue, self.options.project,
                            self.stream, self.submitted])

    def show_progress(self, db: Connection) -> None:
        if self.progress.is_due():
            [(finished,)] = db.execute("SELECT finished FROM fairsched.stream_status WHERE stream = %s",
                                       [self.stream])
            self.progress.update(finished, self.submitted if self.closed else self.total, self.unsuccessful)

    def print_results(self, db: Connection) -> bool:
        """Return whether there were any."""
        rows = db.execute(READ, [self.stream, self.printed, self.options.batch]).fetchall()
        if not rows:
            return False
        self.progress.erase()
        for state, line in rows:
            print(line, file=self.output)
            self.unsuccessful += state != "completed"
        self.printed += len(rows)
        self.output.flush()  # before the database's copy is deleted
        self.progress.draw()
        return True

    def trim(self, db: Connection) -> None:
        if self.trimmed < self.printed:
            db.execute("SELECT fairsched.trim_stream(%s, %s)", [self.stream, self.printed])
            self.trimmed = self.printed

    def drop(self, db: Connection) -> None:
        db.execute("SELECT fairsched.drop_stream(stream) FROM fairsched.stream_status WHERE stream = %s",
                   [self.stream])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stream", help="a name for this run; the stream is dropped at the end")
    parser.add_argument("-d", "--dbname", default="", help="a connection string (default: PGHOST and so on)")
    parser.add_argument("--queue", default="default")
    parser.add_argument("--project", help="(default: the one that the role owns, or else \"default\")")
    parser.add_argument("--encoding", default="utf-8-sig", help="of the input (default: UTF-8)")
    parser.add_argument("--batch", type=int, default=500, help="jobs to send, or results to read, at once")
    parser.add_argument("--window", type=int, default=10000, help="most jobs sent but not yet printed")
    options = parser.parse_args()
    if not 1 <= options.batch <= options.window:
        parser.error("--batch must be between 1 and --window")
    try:
        codecs.lookup(options.encoding)
    except LookupError as error:
        parser.error(str(error))
    return options


def main() -> int:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    options = parse_options()
    progress = ProgressLine()
    try:
        with open(sys.stdout.fileno(), "w", encoding="utf-8", closefd=False) as output:
            submitter = Submitter(options, output, progress)
            reconnect.run(options.dbname, submitter.serve)
    except psycopg.Error as error:
        sys.exit(f"submitter.py: {reconnect.describe(error)}")
    except (BadLine, OtherInput, OSError, UnicodeError) as error:
        sys.exit("\n".join([f"submitter.py: {error}", *getattr(error, "__notes__", [])]))
    except KeyboardInterrupt:
        sys.exit("submitter.py: interrupted; run it again with the same stream and input, to go on")
    finally:
        progress.end()
    return 1 if submitter.unsuccessful else 0


if __name__ == "__main__":
    sys.exit(main())
