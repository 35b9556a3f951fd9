from django.urls import path

from scoring.operations import pages as views
from scoring.operations.mcp.view import McpView
from scoring.operations.retention.pages import retention
from scoring.operations.workspaces import pages as workspaces

pages = [
    path("settings/retention/", retention, name="retention"),
    path("settings/delete/", workspaces.delete, name="workspace-delete"),
]
public = [
    path("workspaces/", workspaces.index, name="workspaces"),
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
    path("mcp", McpView.as_view(), name="mcp"),
]
