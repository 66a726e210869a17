"""A submitter whose streams are batches: closed at once, limited in time, and changed as a whole."""

from clients import BACKLOG_LIMIT, QUEUES, Client, Stage
from harness import wait_until


class Batcher(Client):
    def __init__(self, name: str, stage: Stage) -> None:
        super().__init__(name, stage)
        self.streams: list[str] = []

    def run(self) -> None:
        self.submit()
        while not self.stage.calm.wait(self.chance.uniform(0, 0.1)):
            if not self.stage.lull.is_set():
                self.do_one_of({self.submit_if_room: 3, self.cancel: 1, self.retry: 2})

    def submit_if_room(self) -> None:
        if self.backlog() < BACKLOG_LIMIT:
            self.submit()

    def submit(self) -> None:
        stream = f"{self.name}-{len(self.streams)}"
        payloads = [f"{stream}/{number}" for number in range(self.chance.randint(1, 4))]
        rows = self.insist("submit_limited", payloads=payloads, stream=stream, project=None, delay=0,
                           queue=self.chance.choice(QUEUES), first_index=0,
                           costs=[self.chance.choice([0.5, 1.0, 4.0]) for _ in payloads],
                           lifetime=self.chance.choice([None, 0, 30, 100, 300]),
                           max_runtime=self.chance.choice([None, 100]))
        self.streams.append(stream)
        self.call("alter_job", job_id=self.chance.choice(rows)["job_id"], priority=self.chance.randint(-2, 2),
                  delay=self.chance.choice([None, 0, 50]))
        self.insist("close_stream", stream=stream)

    def cancel(self) -> None:
        stream = self.chance.choice(self.streams[-2:])
        if self.call("cancel_stream", stream=stream).rows:
            self.insist("batch_status", stream=stream)

    def retry(self) -> None:
        self.call("retry_stream", stream=self.chance.choice(self.streams[-4:]))

    def collect(self) -> None:
        """Once every job has finished."""
        wait_until(lambda: not self.insist("unannounced"), "the sweeper to find the streams finished")
        for stream in self.streams:
            self.insist("read", stream=stream, from_index=0, max_rows=100)
            self.insist("final_batch_status", stream=stream)
