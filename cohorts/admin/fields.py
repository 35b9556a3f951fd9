"""Form fields that stand in for JSON and comma lists. What the API stored comes back untouched unless it is edited."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import pydantic
from django import forms
from django.core.exceptions import ValidationError
from django.utils.text import normalize_newlines

from cohorts.conditions import OPERATOR_WORDS, PRESENCE_TESTS, Condition


class NamePicker(forms.CheckboxSelectMultiple):
    """A chip for each chosen or suggested name, and a box for a name not seen yet."""

    template_name = "admin/cohorts/name_picker.html"
    suggest: Callable[[], dict[str, str]]

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        chosen, suggested = value or [], self.suggest()
        chips = [(each, suggested.get(each, each), each in chosen) for each in dict.fromkeys([*suggested, *chosen])]
        return {"name": name, "chips": chips, "prompt": self.attrs["placeholder"]}

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        typed = data.get(f"{name}_new", "").strip()
        return list(dict.fromkeys(filter(None, [*data.getlist(name), typed])))


class NamesField(forms.Field):
    def __init__(self, *, label: str, prompt: str, help_text: str) -> None:
        super().__init__(label=label, required=False, help_text=help_text, widget=NamePicker({"placeholder": prompt}))

    def clean(self, value: list[str]) -> list[str]:
        return [forms.CharField(max_length=255, strip=False).clean(name) for name in value]

    def has_changed(self, initial: list[str] | None, data: Any) -> bool:
        return set(initial or []) != set(data)


class Prose(forms.CharField):
    """Browsers send every line break as CR LF, which would pass for an edit and publish a new rubric version."""

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


def growing(**attrs: str) -> forms.Textarea:
    return forms.Textarea({"rows": 1, "class": "growing", **attrs})


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def checked(shape: Callable[[Any], object], given: dict[str, Any]) -> dict[str, Any]:
    try:
        shape(given)
    except pydantic.ValidationError as error:
        raise ValidationError([fault["msg"].removeprefix("Value error, ") for fault in error.errors()]) from None
    return given


class ConditionFields(forms.Form):
    """A field, an operator and a value. Facts compare by what they spell, so a typed value can stay text."""

    field = forms.CharField(
        label="Fact", max_length=255, required=False, widget=forms.TextInput({"list": "facts", "autocomplete": "off"})
    )
    operator = forms.ChoiceField(label="Test", choices=list(OPERATOR_WORDS.items()), initial="eq", required=False)
    value = Prose(max_length=20_000, required=False, widget=growing())

    @staticmethod
    def shown(condition: Mapping[str, Any]) -> dict[str, str]:
        value = condition.get("value")
        values = [] if value is None else value if condition["operator"] == "in" else [value]
        text = "\n".join(each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values)
        return {"field": condition["field"].strip(), "operator": condition["operator"], "value": text}

    def typed_condition(self) -> dict[str, Any]:
        field, operator, text = (self.cleaned_data.get(name) for name in ("field", "operator", "value"))
        if not field:
            raise ValidationError({"field": "Name the fact to test."})
        if operator not in PRESENCE_TESTS and not text:
            raise ValidationError({"value": "Enter a value to compare with."})
        value = None if operator in PRESENCE_TESTS else lines(text or "") if operator == "in" else text
        return checked(Condition.model_validate, {"field": field, "operator": operator, "value": value})


class PlainNumber(forms.NumberInput):
    """Shows a stored 80.0 as it was typed: 80."""

    def format_value(self, value: Any) -> str | None:
        return super().format_value(int(value) if isinstance(value, float) and value.is_integer() else value)
