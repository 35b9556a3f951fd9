"""How far a cohort's judge can be believed, by the blind labels."""

from dataclasses import replace
from datetime import date
from typing import Literal, Self

from pydantic import BaseModel, Field

from scoring.accuracy.audits.labels import Compared, Labels
from scoring.results.percentages import Estimate, percent
from scoring.statistics.agreement import MIN_FAILURES, MIN_LABELS, Trust, agreement
from scoring.statistics.audited_rate import audited_rate, labels_to_halve


class JudgeAgreement(BaseModel):
    name: str
    labels: int
    agreement: float | None = Field(description="The share of calls on which judge and reviewers agree.")
    kappa: float | None = Field(description="Cohen's, on failing or not. Null while no label or verdict differs.")
    misses: int = Field(description="Labelled calls that a reviewer failed and the judge did not.")
    false_alarms: int = Field(description="Labelled calls that the judge failed and a reviewer did not.")
    status: Literal["trusted", "unreliable", "too_few_labels"]
    reason: str

    @classmethod
    def of(cls, name: str, compared: list[Compared], *, is_optional: bool = False) -> Self:
        found = agreement([each.pair for each in compared])
        passes = sum(not each.pair.reviewer_fails for each in compared)
        # Answers that were given only where it failed would make any judge look no better than chance.
        if is_optional and found.labels >= MIN_LABELS and passes < MIN_FAILURES:
            found = replace(found, kappa=None, trust=Trust.TOO_FEW_LABELS)
            reason = f"Answer it on calls that meet it too; {passes} so far."
        elif found.trust == Trust.TRUSTED:
            reason = "Fails the calls that reviewers fail."
        elif found.trust == Trust.UNRELIABLE:
            reason = "Often disagrees with reviewers."
        elif found.labels < MIN_LABELS:
            reason = f"Needs at least {MIN_LABELS - found.labels} more."
        elif found.failures < MIN_FAILURES:
            reason = f"Needs {MIN_FAILURES} failing calls to tell; {found.failures} so far."
        else:
            reason = "Could still go either way."
        return cls(
            name=name,
            labels=found.labels,
            agreement=percent(found.share),
            kappa=None if found.kappa is None else round(found.kappa, 2),
            misses=found.misses,
            false_alarms=found.false_alarms,
            status=found.trust.value,
            reason=reason,
        )


class Accuracy(BaseModel):
    labels: int = Field(description="Those that count towards the audited rate.")
    judged_pass_rate: float | None = Field(description="Without overrides, over the calls that the labels cover.")
    audited_pass_rate: Estimate | None = Field(description="Null until each of the judge's verdicts has a label.")
    covers_from: date | None = Field(description="The day of the first call that the audited rate stands for.")
    covers_until: date | None
    later_calls: int = Field(description="Calls since the last label was drawn. The audited rate says nothing of them.")
    labels_to_halve: int | None = Field(description="Further labels that would make the interval half as wide.")
    kappa: float | None
    overall: JudgeAgreement
    criteria: list[JudgeAgreement]
    lapsed_labels: int = Field(description="Given before the criteria changed.")
    labels_on_earlier_verdicts: int = Field(description="Left out of kappa: an earlier model or rubric judged them.")
    labels_that_taught: int = Field(description="Left out of kappa: the judge has learned from their calls.")
    labels_not_blind: int = Field(description="Left out of kappa: their reviewer had lately opened the call's sheet.")
    revised_labels: int = Field(description="Changed after the judge's verdict was shown.")
    calls_since_labels: float = Field(description="The share of calls that came after the average label.")


def accuracy(labels: Labels, *, with_criteria: bool = True) -> Accuracy:
    strata, overall = labels.strata(), JudgeAgreement.of("Whole call", labels.on_the_call())
    criteria = labels.cohort.rubric.criteria if with_criteria else ()
    first, last = labels.covered_days() or (None, None)
    taught = sum(each.taught for each in labels.counting)
    not_blind = sum(each.audit.read_before and not each.taught for each in labels.counting)
    return Accuracy(
        covers_from=first,
        covers_until=last,
        later_calls=round(sum(labels.all_standings.values()) - sum(labels.standings.values())),
        labels=len(labels.counting),
        judged_pass_rate=percent(strata.judged_rate) if labels.standings else None,
        audited_pass_rate=Estimate.of(audited_rate(strata)),
        labels_to_halve=labels_to_halve(strata),
        kappa=overall.kappa,
        overall=overall,
        criteria=[JudgeAgreement.of(each.name, labels.on_criterion(each), is_optional=True) for each in criteria],
        lapsed_labels=len(labels.all) - len(labels.counting),
        labels_on_earlier_verdicts=len(labels.counting) - overall.labels - taught - not_blind,
        labels_not_blind=not_blind,
        labels_that_taught=taught,
        revised_labels=sum(each.audit.revised for each in labels.counting),
        calls_since_labels=percent(labels.unseen),
    )
