"""Every route of the product, and an address for each."""

import re

from django.apps import apps
from django.urls import URLResolver, get_resolver
from django.utils import timezone
from model_bakery import baker

from qaproject.workspaces.models import Owned

SECRET = "Confidential"
WRITES = ("post", "put", "patch", "delete")
PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
MODELS = {f"{model._meta.model_name}_id": model for model in apps.get_models() if issubclass(model, Owned)}
MODELS |= {"key_id": MODELS["apikey_id"], "object_id": MODELS["cohort_id"]}
VALID_VALUES = {
    "alert": {"metric": "qa_score_average", "comparator": "lt", "threshold": 50},
    "audit": {"stratum_share": 0.5, "cohort_calls": 1, "reviewer": "owner@example.com", "drawn_rubric_version": 1},
    "connection": {"source": "retell"},
    "delivery": {"state": "failed"},
    "destination": {"channel": "webhook", "address": f"https://hooks.invalid/{SECRET}"},
    "link": {"token": "unguessable"},
    "report": {"time_zone": "UTC"},
    "upload": {"time_zone": "UTC", "size": 0},
}


def all_routes(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from all_routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern)


EVERY_ROUTE = [route for route in all_routes(get_resolver().url_patterns) if "^" not in route]


class Rows:
    """One row of whatever a route names. One that is not given is made, with the secret word in its text."""

    def __init__(self, workspace, given):
        self.workspace = workspace
        self.rows = {type(row): row for row in (workspace, *given)}

    def row(self, model):
        if model not in self.rows:
            fields = [field for field in model._meta.concrete_fields if not field.null]
            links = {field.name: self.row(field.related_model) for field in fields if field.is_relation}
            names = {field.name: SECRET for field in fields if field.name in ("name", "subject")}
            self.rows[model] = baker.make(model, **links | names | VALID_VALUES.get(model._meta.model_name, {}))
        return self.rows[model]

    def value(self, parameter):
        if parameter in MODELS:
            return str(self.row(MODELS[parameter]).pk)
        return {"workspace": self.workspace.slug, "month": f"{timezone.now():%Y-%m}"}.get(parameter, "1")

    def url(self, route, workspace=None):
        other = {"workspace": workspace.slug} if workspace else {}
        return "/" + PARAMETER.sub(lambda part: other.get(part[1]) or self.value(part[1]), route)
