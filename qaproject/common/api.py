"""What every endpoint shares: the body limit, cursor paging, and strict fields and parameters."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from io import BytesIO
from typing import IO, Any, Generic, TypeVar

from django import forms
from django.conf import settings
from django.http import HttpRequest, QueryDict
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.utils import OpenApiParameter, inline_serializer
from pydantic import BaseModel
from rest_framework import serializers
from rest_framework.exceptions import APIException, ParseError, ValidationError
from rest_framework.pagination import CursorPagination
from rest_framework.parsers import BaseParser
from rest_framework.response import Response


class TooLarge(APIException):
    status_code = 413
    default_code = "too_large"


def measure_chunked_body(request: HttpRequest) -> None:
    """Django takes a body that is sent in chunks, and so has no length, for an empty one. Stops past the size limit."""
    if "chunked" in request.headers.get("Transfer-Encoding", "").lower() and not request.META.get("CONTENT_LENGTH"):
        body = request.META["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        request._stream, request.META["CONTENT_LENGTH"] = BytesIO(body), str(len(body))


class LimitedJSONParser(BaseParser):
    """DRF's own parser reads the stream, which Django's size limit does not cover."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise TooLarge(f"A request may hold {limit // 2**20} MB. Send fewer calls at a time.")
        try:
            return json.loads(body)
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None
        except RecursionError:
            raise ParseError("The body is nested too deeply.") from None


class NewestFirst(CursorPagination):
    ordering = "-id"
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 500


Item = TypeVar("Item")


PAGING = [
    OpenApiParameter("cursor", str, description="Taken from `next`."),
    OpenApiParameter("page_size", int, description="100 by default and 500 at most."),
]


class Page(BaseModel, Generic[Item]):
    results: list[Item]
    next: str | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        return f"{params[0].__name__}Page"


def page_of(name: str, item: type[serializers.Serializer]) -> serializers.Serializer:
    """Describes a `Page` of a serializer's items in the OpenAPI schema."""
    return inline_serializer(name, {"results": item(many=True), "next": serializers.URLField(allow_null=True)})


class NoUnknownFields(serializers.Serializer):
    """A misspelt field would leave its default in force without a word."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise ValidationError({name: ["There is no such field."] for name in sorted(unknown)})
        return super().to_internal_value(data)


def query_parameters(form: type[forms.Form]) -> list[OpenApiParameter]:
    """Describes a form's fields in the OpenAPI schema."""
    return [
        OpenApiParameter(
            name,
            int if isinstance(field, forms.IntegerField) else str,
            required=field.required,
            many=isinstance(field, forms.MultipleChoiceField) or None,
            description=str(field.help_text),
            enum=[value for value, _ in getattr(field, "choices", ()) if value] or None,
        )
        for name, field in form.base_fields.items()
    ]


def check_parameters(given: QueryDict, declared: list[OpenApiParameter]) -> None:
    """A misspelt filter would return everything, and of a repeated one only the last value would count."""
    known = {each.name: each for each in declared if each.location == OpenApiParameter.QUERY}
    errors = {}
    for name, values in given.lists():
        if name not in known:
            errors[name] = [f"There is no such parameter. {_advice(name, list(known))}"]
        elif len(values) > 1 and not known[name].many:
            errors[name] = ["Give this parameter only once."]
    if errors:
        raise ValidationError(errors)


def _advice(name: str, known: list[str]) -> str:
    if close := get_close_matches(name[:100], known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"This endpoint takes {', '.join(known) or 'none'}."


class AnyJSON(OpenApiSerializerFieldExtension):
    """Left untyped, a field that allows null is "anything or null, but not both", which null itself fails."""

    target_class = serializers.JSONField

    def map_serializer_field(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        return {"type": ["object", "array", "string", "number", "boolean"]}


def respond(document: BaseModel, status: int = 200) -> Response:
    return Response(document.model_dump(mode="json"), status)
