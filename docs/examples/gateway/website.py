"""What anyone may fetch: the volunteer's page, its pictures and the fairness report."""

import argparse
import contextlib
import math
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from database import Database
from limits import RateLimit, client_address
from slow import SharedAnswer

PAGE = Path(__file__).resolve().parent / "page"
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; base-uri 'none'; "
                               "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
SHORTEST_REPORT_REFRESH = 10


class Website:
    def __init__(self, database: Database, options: argparse.Namespace, by_address: RateLimit) -> None:
        self.options = options
        self.by_address = by_address
        self.files = {**{path.name: path for path in PAGE.iterdir() if path.suffix in TYPES},
                      "": PAGE / "index.html", "compute.js": options.compute}
        self.latest_report: SharedAnswer[str] = SharedAnswer(
            lambda: database.home.value("SELECT gateway.report()"), options.refresh)

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, Handler] = {"/about": self.about, "/gallery/{name}": self.picture,
                                        **{f"/{name}": self.file for name in self.files}}
        if self.options.report:
            handlers["/report"] = self.report
        return [web.get(path, self.limited(handler)) for path, handler in handlers.items()]

    def limited(self, handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            self.by_address.take(client_address(request, self.options.proxy))
            return await handler(request)

        return handle

    async def file(self, request: web.Request) -> web.StreamResponse:
        path = self.files[request.path[1:]]
        return web.Response(body=path.read_bytes(), content_type=TYPES.get(path.suffix, TYPES[".js"]),
                            charset="utf-8")

    async def about(self, _request: web.Request) -> web.Response:
        """What the page needs to know of this gateway."""
        pictures = []
        for name, path in self.pictures().items():
            with contextlib.suppress(FileNotFoundError):
                pictures.append({"name": name, "version": str(path.stat().st_mtime_ns)})
        return web.json_response({"invitations": self.options.invitations, "report": self.options.report,
                                  "queues": self.options.page_queue or ["default"],
                                  "max_body": self.options.max_body, "refresh": self.options.refresh,
                                  "pictures": pictures})

    async def picture(self, request: web.Request) -> web.StreamResponse:
        if (path := self.pictures().get(request.match_info["name"])) is None:
            raise web.HTTPNotFound()
        return web.Response(body=path.read_bytes(), content_type="image/png")

    async def report(self, _request: web.Request) -> web.Response:
        refresh = max(math.ceil(self.options.refresh), SHORTEST_REPORT_REFRESH)
        return web.Response(text=await self.latest_report.get(), content_type="text/html",
                            headers={"Content-Security-Policy": REPORT_POLICY, "Refresh": str(refresh)})

    def pictures(self) -> dict[str, Path]:
        gallery: Path | None = self.options.gallery
        return {path.stem: path for path in sorted(gallery.glob("*.png"))} if gallery else {}


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
