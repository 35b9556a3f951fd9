"""A cohort's definition as a file: the API's own fields, in a fixed order, and nothing that changes by itself."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from cohorts.changes import CohortChanges, CriterionFields
from cohorts.models import Cohort
from cohorts.save import hold_cohorts, save_cohort
from qaproject.workspaces.models import Actor, Workspace
from scoring.review.cohort.serializers import CohortSerializer

MAX_BYTES = 5 * 2**20
MAX_FAULTS = 10


@dataclass(frozen=True)
class Imported:
    cohort: Cohort
    created: bool
    changed: list[str]


def definition_of(cohort: Cohort) -> dict[str, Any]:
    """Whether a cohort is on belongs to its workspace, and not to its definition."""
    serializer = CohortSerializer(cohort)
    shown = serializer.data
    return {name: shown[name] for name, field in serializer.fields.items() if not field.read_only and name != "enabled"}


def file_response(cohort: Cohort) -> HttpResponse:
    text = json.dumps(definition_of(cohort), indent=2, ensure_ascii=False) + "\n"
    disposition = content_disposition_header(True, f"{slugify(cohort.name)[:80] or 'cohort'}.cohort.json")
    return HttpResponse(text, "application/json", headers={"Content-Disposition": disposition})


def parse(content: bytes) -> dict[str, Any]:
    """Raises ValidationError."""
    if len(content) > MAX_BYTES:
        raise ValidationError(f"A cohort file may hold {MAX_BYTES // 2**20} MB.")
    try:
        given = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ValidationError(f"This is not valid JSON. Line {error.lineno}: {error.msg}.") from None
    except (ValueError, RecursionError):
        raise ValidationError("This is not a cohort file. Export a cohort to see one.") from None
    if not isinstance(given, dict):
        raise ValidationError("A cohort file holds one JSON object. Export a cohort to see one.")
    return given


def validated(given: dict[str, Any]) -> CohortChanges:
    """Raises ValidationError, with the place of each fault."""
    serializer = CohortSerializer(data=given)
    if not serializer.is_valid():
        raise ValidationError(list(_faults(serializer.errors))[:MAX_FAULTS])
    return cast(CohortChanges, serializer.validated_data)


@transaction.atomic
def import_cohort(*, workspace: Workspace, given: CohortChanges, replace: bool, start: bool, actor: Actor) -> Imported:
    """Makes the cohort of that name be what the definition says. `start` turns on one that is new."""
    hold_cohorts(workspace, changing=True)
    known = workspace.cohort_set.filter(name=given["name"]).first()
    if known and not replace:
        raise ValidationError(f"{workspace} already has a cohort named “{known}”. Give another name, or replace it.")
    changes: dict[str, Any] = {**_defaults(), "enabled": known.enabled if known else start, **given}
    before = definition_of(known) if known else {}
    if known:
        changes["criteria"] = _matched_to(known, changes["criteria"])
    cohort = known or Cohort(workspace=workspace)
    save_cohort(cohort=cohort, changes=cast(CohortChanges, changes), actor=actor)
    after = definition_of(cohort)
    return Imported(cohort, created=not known, changed=[name for name in before if before[name] != after[name]])


def _defaults() -> dict[str, Any]:
    """A file is the whole definition, so a field that it leaves out goes back to its default."""
    blank, lists = Cohort(), ("criteria", "metrics")
    return {name: [] if name in lists else getattr(blank, name) for name in CohortChanges.__annotations__}


def _matched_to(cohort: Cohort, criteria: list[CriterionFields]) -> list[CriterionFields]:
    """A key from another workspace must not part a criterion from the figures that it has here under the same name."""
    keys = dict(cohort.criteria.values_list("name", "key"))
    return [
        {**row, "key": ""} if row["name"] in keys and row.get("key") not in keys.values() else row for row in criteria
    ]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A careless merge leaves a field twice, and the last would win without a word."""
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise ValidationError(f"The field {repeated[0][:80]!r} is given twice.")
    return dict(pairs)


def _faults(errors: Any, path: tuple[object, ...] = ()) -> Iterator[str]:
    if isinstance(errors, str):
        place = ".".join(str(part)[:80] for part in path if part != "non_field_errors")
        yield f"{place}: {errors}" if place else errors
    else:
        for key, part in errors.items() if isinstance(errors, dict) else enumerate(errors):
            yield from _faults(part, path if isinstance(part, str) else (*path, key))
