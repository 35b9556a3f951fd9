"""Finding each failure's variant, and a theme for each variant that is new. Nothing that is stored ever moves here."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID, uuid5

import numpy as np
from django.conf import settings
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.common import bulk
from scoring.insights.themes.failures import GENERAL, Failure
from scoring.judge.embedding import Embed
from scoring.judge.grouping import SAME_MEANING, group_by_meaning, nearest
from scoring.judge.wording import plain_wording
from scoring.results.themes.models import Theme, Variant

# A failure is compared with this many variants at most, so its cost does not grow with the cohort.
LARGEST, RECENT = 300, 100
# The similarities at which two general sentences are one theme, and one variant of it.
SAME_FAULT, SAME_SENTENCE = 0.45, 0.7
# Nearly every general sentence begins so, which would draw all of them together.
SUBJECT = re.compile(r"^the agent(?:'s)? ")
WORDING_LENGTH = 400


def vectors_of(failures: Sequence[Failure], embed: Embed) -> dict[str, np.ndarray]:
    plain = {each.wording: plain_wording(each.wording[:WORDING_LENGTH]) for each in failures if each.wording}
    return dict(zip(plain, embed([SUBJECT.sub("", each) for each in plain.values()]), strict=True))


def place(cohort: Cohort, failures: Sequence[Failure], vectors: Mapping[str, np.ndarray]) -> list[Variant]:
    """Each failure's variant, stored, with its theme. The caller holds the cohort's themes."""
    families: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, failure in enumerate(failures):
        families[failure.family].append(number)
    placed: dict[int, Variant] = {}
    for key, numbers in families.items():
        family = Family(cohort, uuid5(cohort.pk, repr(key)))
        alike: dict[tuple[str, str, bool], list[int]] = defaultdict(list)
        for number in numbers:
            alike[failures[number].step, failures[number].tool, bool(failures[number].wording)].append(number)
        for some in alike.values():
            placed |= zip(some, family.add([failures[number] for number in some], vectors), strict=True)
    variants = [placed[number] for number in range(len(failures))]
    _store(variants, failures)
    return variants


class Family:
    """The largest and the latest variants of one kind of failure."""

    def __init__(self, cohort: Cohort, key: UUID) -> None:
        self.cohort, self.key = cohort, key
        stored = Variant.objects.filter(family=key).select_related("theme")
        found = {*stored.order_by("-size")[:LARGEST], *stored.order_by("-grown_at")[:RECENT]}
        self.variants = sorted(found, key=lambda each: each.pk)

    def add(self, failures: Sequence[Failure], vectors: Mapping[str, np.ndarray]) -> list[Variant]:
        """For failures at one step and with one tool, of which all or none have a wording."""
        first = failures[0]
        spot = first.step, first.tool, settings.EMBEDDING_MODEL if first.wording else ""
        own = [each for each in self.variants if (each.step, each.tool, each.embedding_model) == spot]
        if not first.wording:
            variant = own[0] if own else self._new_variant(first, None)
            variant.size += len(failures)
            return [variant] * len(failures)
        said = np.array([vectors[each.wording] for each in failures])
        grouping = group_by_meaning(
            np.array([_sum_of(each) for each in own]).reshape(len(own), said.shape[1]),
            [each.size for each in own],
            said,
            alike_from=SAME_SENTENCE if GENERAL in first.family[1:] else SAME_MEANING,
            established=0,
        )
        for row, (vector_sum, size) in enumerate(zip(grouping.sums, grouping.sizes, strict=True)):
            if row == len(own):
                own.append(self._new_variant(failures[grouping.groups.index(row)], vector_sum / size))
            own[row].vector_sum, own[row].size = vector_sum.tobytes(), int(size)
        return [own[row] for row in grouping.groups]

    def _new_variant(self, failure: Failure, vector: np.ndarray | None) -> Variant:
        owner = {"workspace_id": self.cohort.workspace_id, "cohort": self.cohort, "source": failure.source}
        theme = self._watching(failure) or self._theme_for(failure, vector)
        variant = Variant(
            theme=theme or Theme.objects.create(label=failure.label, severity=failure.severity, **owner),
            family=self.key,
            step=failure.step,
            tool=failure.tool,
            vector_sum=b"",
            embedding_model="" if vector is None else settings.EMBEDDING_MODEL,
            **owner,
        )
        self.variants.append(variant)
        return variant

    def _watching(self, failure: Failure) -> Theme | None:
        kind, _, key = failure.source.partition(":")
        return self.cohort.themes.filter(criterion_key=key).first() if kind == "criterion" else None

    def _theme_for(self, failure: Failure, vector: np.ndarray | None) -> Theme | None:
        """Themes are compared as they were before any merge, so each part of a merged one still draws its own calls."""
        if vector is None or not failure.by_meaning:
            return min((each.theme for each in self.variants), key=lambda theme: theme.pk, default=None)
        members = defaultdict(list)
        for each in self.variants:
            if each.embedding_model == settings.EMBEDDING_MODEL:
                members[each.theme].append(each)
        sums = np.array([sum(map(_sum_of, own)) for own in members.values()])
        sizes = np.array([sum(each.size for each in own) for own in members.values()])
        is_general = GENERAL in failure.family[1:]
        if (row := nearest(sums, sizes, vector, alike_from=SAME_FAULT if is_general else SAME_MEANING)) is not None:
            return list(members)[row]
        # An agent that is stuck at one step finds many words for it.
        at_its_step = (each.theme for each in self.variants if each.step == failure.step)
        return next(at_its_step, None) if failure.step and not is_general else None


def _sum_of(variant: Variant) -> np.ndarray:
    return np.frombuffer(variant.vector_sum, dtype=np.float32)


def _store(variants: Sequence[Variant], failures: Sequence[Failure]) -> None:
    """A theme follows the rubric: a criterion may be renamed."""
    latest: dict[UUID, Theme] = {}
    for variant, failure in zip(variants, failures, strict=True):
        variant.grown_at, theme = timezone.now(), variant.theme
        if theme.source == failure.source:
            theme.label, latest[theme.pk] = failure.label, theme
    Variant.objects.bulk_create(
        set(variants), update_conflicts=True, unique_fields=["id"], update_fields=["vector_sum", "size", "grown_at"]
    )
    bulk.update(list(latest.values()), ["label"])
