"""Finding calls by the words in their transcript, or by their id."""

import re
from functools import reduce
from operator import and_, or_
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, ExpressionWrapper, F, Func, Q

from cohorts.calls.models import Call
from cohorts.calls.search_terms import form_terms, phrase_terms, spaced, words_in

QUOTES = '"“”„«»「」\uff02'
PART = re.compile(rf"(?P<minus>(?<!\S)-)?(?:[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]?|(?P<bare>[^\s{QUOTES}]+))")
LATEST_CALLS, COMMON_FROM = 1000, 25


class AnyOf(Func):
    """Unlike IN, this makes PostgreSQL find the whole array first."""

    template, arg_joiner, output_field = "(%(expressions)s))", " = ANY(", BooleanField()


def call_search(workspace_id: UUID, text: str, *, through: str = "") -> Q:
    """Common words are met soon on a walk down any list. Rare ones are looked up in the index.

    PostgreSQL would take two common words that seldom meet for common too, so the latest calls decide.
    """

    def matching(prefix: str = "") -> Q:
        return reduce(or_, _alternatives(text, prefix), Q(**{f"{prefix}external_id": text}))

    calls = Call.objects.filter(workspace=workspace_id)
    latest = calls.order_by("-started_at").values_list(ExpressionWrapper(matching(), BooleanField()), flat=True)
    if sum(latest[:LATEST_CALLS]) >= COMMON_FROM:
        return matching(through)
    return Q(AnyOf(F(f"{through}id"), ArraySubquery(calls.filter(matching()).values("pk"))))


def _alternatives(text: str, prefix: str) -> list[Q]:
    """Parts must all hold, and `or` starts another set of them."""
    sets: list[list[Q]] = [[]]
    parts = list(PART.finditer(text))
    for part in parts:
        if part[0].lower() == "or" and sets[-1] and part is not parts[-1]:
            sets.append([])
        elif words := words_in([part["bare"] or part["quoted"]]):
            said = _says(words, prefix, is_quoted=not part["bare"])
            sets[-1].append(~said if part["minus"] else said)
    return [reduce(and_, conditions) for conditions in sets if conditions]


def _says(words: list[str], prefix: str, *, is_quoted: bool) -> Q:
    """A bare word matches its other forms. Several, as in "walk-in" or a script without spaces, are a phrase."""
    if len(words) == 1 and not is_quoted:
        return Q(**{f"{prefix}search__overlap": form_terms(words[0])})
    has_terms = Q(**{f"{prefix}search__contains": phrase_terms(words)})
    # The pairs of a longer phrase may each be in another place.
    return has_terms if len(words) <= 2 else has_terms & Q(**{f"{prefix}words__contains": spaced(words)})
