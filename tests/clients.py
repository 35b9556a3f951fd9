from django.test import Client
from rest_framework.test import APIClient

from qaproject.workspaces.models import ApiKey, Role


def api_client(workspace, role=Role.ADMIN):
    _, token = ApiKey.issue(workspace=workspace, name="Test", role=role)
    client = APIClient()
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    return client


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def call_tool(client, name, **arguments):
    """An MCP tool's reply, or the text of its error."""
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    result = client.post("/mcp", message, HTTP_MCP_PROTOCOL_VERSION="2025-06-18").json()["result"]
    return result["content"][0]["text"] if result["isError"] else result["structuredContent"]
