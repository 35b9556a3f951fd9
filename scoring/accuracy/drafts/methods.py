"""How each criterion of the cohort form will be read, said while it is typed."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from cohorts.admin.fields import lines
from cohorts.rubric import MAX_CRITERIA, CriterionSpec, Examples
from qaproject.workspaces.access import MemberRequest
from scoring.judge.embedding import ModelUnavailable
from scoring.judge.offline.criteria import method_of
from scoring.pipeline.judges import sentence_model
from scoring.pipeline.servers import server_for

LONGEST_WORDING = 4000
NEEDS_MORE = "The offline judge has no check like this, and would be unsure. Add examples, or set an LLM as the judge."


@dataclass(frozen=True)
class Method:
    row: str
    text: str = ""
    needs_more: bool = False


@require_POST
def methods(request: MemberRequest) -> HttpResponse:
    server = server_for(request.workspace)
    found = [
        Method(row) if criterion is None else Method(row, "Read by the LLM.") if server else _offline(row, criterion)
        for row, criterion in _typed(request.POST)
    ]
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


def _offline(row: str, criterion: CriterionSpec) -> Method:
    try:
        method = method_of(criterion, sentence_model)
    except ModelUnavailable as error:
        return Method(row, str(error), needs_more=True)
    return Method(row, f"Read offline b{method[1:]}") if method else Method(row, NEEDS_MORE, needs_more=True)
