"""Every way in which a request is refused, as a status and a JSON body."""

import logging
import math

import psycopg
from aiohttp import web
from aiohttp.typedefs import Handler

CODES = {400: "bad_request", 401: "bad_token", 403: "forbidden", 404: "not_found", 405: "bad_request",
         408: "bad_request", 409: "name_taken", 413: "too_large", 429: "too_many_requests",
         500: "internal_error", 503: "unavailable"}

# By SQLSTATE, or by its class.  These are the caller's doing, so it is told what the database said.
CALLERS_FAULTS = {"22": 400, "23505": 409, "42501": 403, "42704": 404, "54": 413}
# A broken connection, a standby, a deadlock, a full disk, an update under way, a timeout or a shutdown.
PASSING_FAULTS = ("08", "25006", "40", "53", "55", "57", "58")
RETRY_SECONDS = 2

log = logging.getLogger("gateway")


class Refusal(Exception):
    def __init__(self, status: int, message: str, *, code: str | None = None, sqlstate: str | None = None,
                 retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code or CODES.get(status, "bad_request")
        self.sqlstate = sqlstate
        self.retry_after = retry_after

    def response(self) -> web.Response:
        body = {"error": self.code, "message": str(self)}
        if self.sqlstate:
            body["sqlstate"] = self.sqlstate
        response = web.json_response(body, status=self.status)
        if self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        if self.retry_after is not None:
            response.headers["Retry-After"] = str(math.ceil(self.retry_after))
        return response


def unavailable() -> Refusal:
    return Refusal(503, "the database is down or busy", retry_after=RETRY_SECONDS)


def from_database(error: psycopg.Error) -> Refusal:
    sqlstate = error.sqlstate or ""
    if status := CALLERS_FAULTS.get(sqlstate) or CALLERS_FAULTS.get(sqlstate[:2]):
        return Refusal(status, error.diag.message_primary or "", sqlstate=sqlstate)

    # Only the first line is logged: the rest may quote a lease id or a result.
    log.warning("the database failed: %s", str(error).partition("\n")[0])
    if sqlstate.startswith(PASSING_FAULTS) or (not sqlstate and isinstance(error, psycopg.OperationalError)):
        return unavailable()
    return Refusal(500, "the gateway's log has the reason")


@web.middleware
async def as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as refusal:
        return refusal.response()
    except web.HTTPClientError as error:
        return Refusal(error.status, error.reason.lower()).response()
