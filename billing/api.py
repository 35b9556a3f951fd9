from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from billing.usage import Usage, usage_of
from qaproject.workspaces.api_views import WorkspaceView, respond


class UsageView(WorkspaceView):
    @extend_schema(summary="This month's usage", responses=Usage)
    def get(self, request: Request) -> Response:
        return respond(usage_of(self.workspace))
