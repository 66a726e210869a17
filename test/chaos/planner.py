"""A submitter of pipelines: a stream of jobs, and jobs that wait for it or for some of its jobs."""

import itertools

from clients import BACKLOG_LIMIT, DEPENDANT, Stage, Submitter
from journal import Row


class Planner(Submitter):
    """It deletes nothing, and every stream is closed, so no job has a reason to stay blocked."""

    def __init__(self, name: str, stage: Stage) -> None:
        super().__init__(name, stage)
        self.streams: list[str] = []

    def run(self) -> None:
        while not self.stage.calm.wait(self.chance.uniform(0, 0.06)):
            if not self.stage.lull.is_set():
                self.do_one_of({self.submit: 1, self.change_a_job: 2})
        self.submit_pipeline()  # which nobody cancels or rejects

    def submit(self) -> None:
        if self.backlog() < BACKLOG_LIMIT:
            self.submit_pipeline()

    def submit_pipeline(self) -> None:
        stream = f"{self.name}/map-{len(self.streams)}"
        self.streams.append(stream)
        payloads = list(itertools.islice(self.payloads, self.chance.randint(1, 3)))
        jobs = [row["job_id"] for row in
                self.insist("submit_batch", payloads=payloads, first_index=0, **self.options(stream))]
        jobs.append(self.submit_dependant([], stream))
        self.insist("close", stream=stream)
        jobs.append(self.submit_dependant(self.chance.choices(jobs, k=2), None))
        self.open_to_change = self.open_to_change[-30:] + jobs

    def submit_dependant(self, after_jobs: list[int], after_stream: str | None) -> int:
        [row] = self.insist("submit_dependant", payload=f"{DEPENDANT}/{next(self.payloads)}",
                            after_jobs=after_jobs, after_stream=after_stream, **self.options(None))
        return int(row["job_id"])

    def options(self, stream: str | None) -> Row:
        return super().options(stream) | {"queue": "default"}

    def read(self) -> bool:
        for stream in self.streams:
            self.insist("read", stream=stream, from_index=0, max_rows=10)
        return False
