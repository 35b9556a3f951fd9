"""Naming questions and themes without quoting a call, and taking a name back when its calls are deleted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from uuid import UUID

from django.dispatch import receiver

from cohorts.calls.models import Call
from qaproject.workspaces.models import Workspace
from scoring.insights.reports.figures import CohortFigures
from scoring.insights.reports.models import Label, Report
from scoring.judge.text import MARKER, WORD, sentences, spoken_words, word_set
from scoring.judge.vocabulary import term
from scoring.judge.wording import plain_wording
from scoring.models import Result
from scoring.results.models import QuestionGroup
from scoring.results.questions import latest_questions, wordings_of
from scoring.results.signals import calls_deleting
from scoring.results.themes.models import Theme

SHARED_BY, SHARED_SHARE, TOPIC_WORDS = 3, 1 / 3, 3
ASKING = word_set("need needs want wanted wondering calling trying looking know tell help make next")
QUOTATION = re.compile(r"""["“„«\u2018]|(?<!\w)'""")


def labels_for(report: Report, parts: Sequence[CohortFigures]) -> Iterator[Label]:
    yield from _of_questions(report, [line.id for part in parts for line in part.questions])
    yield from _of_themes(report, [line.id for part in parts for line in part.named_themes])


def _of_themes(report: Report, themes: Collection[UUID]) -> Iterator[Label]:
    """One call lends a theme its title: the LLM's sentence on what went wrong, or something that was said."""
    lent = Theme.objects.filter(pk__in=themes, name="", typical__title__gt="")
    for theme, title, call in lent.values_list("pk", "typical__title", "typical__result__call"):
        kind = Label.Kind.WORDING if QUOTATION.search(title) else Label.Kind.NAME
        if report.quoting or kind == Label.Kind.NAME:
            own = {"workspace_id": report.workspace_id, "report": report, "subject": theme}
            yield Label(kind=kind, text=title, calls=[call], needs=1, **own)


def _of_questions(report: Report, groups: Collection[UUID]) -> Iterator[Label]:
    names = dict(QuestionGroup.objects.filter(pk__in=groups).values_list("pk", "name"))
    for group, rows in latest_questions(groups).items():
        calls = dict(Result.objects.filter(pk__in=dict(rows)).values_list("pk", "call"))
        if not (asked := {calls[result]: text for result, text in rows if result in calls}):
            continue
        wordings, name, everyone = wordings_of(list(asked.items())), names.get(group, ""), list(asked)
        asker = next(call for call, text in asked.items() if text == wordings[0])
        # An LLM that gave no name left a wording in its place.
        is_own = not any(plain_wording(each).startswith(plain_wording(name)) for each in wordings)
        for kind, text, sources, needs in (
            (Label.Kind.WORDING, wordings[0] if report.quoting else "", [asker], 1),
            (Label.Kind.NAME, name if is_own else "", everyone, len(everyone)),
            (Label.Kind.TOPIC, topic_of(list(asked.values())), everyone, SHARED_BY),
        ):
            if text:
                own = {"workspace_id": report.workspace_id, "report": report, "subject": group}
                yield Label(kind=kind, text=text, calls=sources, needs=needs, **own)


def topic_of(questions: Sequence[str]) -> str:
    """The few words that many callers used, in the order in which they say them. Each question is another call's."""
    said = [_plain_words(question) for question in questions]
    counts = Counter(word for words in said for word in dict.fromkeys(words))
    least = max(SHARED_BY, SHARED_SHARE * len(questions))
    shared = [word for word, count in counts.most_common(TOPIC_WORDS) if count >= least]
    fullest = max(said, key=lambda words: len(set(shared) & set(words)), default=[])
    ordered = sorted(shared, key=[*fullest, *shared].index)
    # Words that callers say together, such as "flu shot", stay together.
    pairs = {pair for question in questions for pair in pairwise(spoken_words(question))}
    parts = ordered[:1] + [f" {word}" if (last, word) in pairs else f", {word}" for last, word in pairwise(ordered)]
    return "".join(parts).capitalize()


def _plain_words(question: str) -> list[str]:
    """Without filler, and without numbers and names, which could tell who called."""
    left_out = ASKING | {
        word.casefold()
        for sentence in sentences(MARKER.sub(" ", question))
        for word in WORD.findall(sentence)[1:]
        if word.istitle()
    }
    return [word for word in spoken_words(question) if word.isalpha() and word not in left_out and term(word)]


@receiver(calls_deleting)
def withdraw_labels(*, workspace: Workspace, calls: Collection[Call], **_: object) -> None:
    going = {call.pk for call in calls}
    for label in Label.objects.filter(workspace=workspace, calls__overlap=list(going)):
        left = [call for call in label.calls if call not in going]
        if len(left) < label.needs:
            label.delete()
        else:
            Label.objects.filter(pk=label.pk).update(calls=left)
