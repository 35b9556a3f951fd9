"""The checks that CallQA knows without being given examples. They are data, in the files under `checks/`."""

import hashlib
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from scoring.judge.offline.passages import ADDRESSEE, nameless

FILES = sorted((Path(__file__).parent / "checks").glob("*.toml"))
Record = Literal["", "deed", "true_claim", "transfer", "resolution", "resolution_or_transfer", "dead_air", "overlap"]


@dataclass(frozen=True, eq=False)
class Check:
    """Something that a speaker may do. With no `wordings`, no criterion is matched to it."""

    title: str
    # How a criterion may ask for it, and how one may ask for its absence without a "not".
    wordings: tuple[str, ...] = ()
    opposites: tuple[str, ...] = ()
    # A pattern for a criterion that uses one of those words in another sense, which the model cannot tell apart.
    other_sense: str = ""
    # Sentences that show it, and sentences that sound alike and do not.
    says: tuple[str, ...] = ()
    unlike: tuple[str, ...] = ()
    examples_of: tuple[str, ...] = ()
    # The check, on the caller's speech, that makes this one apply.
    when: str = ""
    # For a check on the caller's speech, how a criterion may go on from "If the caller".
    conditions: tuple[str, ...] = ()
    # What the call's record can show of it, which comes before any speech.
    record: Record = ""
    # Nobody asks for it, so a criterion that seems to is not understood.
    harmful: bool = False
    # It can be done in more ways than examples cover, so its absence needs a wider margin.
    open_ended: bool = False


@cache
def checks() -> dict[str, Check]:
    tables = {name: table for file in FILES for name, table in tomllib.loads(file.read_text("utf-8")).items()}
    own = {
        name: Check(**{field: tuple(value) if isinstance(value, list) else value for field, value in table.items()})  # type: ignore[arg-type]
        for name, table in tables.items()
    }
    return {name: _joined(check, [own[other] for other in check.examples_of]) for name, check in own.items()}


@cache
def library_digest() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in FILES)).hexdigest()


def _joined(check: Check, parts: list[Check]) -> Check:
    """What sets one part apart from another is no counter-example of the whole."""
    says = (*check.says, *(text for part in parts for text in part.says))
    unlike = check.unlike or (parts[0].unlike if len(parts) == 1 else ())
    return replace(check, says=_also_nameless(says), unlike=_also_nameless(unlike))


def _also_nameless(texts: tuple[str, ...]) -> tuple[str, ...]:
    """In an example, what looks like an addressee may be the point: "Good morning, Elm Clinic" names a business."""
    return tuple(dict.fromkeys([*texts, *(nameless(text) for text in texts if not ADDRESSEE.search(text))]))
