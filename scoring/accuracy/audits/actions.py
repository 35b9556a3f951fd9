"""Saving a reviewer's label."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from cohorts.models import Cohort
from qaproject.workspaces.models import Activity, Actor
from scoring.accuracy.audits.models import Audit


@transaction.atomic
def save_label(*, audit: Audit, passed: bool | None, criteria: Mapping[str, str]) -> None:
    """`passed` is None when the reviewer cannot tell. A slip can be corrected, but the label is then marked."""
    cohort = audit.cohort
    if unknown := sorted(name for name in criteria if not cohort.rubric.criterion(name)):
        raise ValidationError({"criteria": f"The rubric has no criterion named “{unknown[0]}”."})
    audit.refresh_from_db(from_queryset=Audit.objects.select_for_update())
    criteria = {} if passed is None else {cohort.rubric.key_of(name): verdict for name, verdict in criteria.items()}
    if audit.labelled_at and (audit.passed, audit.criteria) != (passed, criteria):
        audit.revised = True
    audit.passed, audit.criteria, audit.rubric_version = passed, criteria, cohort.rubric_version
    audit.labelled_at = audit.labelled_at or timezone.now()
    audit.save(update_fields=["passed", "criteria", "rubric_version", "labelled_at", "revised"])


@transaction.atomic
def carry_labels_over(*, cohort: Cohort, actor: Actor) -> int:
    """For a rubric change that left the meaning of a good call alone: earlier labels answer to the new rubric."""
    earlier = cohort.audits.filter(passed__isnull=False, rubric_version__lt=cohort.rubric_version)
    if count := earlier.update(rubric_version=cohort.rubric_version):
        action = f"Kept {count} audit label{pluralize(count)} for rubric {cohort.rubric_version} of “{cohort}”"
        Activity.record(workspace=cohort.workspace, actor=actor, action=action)
    return count
