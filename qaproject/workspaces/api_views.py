"""The base of every API view."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.exceptions import NotFound, Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from qaproject.common.api import NewestFirst, Page, check_parameters, measure_chunked_body, respond
from qaproject.common.turns import TooManyAtOnce, Turns
from qaproject.workspaces.access import needed_role
from qaproject.workspaces.api_access import key_of
from qaproject.workspaces.models import ApiKey, Role, Workspace

Form = TypeVar("Form", bound=forms.Form)
# With two, PostgreSQL stores one batch while Python reads the next. Reads have a line of their own.
WRITERS, READERS = Turns(at_once=2), Turns(at_once=3)


class WorkspaceView(APIView):
    """Any key may read and an admin key may write, unless a view sets `read_role` or `write_role`.

    A method takes only the query parameters that its `extend_schema` declares.
    """

    @property
    def key(self) -> ApiKey:
        return key_of(self.request)

    @property
    def workspace(self) -> Workspace:
        return self.key.workspace

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """DRF would take `?format=` for the name of a renderer, and answer 404."""
        return super().perform_content_negotiation(request, force or "format" in request.query_params)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._until_answered:
            return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.query_params and hasattr(self, method := str(request.method).lower()):
            check_parameters(request.query_params, self.parameters(method))
        self.take_turn(request)
        measure_chunked_body(request._request)

    def take_turn(self, request: Request) -> None:
        # What a viewer may post, as to MCP, is a read.
        turns = READERS if needed_role(self, request.method) == Role.VIEWER or request.method == "GET" else WRITERS
        try:
            self._until_answered.enter_context(turns.take(self.workspace.pk))
        except TooManyAtOnce:
            raise Throttled(5, "This workspace has too many requests under way at once.") from None

    @classmethod
    def parameters(cls, method: str) -> list[OpenApiParameter]:
        if not (described := getattr(getattr(cls, method), "kwargs", {}).get("schema")):
            return []
        schema = described()
        schema.view, schema.method = cls(request=None, kwargs={}), method.upper()
        return schema.get_override_parameters()

    def query(self, form_class: type[Form]) -> Form:
        form = form_class(self.request.query_params)
        if not form.is_valid():
            raise ValidationError({name: list(map(str, messages)) for name, messages in form.errors.items()})
        return form

    def body(self, serializer_class: type[serializers.Serializer], *, partial: bool = False) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def page(self, rows: QuerySet[Any], present: Callable[[Sequence[Any]], Iterable[Any]]) -> Response:
        paging = NewestFirst()
        try:
            found = paging.paginate_queryset(rows, self.request, self) or []
        except (NotFound, DjangoValidationError):
            raise ValidationError({"cursor": ["Use the cursor of a page's `next` link."]}) from None
        return respond(Page[Any](results=list(present(found)), next=paging.get_next_link()))

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, DjangoValidationError):
            exc = ValidationError(serializers.as_serializer_error(exc))
        return super().handle_exception(exc)
