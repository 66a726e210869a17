"""These tests are many and short, so each gets a copy of one database instead of creating the extension."""

import pytest


@pytest.fixture(scope="module")
def template(server, request):
    """None where the sweeper runs, since it would connect to the template."""
    if getattr(request.module, "SETTINGS", {}).get("fairsched.sweep_interval") == 0:
        return server.create_database("pristine")
    return None
