from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from qaproject.common.api import respond
from scoring.insights.fixes.actions import ask_for_fix
from scoring.insights.fixes.documents import FixDocument, fix_document
from scoring.insights.themes.api import ThemePartView


class FixView(ThemePartView):
    @extend_schema(summary="Read a theme's suggested fix, and its brief", responses=FixDocument)
    def get(self, request: Request, theme_id: UUID) -> Response:
        return respond(fix_document(self.theme(theme_id)))

    @extend_schema(summary="Ask the LLM to suggest a fix", request=None, responses={202: FixDocument})
    def post(self, request: Request, theme_id: UUID) -> Response:
        theme = self.theme(theme_id)
        ask_for_fix(theme=theme, actor=self.key)
        return respond(fix_document(theme), 202)
