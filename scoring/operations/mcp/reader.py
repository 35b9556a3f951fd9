"""How a tool reads: through the API's own views, with the caller's key, so it sees what that key may and no more."""

import copy
import json
from typing import Any, cast
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, QueryDict
from django.urls import resolve, reverse

from qaproject.workspaces.models import Workspace


class Refused(Exception):
    """Says what is wrong with a tool's arguments, so that the assistant can try again."""


class Reader:
    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.workspace: Workspace = cast(Any, request).auth.workspace

    def get(self, path: str, **query: Any) -> Any:
        inner: Any = copy.copy(self.request)
        inner.method, inner.GET = "GET", QueryDict(urlencode(query))
        inner.META = {**inner.META, "QUERY_STRING": urlencode(query), "HTTP_ACCEPT": "application/json"}
        route: Any = resolve(f"/qa/{path}")
        # The request that carries the tool call has been counted already.
        answer = route.func.cls.as_view(throttle_classes=[])(inner, **route.kwargs).render()
        if answer.status_code == 404:
            raise Refused("This key's workspace has nothing with that id.")
        if answer.status_code != 200:
            raise Refused(answer.content.decode())
        return json.loads(answer.content)

    def page(self, route: str, *ids: str, **query: Any) -> str:
        url = settings.PUBLIC_URL + reverse(route, args=[self.workspace.slug, *ids])
        return f"{url}?{urlencode(query)}" if query else url
