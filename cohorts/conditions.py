"""A test on one of a call's extracted facts or variables. Cohort filters and rule criteria share it."""

import operator
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, StringConstraints, model_validator

Operator = Literal["eq", "ne", "gt", "ge", "lt", "le", "contains", "not_contains", "in", "exists", "not_exists"]
OPERATORS: tuple[str, ...] = get_args(Operator)
OPERATOR_WORDS = {
    "eq": "is",
    "ne": "is not",
    "gt": "is more than",
    "ge": "is at least",
    "lt": "is less than",
    "le": "is at most",
    "contains": "contains",
    "not_contains": "does not contain",
    "in": "is one of",
    "exists": "has a value",
    "not_exists": "has no value",
}
ORDERINGS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
YES_AND_NO = {"yes": "true", "no": "false"}
PRESENCE_TESTS = ("exists", "not_exists")
VARIABLES = "metadata.variables."


class Condition(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    field: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
    operator: Operator
    value: Any = None

    @model_validator(mode="after")
    def _value_suits_operator(self) -> Self:
        if self.operator not in PRESENCE_TESTS and self.value is None:
            raise ValueError(f"`{self.operator}` needs a value.")
        if self.operator == "in" and not isinstance(self.value, list):
            raise ValueError("`in` needs a list of values.")
        if self.operator in ORDERINGS and not isinstance(self.value, int | float | str):
            raise ValueError(f"`{self.operator}` needs a number or an ISO date.")
        return self

    def __str__(self) -> str:
        words = f"{self.field} {OPERATOR_WORDS[self.operator]}"
        return words if self.operator in PRESENCE_TESTS else f"{words} {self.value}"

    def fact(self, extracted: Mapping[str, Any], variables: Any = None) -> Any:
        """The field's value, or None."""
        found = _value(extracted, self.field)
        if found is None and self.field.startswith(VARIABLES) and isinstance(variables, Mapping):
            return _value(variables, self.field.removeprefix(VARIABLES))
        return found

    def holds(self, extracted: Mapping[str, Any], variables: Any = None) -> bool | None:
        """None when the fact is missing, or of a kind that cannot be compared."""
        fact = self.fact(extracted, variables)
        if self.operator in PRESENCE_TESTS:
            return (fact is not None) == (self.operator == "exists")
        if fact is None:
            return None
        if self.operator == "in":
            return _comparable(fact) in map(_comparable, self.value)
        if self.operator in ("contains", "not_contains"):
            return _contains(fact, self.value) == (self.operator == "contains")
        have, want = _comparable(fact), _comparable(self.value)
        if self.operator in ORDERINGS:
            return ORDERINGS[self.operator](have, want) if type(have) is type(want) else None
        return (have == want) == (self.operator == "eq")


def _value(facts: Mapping[str, Any], name: str) -> Any:
    """A dotted name reaches into nested objects."""
    found: Any = facts
    for part in [name] if name in facts else name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    return None if found == "" else found


def _comparable(value: Any) -> Decimal | str:
    """Platforms send 5 as "5" and true as "True" or "yes", so facts compare by what they spell."""
    text = str(value).strip().casefold()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return YES_AND_NO.get(text, text)
    return number if number.is_finite() else text


def _contains(fact: Any, wanted: Any) -> bool:
    if isinstance(fact, list):
        return _comparable(wanted) in map(_comparable, fact)
    return str(wanted).casefold() in str(fact).casefold()
