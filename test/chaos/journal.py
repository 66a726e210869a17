"""What the clients of a chaos run asked and were told, and what the server held at the end."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = dict[str, Any]


@dataclass
class Call:
    """One statement.  With neither rows nor an error, its connection broke and it may have committed."""

    client: str
    kind: str
    args: Row
    began: float
    ended: float = 0
    rows: list[Row] | None = None
    error: str | None = None

    @property
    def in_doubt(self) -> bool:
        return self.rows is None and self.error is None


@dataclass
class Journal:
    calls: list[Call] = field(default_factory=list)
    quorums: dict[str, list[int]] = field(default_factory=dict)  # each queue's least and greatest
    max_running: dict[str, int] = field(default_factory=dict)  # of the projects where it never changes
    raced_queues: list[str] = field(default_factory=list)  # those with backup_after
    accounts: list[str] = field(default_factory=list)  # of the nodes that keep asking for work
    jobs: list[Row] = field(default_factory=list)
    assignments: list[Row] = field(default_factory=list)
    usage: list[Row] = field(default_factory=list)
    project_usage: list[Row] = field(default_factory=list)
    server_log: list[str] = field(default_factory=list)

    def of_kind(self, *kinds: str) -> Iterator[Call]:
        return (call for call in self.calls if call.kind in kinds)

    def replies(self, *kinds: str) -> Iterator[tuple[Call, Row]]:
        return ((call, row) for call in self.of_kind(*kinds) for row in call.rows or ())

    def dumps(self) -> str:
        return json.dumps(self, default=vars)

    @classmethod
    def loads(cls, text: str) -> "Journal":
        fields = json.loads(text)
        fields["calls"] = [Call(**call) for call in fields["calls"]]
        return cls(**fields)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.dumps())
