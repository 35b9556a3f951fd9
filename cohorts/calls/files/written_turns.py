"""Reads the lines of a written transcript as turns. The whole call shows which labels are its speakers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cohorts.calls.files.labels import SIDES
from cohorts.calls.files.rows import BadValue, quoted
from cohorts.calls.files.speakers import Cast, Utterance
from cohorts.calls.files.written_lines import WrittenLine


def utterances_in(given: Sequence[WrittenLine], cast: Cast) -> list[Utterance]:
    """A line that starts no turn continues the one before it."""
    lines = with_labels_settled([line for line in given if line.text], cast)
    speakers = speaker_keys(lines, cast)
    turns: list[tuple[WrittenLine, list[str]]] = []
    for line in lines:
        if line.label and line.key in speakers:
            turns.append((line, [line.words]))
        elif line.is_divider and not (turns and line.text.startswith("#") and "turn" not in line.text.lower()):
            continue
        elif turns:
            turns[-1][1].append(line.text)
            if line.label and line.words:
                cast.count(line.label, "text", line.words)
        else:
            raise BadValue(f'The transcript starts with {quoted(line.text)}, not with a label such as "Agent:".')
    return [Utterance(line.label, "\n".join(words).strip(), line.start, line.end) for line, words in turns]


def with_labels_settled(lines: Sequence[WrittenLine], cast: Cast) -> list[WrittenLine]:
    """Joins labels and times that stand on lines of their own, and takes the label off a lone word that is none."""
    times = [index for index, line in enumerate(lines) if line.start and not line.label]
    sure = [index for index, line in enumerate(lines) if line.label and (not line.is_bare or cast.role(line.label))]
    has_time_lines = bool(times) and 2 * len(times) >= len([index for index in sure if not lines[index].start])
    first_label = next((index for index, line in enumerate(lines) if line.label), 0)
    step = 1 if times and times[0] > first_label else -1
    time_at = {index: lines[index] for index in times} if has_time_lines else {}
    settled: list[WrittenLine] = []
    is_waiting = False
    held: WrittenLine | None = None
    last: WrittenLine | None = None
    for index, line in enumerate(lines):
        if index in time_at:
            held = line
            if step == 1 and last and not last.start:
                last.start, last.end = line.start, line.end
            continue
        line = replace(line)
        if line.is_bare and (is_waiting or not (cast.role(line.label) or index + step in time_at)):
            line.label = ""
        if line.label and step == -1 and held:
            line.start, line.end, held = held.start, held.end, None
        line.is_bare = False
        is_waiting = bool(line.label) and not line.words and cast.role(line.label) != "tool"
        last = line if line.label else last
        settled.append(line)
    return settled


def speaker_keys(lines: Sequence[WrittenLine], cast: Cast) -> set[str]:
    """The labels that start turns. The others are read back by a speaker, as in "Date: Tuesday"."""
    places: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        if line.label and cast.chosen(line.label) != "text":
            places[line.key].append(index)
    own = {key: [lines[index] for index in indexes] for key, indexes in places.items()}
    roles = {key: cast.role(each[0].label) for key, each in own.items()}

    def weight(key: str) -> tuple[int, ...]:
        timed, spoken = sum(bool(line.start) for line in own[key]), sum(line.is_speech for line in own[key])
        return timed, spoken, len(own[key]), -places[key][0] if places[key][0] == 0 else places[key][0] - len(lines)

    ranked = sorted((key for key in own if roles[key] in (None, *SIDES)), key=weight, reverse=True)
    sides = {key for side in SIDES if (key := next((key for key in ranked if roles[key] == side), None))}
    sides.update([key for key in ranked if key not in sides][: 2 - len(sides)])
    spoken = [line for key in sides for line in own[key]]
    are_timed, have_colons = all(line.start for line in spoken), not any(line.is_bracketed for line in spoken)
    end_sentences = 2 * sum(line.is_speech for line in spoken) > len(spoken)

    def is_read_back(index: int) -> bool:
        line, before = lines[index], lines[index - 1]
        if line.start or not index:
            return False
        if are_timed or (line.is_bracketed and have_colons and not roles[line.key]):
            return True
        is_listed = any(each.label and each.key not in sides for each in (before, *lines[index + 1 : index + 2]))
        if before.text.endswith(":") or line.text.startswith(("- ", "* ", "• ")) > spoken[0].text.startswith(
            ("-", "*")
        ):
            return True
        if line.is_speech:
            # A phrase such as "Just to confirm:" is no name.
            return (is_listed and not line.words.endswith(("?", "!"))) or not _is_name(line.label)
        return is_listed or end_sentences or any(map(str.isdigit, line.words))

    return sides | {
        key
        for key in own.keys() - sides
        if cast.chosen(own[key][0].label) or roles[key] not in (None, *SIDES) or not all(map(is_read_back, places[key]))
    }


def _is_name(label: str) -> bool:
    return all(not word[0].islower() for word in label.split()[1:])
