"""How often default masking misses a secret or destroys a look-alike, on calls sent through the API."""

import calendar
import json
import re
from collections.abc import Callable, Iterator

from benchmarks.figures import Figure, Options, seconds_of
from benchmarks.masking_cases import LOOK_ALIKES, MISSPELT, SECRETS, SPANISH, TEENS, TENS, UNITS, Case, Maker, tool
from benchmarks.rig import Rig, Team

CASES = 500
MARKED = re.compile("«(.*?)»")
WORDS = [*UNITS, *TEENS, *TENS, *SPANISH, *MISSPELT.values(), *calendar.month_name[1:]]
NUMERAL = re.compile(rf"\d|\b(?:{'|'.join(WORDS)})\b")
PARTS = ("turns", "extracted", "metadata")


def measure(rig: Rig, options: Options) -> Iterator[Figure]:
    rig.start("web")
    team, count = rig.team("Masking"), options.size(CASES)
    for name, (make, may_stay) in SECRETS.items():
        pairs = _stored(team, name, make, count)
        missed = sum(_numerals(kept) - _numerals(MARKED.sub("", sent)) > may_stay for sent, kept in pairs)
        yield Figure(f"To mask: {name}", f"{missed / count:.1%} missed", "", "1%", missed <= count / 100)
    for name, make in LOOK_ALIKES.items():
        pairs = _stored(team, name, make, count)
        lost = sum(any(value not in kept for value in MARKED.findall(sent)) for sent, kept in pairs)
        # One in 25 of those with no name is a valid card number, and nothing can tell it from a card.
        allowed = 0.06 if name.endswith("unnamed") else 0.01
        yield Figure(f"To keep: {name}", f"{lost / count:.1%} lost", "", f"{allowed:.0%}", lost <= allowed * count)

    maker = Maker(0)
    readings = " ".join(maker.digits(maker.randint(1, 6)) for _ in range(310_000))
    call = {"external_id": "numbers", "turns": tool("readings", result=readings)}
    seconds = seconds_of(lambda: team.send([call]))
    yield Figure(
        f"Storing {len(readings) / 1e6:.1f} MB of numeric tool output", f"{seconds:.2f} s", "", "3 s", seconds < 3
    )


def _stored(team: Team, name: str, make: Callable[[Maker], Case], count: int) -> list[tuple[str, str]]:
    """Each call as it was written, with its marks, and as it is stored."""
    maker = Maker(name)
    cases = [make(maker) for _ in range(count)]
    calls = [case if isinstance(case, dict) else {"turns": case} for case in cases]
    unmarked = json.loads(MARKED.sub(r"\1", json.dumps(calls, ensure_ascii=False)))
    team.send([call | {"external_id": f"{name} {number}", "agent": name} for number, call in enumerate(unmarked)])
    lines = team.http.get("/qa/calls/export", params={"agent": name}).raise_for_status().text.splitlines()
    stored = {call["external_id"]: call for call in map(json.loads, lines)}
    return [(_text(call), _text(stored[f"{name} {number}"])) for number, call in enumerate(calls)]


def _text(call: dict) -> str:
    return json.dumps([call.get(part) for part in PARTS], ensure_ascii=False)


def _numerals(text: str) -> int:
    return len(NUMERAL.findall(text))
