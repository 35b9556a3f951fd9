"""A file's mapping as the options of a command."""

import codecs
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Collection
from datetime import date
from functools import partial
from typing import Any, get_args

from cohorts.calls.files.columns import FIELDS
from cohorts.calls.files.mapping import (
    EARLIEST_DATE,
    LATEST_DATE,
    MAX_PREFIX,
    TIMED_FIELDS,
    UNIT_SECONDS,
    FileMapping,
    LabelRole,
)
from cohorts.calls.platforms.sources import OWN_FORMAT, SOURCES
from qaproject.common.time_zones import zone_names


def add_mapping_options(parser: ArgumentParser) -> None:
    repeated = partial(parser.add_argument, action="append", default=[])
    repeated("--column", type=_column, metavar="FIELD=HEADER", help="which column holds a field; FIELD= says none does")
    repeated("--speaker", type=_speaker, metavar="LABEL=ROLE", help="who a label is; the label * is any unknown one")
    repeated("--unit", type=_unit, metavar="FIELD=UNIT", help="of a column of bare numbers: ms, s, min or h")
    parser.add_argument("--swap-speakers", action="store_true", help="the other side is the agent under review")
    parser.add_argument("--source", choices=[OWN_FORMAT, *SOURCES], help="the platform (default: told from the file)")
    parser.add_argument(
        "--time-zone", type=_zone, metavar="ZONE", help="of times that name none (default: the workspace's)"
    )
    parser.add_argument("--encoding", type=_encoding, help="such as utf-8 or cp1252 (default: told from the file)")
    parser.add_argument("--date", type=_date, metavar="YYYY-MM-DD", help="of the calls that have none")
    order = partial(parser.add_mutually_exclusive_group().add_argument, dest="day_first", action="store_const")
    order("--day-first", const=True, help="01/02 is 1 February")
    order("--month-first", const=False, help="01/02 is 2 January")
    taken = parser.add_mutually_exclusive_group()
    taken.add_argument("--replace", action="store_true", help="overwrite a different call that has one of the ids")
    taken.add_argument("--id-prefix", type=_prefix, metavar="TEXT", help="keep both: such an id gets this prefix")


def mapping_from(options: dict[str, Any]) -> FileMapping:
    columns: dict[str, tuple[str, ...]] = {}
    for field, title in options["column"]:
        columns[field] = (*columns.get(field, ()), title)
    named = {name: options[name] for name in FileMapping.model_fields.keys() & options.keys()}
    return FileMapping(**named, columns=columns, speakers=dict(options["speaker"]), units=dict(options["unit"]))


def _one_of(word: str, known: Collection[str], kind: str) -> str:
    if (name := word.strip().lower()) not in known:
        raise ArgumentTypeError(f"{word!r} is no {kind}. Choose one of: {', '.join(known)}.")
    return name


def _column(given: str) -> tuple[str, str]:
    field, mark, title = given.partition("=")
    if not mark:
        raise ArgumentTypeError("Write FIELD=HEADER, such as call_id=Reference.")
    return _one_of(field, FIELDS, "field"), title.strip()


def _speaker(given: str) -> tuple[str, str]:
    label, _, role = given.rpartition("=")
    if not label:
        raise ArgumentTypeError("Write LABEL=ROLE, such as Maya=agent.")
    return label.strip(), _one_of(role, get_args(LabelRole), "role")


def _unit(given: str) -> tuple[str, str]:
    field, _, unit = given.partition("=")
    return _one_of(field, TIMED_FIELDS, "field with a unit"), _one_of(unit, UNIT_SECONDS, "unit")


def _zone(name: str) -> str:
    if name not in zone_names():
        raise ArgumentTypeError(f"Unknown time zone {name!r}. Use an IANA name such as Europe/Berlin.")
    return name


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise ArgumentTypeError(f"Unknown encoding {name!r}. Use a name such as utf-8 or cp1252.") from None
    return codecs.lookup(name).name


def _date(given: str) -> date:
    try:
        day = date.fromisoformat(given)
    except ValueError:
        raise ArgumentTypeError("Write the date as 2026-03-02.") from None
    if not EARLIEST_DATE <= day <= LATEST_DATE:
        raise ArgumentTypeError(f"No call is from {day.year}.")
    return day


def _prefix(text: str) -> str:
    if not 0 < len(text) <= MAX_PREFIX or not text.isprintable():
        raise ArgumentTypeError(f"A prefix has 1 to {MAX_PREFIX} characters.")
    return text
