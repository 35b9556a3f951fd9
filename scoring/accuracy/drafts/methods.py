"""How each criterion of the cohort form will be read, said while it is typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from cohorts.admin.fields import lines
from cohorts.models import Criterion
from cohorts.rubric import MAX_CRITERIA, CriterionSpec, Examples
from qaproject.workspaces.access import MemberRequest
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.offline.criteria import method_of
from scoring.judge.taught import TaughtCriterion
from scoring.pipeline.judges import sentence_model
from scoring.pipeline.servers import server_for
from scoring.pipeline.taught.current import taught_now

LONGEST_WORDING = 4000
ROW_ID = re.compile(r"criteria-\d+-id=[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NEEDS_MORE = "The offline judge has no check like this, and would be unsure. Add examples, teach it, or use an LLM."
LAPSES = "What the judge was taught about this criterion lapses with this wording."


@dataclass(frozen=True)
class Method:
    row: str
    text: str = ""
    needs_more: bool = False


@require_POST
def methods(request: MemberRequest) -> HttpResponse:
    by_llm, taught = server_for(request.workspace) is not None, _taught_rows(request)
    found = [_method(row, criterion, taught.get(row), by_llm=by_llm) for row, criterion in _typed(request.POST)]
    return render(request, "accuracy/drafts/methods.html", {"methods": found})


def _typed(form: QueryDict) -> Iterator[tuple[str, CriterionSpec | None]]:
    """The rows as they stand, valid or not. One that a rule decides, or that is still empty, has no method."""
    for row in (f"criteria-{number}" for number in range(2 * MAX_CRITERIA)):
        if f"{row}-name" in form:
            name, description, rule, met, broken = (
                form.get(f"{row}-{field}", "")[:LONGEST_WORDING].strip()
                for field in ("name", "description", "rule_type", "met", "broken")
            )
            examples = Examples.model_construct(met=tuple(lines(met)), broken=tuple(lines(broken)))
            criterion = CriterionSpec(name=name, description=description, examples=examples)
            yield row, criterion if criterion.wording and not rule else None


def _taught_rows(request: MemberRequest) -> dict[str, TaughtCriterion]:
    """What each row's criterion has been taught, under the wording that is saved."""
    ids = {name: request.POST.get(name, "") for name in request.POST}
    rows = {given: name.removesuffix("-id") for name, given in ids.items() if ROW_ID.fullmatch(f"{name}={given}")}
    saved = list(Criterion.objects.filter(workspace=request.workspace, pk__in=rows))
    taught = {cohort: taught_now(cohort) for cohort in {each.cohort_id for each in saved}}
    specs = ((each, CriterionSpec.model_validate(each, from_attributes=True)) for each in saved)
    return {rows[str(each.pk)]: taught[each.cohort_id].of(spec) for each, spec in specs}


def _method(row: str, criterion: CriterionSpec | None, taught: TaughtCriterion | None, *, by_llm: bool) -> Method:
    if criterion is None:
        return Method(row)
    if taught and (taught.lessons if by_llm else taught.learning):
        if not taught.is_for(criterion):
            return Method(row, LAPSES, needs_more=True)
        return Method(row, "Read by the LLM, with its lessons." if by_llm else "Read offline, as it was taught.")
    return Method(row, "Read by the LLM.") if by_llm else _offline(row, criterion)


def _offline(row: str, criterion: CriterionSpec) -> Method:
    try:
        method = method_of(criterion, sentence_model)
    except ModelUnavailable as error:
        return Method(row, str(error), needs_more=True)
    return Method(row, f"Read offline b{method[1:]}") if method else Method(row, NEEDS_MORE, needs_more=True)
