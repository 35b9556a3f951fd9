"""The Teach page's questions: which turn to show next, how well the answers so far teach, and saving one."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef

from cohorts.calls.models import Call
from cohorts.models import Cohort
from cohorts.rubric import CriterionSpec
from qaproject.workspaces.models import Actor
from scoring.accuracy.audits.models import Audit
from scoring.accuracy.teaching import encodings
from scoring.accuracy.teaching.examples import as_worded_now, examples_of
from scoring.accuracy.teaching.models import Answer, Preparation
from scoring.judge.corrected_findings import FindingKind
from scoring.judge.dialogue import Line
from scoring.judge.offline.features import Features, Piece, pieces_of
from scoring.judge.offline.learner import Learner, Marked
from scoring.judge.offline.next_turn import next_turn
from scoring.judge.offline.outlook import Outlook, has_levelled, outlook
from scoring.judge.verdicts import Verdict
from scoring.models import Result
from scoring.pipeline.judges import sentence_model
from scoring.results.history import digests
from scoring.results.locks import lock_result
from scoring.results.models import FindingCorrection
from scoring.review.sheet.findings import FindingChange, correct_findings

SHOWN_BEFORE, SHOWN_AFTER = 3, 2
# Characters on either side of the passage, in a turn that is longer than a page.
AROUND = 1500
# The first question waits for this many calls, so that it is a choice.
ENOUGH_TO_START = 30
# So many answers with no yes among them bring other calls into the pool.
DRY_SPELL = 4
ANSWERS_READ = 500
# In pieces. A call of hours would slow every question.
LONGEST_CALL_ASKED = 1500


@dataclass(frozen=True)
class AskedTurn:
    result_id: UUID
    call: Call
    piece: Piece
    lines: list[Line]

    @property
    def digest(self) -> str:
        return digests(self.call, [self.piece.turn])[0]

    @property
    def parts(self) -> tuple[str, str, str]:
        """The turn's words before the passage that was picked, that passage, and those after it."""
        text = next(line.turn.text for line in self.lines if line.number == self.piece.turn)
        before, passage, after = text.partition(self.piece.text)
        return ("…" * (len(before) > AROUND) + before[-AROUND:], passage, after[:AROUND] + "…" * (len(after) > AROUND))


class Sitting:
    """Where the teaching of one criterion stands. It reads the pool and the verdicts, and never the whole cohort."""

    def __init__(self, cohort: Cohort, criterion: CriterionSpec, verdict: Verdict | None = None) -> None:
        self.cohort, self.criterion, self._verdict = cohort, criterion, verdict
        self.examples = examples_of(cohort, [criterion])[criterion.key]
        answers = Answer.objects.filter(as_worded_now(cohort, [criterion])).order_by("-pk")
        self.answers = list(answers[:ANSWERS_READ])[::-1]
        stored = encodings.encodings_of(cohort)
        self._features = encodings.stored_features(stored.filter(result__in=[each.result_id for each in self.examples]))
        corrected = FindingCorrection.objects.standing_on(cohort, criterion.key).filter(result=OuterRef("result"))
        self._open = stored.filter(
            ~encodings.audited("result"), ~Exists(corrected), in_pool=True, pieces__lte=LONGEST_CALL_ASKED
        )

    @cached_property
    def learner(self) -> Learner:
        """Raises ModelUnavailable."""
        marked = [
            Marked(self._features[each.result_id], each.verdict, each.turns, each.denied)
            for each in self.examples
            if each.result_id in self._features
        ]
        return Learner(self.criterion, marked, sentence_model())

    @cached_property
    def verdict(self) -> Verdict:
        """The one that is asked about: as last time, or else that which people point at turns for."""
        if self._verdict or self.answers:
            return self._verdict or cast(Verdict, self.answers[-1].verdict)
        pointed = [each.sign.verdict for each in self.learner.chosen if each.sign.verdict != "not_applicable"]
        return pointed[0] if pointed else self.learner.visible

    @cached_property
    def outlook(self) -> Outlook | None:
        return outlook(self.learner, (each for result, each in self._pool.items() if result not in self._features))

    @property
    def curve(self) -> list[float | None]:
        return [each.agreement for each in self.answers if each.shows is not None]

    @property
    def has_levelled(self) -> bool:
        return has_levelled(self.curve)

    @cached_property
    def _pool(self) -> dict[UUID, Features]:
        """In an order that stays, and has nothing to do with the calls' content."""
        return encodings.stored_features(self._open.order_by("digest"))

    @cached_property
    def preparation(self) -> Preparation | None:
        return Preparation.objects.filter(cohort=self.cohort).first()

    @property
    def is_preparing(self) -> bool:
        return bool(self.preparation and self.preparation.due_at)

    @cached_property
    def _asked(self) -> dict[UUID, set[int]]:
        asked: dict[UUID, set[int]] = {}
        for each in self.answers:
            if each.verdict == self.verdict:
                asked.setdefault(each.result_id, set()).add(each.turn)
        return asked

    @cached_property
    def unasked_calls(self) -> int:
        return self._open.exclude(result__in=[each.result_id for each in self.answers]).count()

    def replenish(self, *, after_answer: bool = False) -> None:
        """Asks a worker for what the next questions will need."""
        if self.is_preparing:
            return
        since_yes = next((n for n, each in enumerate(reversed(self.answers)) if each.shows), len(self.answers))
        is_dry = after_answer and since_yes and since_yes % DRY_SPELL == 0
        is_short = is_dry or self.unasked_calls < encodings.FEWEST_IN_POOL // 2
        has_more = is_short and encodings.unpooled(self.cohort).values("pk").first()
        if has_more or len(self._features) < len(self.examples):
            more = encodings.REFILL_PIECES if self.unasked_calls else encodings.POOL_PIECES
            encodings.prepare(self.cohort, key=self.criterion.key, pieces=more if has_more else 0)
            del self.preparation

    def question(self) -> AskedTurn | None:
        """None while the first calls are being encoded, and when no turn is left to ask about."""
        if self.is_preparing and not self.answers and self.unasked_calls < ENOUGH_TO_START:
            return None
        pool = dict(self._pool)
        while offer := next_turn(self.learner, self.verdict, pool, self._asked):
            # The call may have been sent again, corrected or deleted since it was encoded.
            encoded = encodings.encode_results(self.cohort, [offer.call]).get(offer.call)
            if encoded is None:
                del pool[offer.call]
            elif encoded.features.records.tobytes() != pool[offer.call].records.tobytes():
                pool[offer.call] = encoded.features
            else:
                lines = encoded.evidence.lines[max(0, offer.turn - SHOWN_BEFORE) : offer.turn + SHOWN_AFTER + 1]
                return AskedTurn(offer.call, encoded.call, pieces_of(encoded.evidence)[offer.place], lines)
        return None


@transaction.atomic
def save_answer(
    *,
    result: Result,
    criterion: CriterionSpec,
    verdict: Verdict,
    turn: int,
    digest: str,
    shows: bool | None,
    actor: Actor,
) -> Answer:
    """A yes corrects or confirms the call's verdict, as on its sheet. Raises ValidationError."""
    result = lock_result(result)
    if turn >= len(result.call.turns) or digests(result.call, [turn]) != [digest]:
        raise ValidationError("That call was sent again with other words, so the answer was not saved.")
    if Audit.objects.filter(result=result).exists():
        raise ValidationError("That call has been drawn for the audit, so it cannot teach.")
    if FindingCorrection.objects.standing_on(result.cohort, criterion.key).filter(result=result).exists():
        raise ValidationError("That call has just been given a verdict, which stands.")
    if shows:
        change = FindingChange(FindingKind.CRITERION, criterion.key, verdict, [turn])
        correct_findings(result=result, changes=[change], actor=actor, in_passing=True)
    same = {"cohort": result.cohort, "result": result, "key": criterion.key, "verdict": verdict, "turn": turn}
    Answer.objects.filter(**same).delete()
    return Answer.objects.create(
        workspace_id=result.workspace_id,
        rubric_version=result.cohort.rubric_version,
        digest=digest,
        shows=shows,
        author=str(actor),
        **same,
    )


@transaction.atomic
def take_back(*, answer: Answer, actor: Actor) -> None:
    """A correction that was made on the sheet since then stays."""
    result = lock_result(answer.result)
    made = {"result": result, "verdict": answer.verdict, "author": answer.author, "created_at__lte": answer.created_at}
    if answer.shows and FindingCorrection.objects.standing_on(result.cohort, answer.key).filter(**made).exists():
        withdrawal = FindingChange(FindingKind.CRITERION, answer.key, None)
        correct_findings(result=result, changes=[withdrawal], actor=actor, in_passing=True)
    Answer.objects.filter(pk=answer.pk).delete()
