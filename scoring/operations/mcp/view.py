"""The address of the MCP server. Keys, their rate limit and their errors are those of the API."""

from importlib import import_module
from typing import Any

from django.http import HttpResponse
from rest_framework.request import Request

from qaproject.common.api import TooLarge
from qaproject.workspaces.api_views import WorkspaceView
from qaproject.workspaces.models import Role

MAX_REQUEST_BYTES = 64 * 1024


class McpView(WorkspaceView):
    write_role = Role.VIEWER  # MCP reads by POST.
    schema = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that asks for an event stream must get a 405, which tells it that there is none."""
        return super().perform_content_negotiation(request, force=True)

    def take_turn(self, request: Request) -> None:
        """Each read that a tool makes takes its own."""

    def post(self, request: Request) -> HttpResponse:
        if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_REQUEST_BYTES:
            raise TooLarge(f"A request may hold {MAX_REQUEST_BYTES // 1024} KB.")
        # The library loads with the first request, and not with every command.
        return import_module("scoring.operations.mcp.server").server(request._request)
