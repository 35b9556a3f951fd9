"""Finding calls by the words in their transcript, or by their id."""

from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.search import SearchQuery
from django.db.models import BooleanField, ExpressionWrapper, F, Func, Q

from cohorts.calls.models import SEARCH_LANGUAGE, Call

LATEST_CALLS, COMMON_FROM = 1000, 25


class AnyOf(Func):
    """Unlike IN, this makes PostgreSQL find the whole array first."""

    template, arg_joiner, output_field = "(%(expressions)s))", " = ANY(", BooleanField()


def call_search(workspace_id: UUID, text: str, *, through: str = "") -> Q:
    """Common words are met soon on a walk down any list. Rare ones are looked up in the index.

    PostgreSQL would take two common words that seldom meet for common too, so the latest calls decide.
    """
    words = SearchQuery(text, config=SEARCH_LANGUAGE, search_type="websearch")

    def matching(prefix: str = "") -> Q:
        return Q(**{f"{prefix}search": words}) | Q(**{f"{prefix}external_id": text})

    calls = Call.objects.filter(workspace=workspace_id)
    latest = calls.order_by("-started_at").values_list(ExpressionWrapper(matching(), BooleanField()), flat=True)
    if sum(latest[:LATEST_CALLS]) >= COMMON_FROM:
        return matching(through)
    return Q(AnyOf(F(f"{through}id"), ArraySubquery(calls.filter(matching()).values("pk"))))
