"""Finding calls by the words in their transcript, or by their id."""

import re
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_, or_
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import BooleanField, ExpressionWrapper, F, Func, Q, QuerySet

from cohorts.calls.models import Call
from cohorts.calls.search_terms import form_terms, phrase_terms, spaced, words_in

QUOTES = '"“”„«»「」\uff02'
PART = re.compile(rf"(?P<minus>(?<!\S)-)?(?:[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]?|(?P<bare>[^\s{QUOTES}]+))")
LATEST_CALLS, COMMON_FROM = 1000, 25


class AnyOf(Func):
    """Unlike IN, this makes PostgreSQL find the whole array first."""

    template, arg_joiner, output_field = "(%(expressions)s))", " = ANY(", BooleanField()


@dataclass(frozen=True)
class CallSearch:
    """Common words are met soon on a walk down any list. Rare ones are looked up in the index."""

    workspace_id: UUID
    text: str

    @cached_property
    def is_rare(self) -> bool:
        """PostgreSQL would take two common words that seldom meet for common too, so the latest calls decide."""
        latest = self._calls.order_by("-started_at").values_list(ExpressionWrapper(self._matching(), BooleanField()))
        return sum(matches for (matches,) in latest[:LATEST_CALLS]) < COMMON_FROM

    def condition(self, through: str = "") -> Q:
        if not self.is_rare:
            return self._matching(through)
        return Q(AnyOf(F(f"{through}id"), ArraySubquery(self._calls.filter(self._matching()).values("pk"))))

    @property
    def _calls(self) -> QuerySet[Call]:
        return Call.objects.filter(workspace=self.workspace_id)

    def _matching(self, prefix: str = "") -> Q:
        return reduce(or_, _alternatives(self.text, prefix), Q(**{f"{prefix}external_id": self.text}))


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
