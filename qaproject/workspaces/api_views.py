"""The base of every API view."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from django import forms
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import APIView

from qaproject.common.api import NewestFirst, Page, respond
from qaproject.workspaces.api_access import key_of
from qaproject.workspaces.models import ApiKey, Workspace

Form = TypeVar("Form", bound=forms.Form)


class WorkspaceView(APIView):
    """Any key may read and an admin key may write, unless a view sets `read_role` or `write_role`."""

    @property
    def key(self) -> ApiKey:
        return key_of(self.request)

    @property
    def workspace(self) -> Workspace:
        return self.key.workspace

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
