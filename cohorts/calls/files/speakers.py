"""Who each label is: as chosen, by its meaning, or as the other side of a call. Anything else is asked."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from cohorts.calls.files.labels import SIDES, hinted_roles, known_role, label_key
from cohorts.calls.files.mapping import ANY_LABEL, FileMapping, LabelRole
from cohorts.calls.files.rows import Undecided, quoted
from cohorts.calls.files.survey import FileSurvey, SpeakerUse
from cohorts.calls.platforms.payload import Json

MAX_LABELS_KEPT = 10_000
LABELS_SHOWN = 20
LABELS_ASKED = 8
# An agent that nobody answers gives up sooner than this.
LONGEST_MONOLOGUE = 4
OPPOSITE = dict(zip(SIDES, SIDES[::-1], strict=True))


@dataclass
class Utterance:
    """A turn as it was written, before its speaker and times are settled."""

    label: str
    text: str
    start: str = ""
    end: str = ""
    details: Json = field(default_factory=dict)


class Cast:
    """The labels of one import. What one call shows about a label serves the calls that show nothing."""

    def __init__(self, mapping: FileMapping) -> None:
        self._chosen = {label_key(label): role for label, role in mapping.speakers.items()}
        self._learnt: dict[str, set[LabelRole]] = {}
        self._uses: dict[str, SpeakerUse] = {}
        self._doubts: dict[str, str] = {}
        self._has_two_sides, self._monologue = False, ""
        self.has_seen_all = False

    def chosen(self, label: str) -> LabelRole | None:
        return self._chosen.get(label_key(label)) or self._chosen.get(label_key(label.partition("(")[0]))

    def role(self, label: str) -> LabelRole | None:
        return self.chosen(label) or known_role(label)

    def roles(self, said: Sequence[Utterance]) -> list[LabelRole]:
        """A role for each utterance. Until the whole import is seen, doubt raises `Undecided`; then it is a guess."""
        labels = {label_key(each.label): each.label for each in said}
        roles = {key: role for key, label in labels.items() if (role := self.role(label))}
        self._infer(labels, roles)
        if doubts := self._doubted(labels, roles):
            if not self.has_seen_all:
                raise Undecided
            self._guess(labels, roles, doubts)
        found = [roles[label_key(each.label)] for each in said]
        for each, role in zip(said, found, strict=True):
            self.count(each.label, role, each.text)
        if len(sides := set(found) & set(SIDES)) == 2:
            self._has_two_sides = True
        elif sides and found.count(side := sides.pop()) >= LONGEST_MONOLOGUE:
            self._monologue = said[found.index(side)].label
        return found

    def count(self, label: str, role: LabelRole, words: str) -> None:
        key = label_key(label)
        if key not in self._uses and (len(self._uses) < MAX_LABELS_KEPT or key in self._doubts):
            self._uses[key] = SpeakerUse(label=label[:100], role=role, example=words[:200])
        if use := self._uses.get(key):
            use.lines += 1

    def _infer(self, labels: dict[str, str], roles: dict[str, LabelRole]) -> None:
        unknown = [key for key in labels if key not in roles]
        missing = [side for side in SIDES if side not in roles.values()]
        if len(unknown) == len(missing) == 1 and hinted_roles(unknown[0]) != {OPPOSITE[missing[0]]}:
            roles[unknown[0]] = missing[0]
            if len(self._learnt) < MAX_LABELS_KEPT:
                self._learnt.setdefault(unknown[0], set()).add(missing[0])
        elif self.has_seen_all and (taught := [key for key in unknown if len(self._learnt.get(key, ())) == 1]):
            roles.update({key: min(self._learnt[key]) for key in taught})
            self._infer(labels, roles)
        elif self.has_seen_all and ANY_LABEL in self._chosen:
            roles.update(dict.fromkeys(unknown, self._chosen[ANY_LABEL]))

    def _doubted(self, labels: dict[str, str], roles: dict[str, LabelRole]) -> dict[str, str]:
        """The question about each label that is in doubt."""
        if unknown := [key for key in labels if key not in roles]:
            return {key: f"Who is the speaker {quoted(labels[key])}?" for key in unknown}
        sides = [key for key in labels if roles[key] in SIDES]
        # "Agent" and "Agent (Maya)" are one speaker, but "Agent" and "Bot" may be two.
        if len({roles[key] for key in sides}) > 1 or len({label_key(labels[key].split("(")[0]) for key in sides}) < 2:
            return {}
        first, second = (quoted(labels[key]) for key in sides[:2])
        why = f"{first} and {second} both read as the {roles[sides[0]]}, which leaves a call with one speaker."
        return {key: f"{why} Who is {quoted(labels[key])}?" for key in sides if not self.chosen(labels[key])}

    def _guess(self, labels: dict[str, str], roles: dict[str, LabelRole], doubts: dict[str, str]) -> None:
        """Fills the preview until the question is answered. The agent usually speaks first."""
        sure = {role for key, role in roles.items() if key not in doubts}
        missing = [side for side in SIDES if side not in sure]
        for key, question in doubts.items():
            roles[key] = missing.pop(0) if missing else "other"
            if len(self._doubts) < MAX_LABELS_KEPT:
                self._doubts.setdefault(key, question)

    def report(self, survey: FileSurvey) -> None:
        if self._monologue and not self._has_two_sides and not self.chosen(self._monologue):
            question = (
                f"Every call has one speaker only. Check the speakers' column, or say who {quoted(self._monologue)} is."
            )
            self._doubts.setdefault(label_key(self._monologue), question)
        by_use = sorted(self._uses, key=lambda key: -self._uses[key].lines)
        asked = [key for key in by_use if key in self._doubts]
        for key in asked[:LABELS_ASKED]:
            option = shlex.quote(f"{self._uses[key].label}={self._uses[key].role}")
            options = f"Add --speaker {option}, or another role: agent, caller, other, system, tool, text or skip."
            survey.ask("speaker", self._doubts[key], options, subject=key)
        if more := len(asked[LABELS_ASKED:]):
            question = f"Who are the {more:,} other unknown speakers? Naming the agent is often enough."
            survey.ask("speaker", question, "Add --speaker '*=other', or another role.", subject=ANY_LABEL)
        answered = [key for key in by_use if key in self._chosen]
        shown = {*asked[:LABELS_ASKED], *answered, *[key for key in by_use if key not in self._doubts][:LABELS_SHOWN]}
        survey.speakers = [use for key, use in self._uses.items() if key in shown]
