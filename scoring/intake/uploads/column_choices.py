"""The fields that the mapping step offers for a set of columns, and what choosing a column does to a mapping."""

from cohorts.calls.files.columns import LAYOUTS
from cohorts.calls.files.mapping import NO_COLUMN, FileMapping
from cohorts.calls.files.survey import ColumnSet, FileSurvey

MAIN_FIELDS = {
    "call": ("transcript", "call_id", "started_at", "duration"),
    "document": ("call_id", "started_at", "duration"),
    "turn": ("speaker", "text", "call_id", "started_at", "duration", "start"),
    "listed turn": ("speaker", "text", "start"),
}
# Choosing one of these turns a row per call into a row per turn, or back.
RULES_OUT = {"transcript": ("speaker", "text"), "speaker": ("transcript",), "text": ("transcript",)}


def fields_of(columns: ColumnSet, survey: FileSurvey) -> list[tuple[str, bool]]:
    """Each field, and whether it is in plain view."""
    lists_turns = any(each.holds == "listed turn" for each in survey.column_sets)
    is_table = columns.holds == "turn" or (columns.holds == "call" and not lists_turns)
    own = [name for name in LAYOUTS.get(columns.holds, LAYOUTS["call"]) if name not in RULES_OUT]
    main = MAIN_FIELDS[columns.holds]
    speech = list(RULES_OUT) if is_table else []
    has_doubt = not RULES_OUT.keys().isdisjoint(columns.asked)
    names = dict.fromkeys([*(speech if has_doubt else ()), *main, *own, *speech])
    shown = {*main, *columns.asked, *columns.columns, *(speech if has_doubt else ())} - {"metadata"}
    return [(name, name in shown) for name in names]


def choose_column(mapping: FileMapping, survey: FileSurvey, columns: ColumnSet, field: str, title: str) -> FileMapping:
    """The choice is about these columns only. Other files of the import keep theirs."""
    is_listed = columns.holds == "listed turn"
    displaced = {field, *(() if is_listed else RULES_OUT.get(field, ()))}
    chosen = {
        name: [
            each
            for each in titles
            if not (each and each == title) and not (name in displaced and (each in columns.examples or not each))
        ]
        for name, titles in mapping.columns.items()
    }
    elsewhere = [each.columns[field] for each in survey.column_sets if each is not columns and field in each.columns]
    kept = [each for each in elsewhere if each not in columns.examples] if title == NO_COLUMN else []
    chosen[field] = [title, *chosen.get(field, ()), *kept]
    return mapping.model_copy(update={"columns": {name: tuple(titles) for name, titles in chosen.items() if titles}})
