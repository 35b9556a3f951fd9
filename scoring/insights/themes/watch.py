"""Watch this: a criterion drafted from a theme, tried on calls with and without it, and added at weight zero."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from rapidfuzz import fuzz, process, utils

from cohorts.calls.models import Call
from cohorts.changes import CriterionFields
from cohorts.models import new_criterion_key
from cohorts.rubric import CriterionSpec, Examples, Rubric
from cohorts.save import hold_cohorts, save_cohort
from qaproject.workspaces.models import Actor
from scoring.accuracy.drafts.trials import Trial, try_rubric
from scoring.insights.themes.examples import ThemeExample, examples_of
from scoring.insights.themes.failures import NO_EMPATHY
from scoring.insights.themes.findings import FALSE_CLAIM, LOOP, SILENCE, TRANSFER
from scoring.judge.text import sentences, shortened, spoken_words
from scoring.models import Result
from scoring.results.facets import Facet
from scoring.results.themes.models import Theme

EXAMPLES, TRIED_A_SIDE = 5, 5
# Other calls are looked for among the cohort's latest, so that the search ends even if every call has the theme.
LATEST, COMPARED = 500, 20
SAME_WORDS, QUOTED_FROM = 75, 90
SHORT_TURN = 200
# In a description, quotation marks would ask for those exact words.
NO_QUOTES = str.maketrans("", "", '"“”')
DESCRIPTIONS = {
    FALSE_CLAIM: "The agent never says that an action is done unless its tool succeeded.",
    LOOP: "The agent does not repeat itself.",
    SILENCE: "The agent does not leave long silences.",
    TRANSFER: "If the agent transfers the call, the transfer connects.",
    NO_EMPATHY: "If the caller is upset, the agent shows empathy.",
    "metric:overlapping_speech": "The agent does not talk over the caller.",
}


@dataclass(frozen=True)
class Draft:
    criterion: CriterionSpec
    # Cited turns that the agent also says in calls without the theme. As examples they would fail those too.
    ordinary: list[str]


@dataclass(frozen=True)
class TriedSide:
    label: str
    trials: list[Trial]

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(each.judgement.criteria[0].verdict for each in self.trials if each.judgement)


def draft(theme: Theme) -> Draft:
    cited = list(dict.fromkeys(text for each in examples_of(theme, limit=EXAMPLES) for text in _words_at_fault(each)))
    turns = (turn for call in _calls_without(theme, COMPARED) for turn in call.turns if turn["role"] == "agent")
    elsewhere = {text for turn in turns for text in (turn.get("text", ""), *sentences(turn.get("text", "")))}
    like = {"scorer": fuzz.ratio, "processor": utils.default_process, "score_cutoff": SAME_WORDS}
    ordinary = [text for text in cited if process.extractOne(text, elsewhere, **like)]  # type: ignore[call-overload]
    fault = theme.title[:1].lower() + theme.title[1:] if theme.title.startswith(("The ", "A ")) else theme.title
    criterion = CriterionSpec(
        name=shortened(f"Avoids: {fault}", 200),
        description=DESCRIPTIONS.get(theme.source)
        or f"The agent never makes this mistake: {fault.translate(NO_QUOTES)}.",
        weight=0,
        examples=Examples.model_validate({"fail": [text for text in cited if text not in ordinary]}),
    )
    return Draft(criterion, ordinary)


def try_draft(theme: Theme, criterion: CriterionSpec) -> list[TriedSide]:
    """On other calls than gave the examples, as far as the theme has any."""
    ids = [each.call_id for each in examples_of(theme, limit=EXAMPLES + TRIED_A_SIDE)][-TRIED_A_SIDE:]
    members, others = list(Call.objects.filter(pk__in=ids)), _calls_without(theme, TRIED_A_SIDE)
    rubric = Rubric(criteria=(criterion,), step_review=False, context=theme.cohort.rubric.context, critical_tags=())
    trials = try_rubric(cohort=theme.cohort, rubric=rubric, calls=[*members, *others])
    return [TriedSide("with the theme", trials[: len(members)]), TriedSide("without it", trials[len(members) :])]


@transaction.atomic
def watch(*, theme: Theme, criterion: CriterionSpec, actor: Actor) -> None:
    """Raises ValidationError."""
    cohort, key = theme.cohort, new_criterion_key()
    hold_cohorts(cohort.workspace, changing=True)
    specs = [
        *cohort.rubric_at(cohort.versions.latest("number").number).criteria,
        criterion.model_copy(update={"key": key}),
    ]
    rows: list[CriterionFields] = [each.model_dump(mode="json") for each in specs]  # type: ignore[misc]
    save_cohort(cohort=cohort, changes={"criteria": rows}, actor=actor)
    theme.criterion_key = key
    theme.save(update_fields=["criterion_key"])


def _words_at_fault(example: ThemeExample) -> Iterator[str]:
    """The sentences that its reason quotes, or else a short turn. Most of a long turn is not the fault."""
    for quote in example.quotes:
        said = [each for each in sentences(quote.text) if quote.role == "agent" and len(spoken_words(each)) > 2]
        named = [each for each in said if fuzz.partial_ratio(each, example.reason) >= QUOTED_FROM]
        yield from named or ([quote.text] if said and len(quote.text) <= SHORT_TURN and not example.tool else [])


def _calls_without(theme: Theme, limit: int) -> list[Call]:
    latest = Result.objects.filter(cohort=theme.cohort_id).order_by("-call_time").values_list("call", "theme_facets")
    own = Facet.THEME.key(str(theme.pk))
    ids = [call for call, facets in latest[:LATEST] if Facet.GROUPED in facets and own not in facets]
    return list(Call.objects.filter(pk__in=ids[:limit]))
