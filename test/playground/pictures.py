"""A project that draws a fractal in tiles, frame after frame, each closer than the last."""

import base64
import itertools
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from psycopg.types.json import Jsonb

from harness import Connection

TILE = 64  # pixels
COLUMNS, ROWS = 9, 6
WIDTH, HEIGHT = COLUMNS * TILE, ROWS * TILE
ZOOM = 2
OPAQUE, FADED = 255, 60
JOBS_AHEAD = COLUMNS * ROWS


@dataclass(frozen=True)
class Scene:
    project: str
    share: float
    centre: complex
    width: float  # of the first frame
    frames: int  # before it starts again
    hue: float
    julia: complex | None = None


SCENES = [
    Scene("Seahorse valley", 2, -0.743643887 + 0.131825904j, 0.012, 10, 0.4),
    Scene("Julia set", 1, 0j, 3.1, 4, 0.3, julia=-0.7269 + 0.1889j),
]


@dataclass(frozen=True)
class Tile:
    frame: int
    column: int
    row: int


def tiles() -> Iterator[Tile]:
    """Each frame from the middle outwards."""
    places = sorted(itertools.product(range(COLUMNS), range(ROWS)),
                    key=lambda place: abs(complex(place[0] - (COLUMNS - 1) / 2, place[1] - (ROWS - 1) / 2)))
    return (Tile(frame, *place) for frame in itertools.count() for place in places)


class Picture:
    """Keeps its project supplied with jobs, and paints their results over the faded frame before."""

    def __init__(self, db: Connection, scene: Scene, samples: int, gallery: Path) -> None:
        self.db = db
        self.scene = scene
        self.samples = samples
        self.file = gallery / f"{scene.project}.png"
        self.to_submit = tiles()
        self.submitted: dict[int, Tile] = {}
        self.frame = 0
        self.rows = [bytearray(4 * WIDTH) for _ in range(HEIGHT)]  # RGBA, so transparent at first
        db.execute("SELECT fairsched.create_project(%s, %s)", [scene.project, scene.share])
        self.save()

    def advance(self) -> None:
        finished = self.db.execute("""SELECT job_id, state::text, result FROM fairsched.jobs
                                      WHERE job_id = ANY (%s::bigint[]) AND finished_at IS NOT NULL
                                      ORDER BY job_id""",
                                   [list(self.submitted)]).fetchall()
        for job_id, state, result in finished:
            if state != "completed":
                self.db.execute("SELECT fairsched.retry_job(%s)", [job_id])
            elif pixels := decode(result):
                self.paint(self.submitted.pop(job_id), pixels)
            else:
                self.db.execute("SELECT fairsched.reject_result(%s, 'not a tile')", [job_id])
        if finished:
            self.save()
        for tile in itertools.islice(self.to_submit, JOBS_AHEAD - len(self.submitted)):
            [(job_id,)] = self.db.execute("SELECT fairsched.submit_job(%s, project => %s)",
                                          [Jsonb(self.payload(tile)), self.scene.project])
            self.submitted[job_id] = tile

    def payload(self, tile: Tile) -> dict[str, object]:
        """What the gateway's compute.js takes."""
        scene, depth = self.scene, tile.frame % self.scene.frames
        step = scene.width / ZOOM**depth / WIDTH
        return {"x": scene.centre.real + step * (tile.column * TILE - WIDTH / 2),
                "y": scene.centre.imag - step * (tile.row * TILE - HEIGHT / 2),
                "step": step, "size": TILE, "samples": self.samples, "iterations": 1200 + 200 * depth,
                "hue": scene.hue, "julia": scene.julia and [scene.julia.real, scene.julia.imag]}

    def paint(self, tile: Tile, pixels: bytes) -> None:
        if tile.frame < self.frame:
            return  # too late: the picture has moved on
        if tile.frame > self.frame:
            self.frame = tile.frame
            for row in self.rows:
                row[3::4] = bytes([FADED]) * WIDTH
        for y in range(TILE):
            line = bytearray([OPAQUE]) * (4 * TILE)
            for colour in range(3):
                line[colour::4] = pixels[3 * TILE * y + colour:3 * TILE * (y + 1):3]
            self.rows[tile.row * TILE + y][4 * TILE * tile.column:4 * TILE * (tile.column + 1)] = line

    def save(self) -> None:
        # Renamed into place, so that the gateway never serves half a file.
        draft = self.file.with_suffix(".new")
        draft.write_bytes(png(self.rows))
        draft.replace(self.file)


def decode(result: object) -> bytes | None:
    """A result is a volunteer's word, and may be anything."""
    try:
        pixels = base64.b64decode(result, validate=True) if isinstance(result, str) else b""
    except ValueError:
        return None
    return pixels if len(pixels) == 3 * TILE * TILE else None


def png(rows: list[bytearray]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows), 1)) + chunk(b"IEND", b""))
