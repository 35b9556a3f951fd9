"""The rows of a cohort's criteria and metrics."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError

from cohorts.admin.fields import ConditionFields, PlainNumber, Prose, checked, growing, lines
from cohorts.changes import CriterionFields, MetricFields
from cohorts.models import Cohort, Criterion, MetricSetting
from cohorts.rubric import MAX_CRITERIA, METRICS, RULE, Examples, MetricKind
from cohorts.save import NOTHING_TO_JUDGE
from qaproject.common.edit_forms import CONFLICT

RULE_TYPES = {
    "": "The judge",
    "says": "Rule: the agent says all of",
    "never_says": "Rule: the agent says none of",
    "tool_called": "Rule: a tool is called",
    "tool_succeeded": "Rule: a tool succeeds",
    "extracted": "Rule: an extracted fact holds",
}
RULE_FIELDS = {"rule_type", "phrases", "tool", "field", "operator", "value"}


def shown_rule(rule: Mapping[str, Any] | None) -> dict[str, str]:
    if not rule:
        return {}
    if rule["type"] == "extracted":
        return {"rule_type": rule["type"], **ConditionFields.shown(rule)}
    return {
        "rule_type": rule["type"],
        "phrases": "\n".join(rule.get("phrases", ())),
        "tool": rule.get("tool", "").strip(),
    }


class CriterionForm(forms.ModelForm[Criterion], ConditionFields):
    rule_type = forms.ChoiceField(label="Decided by", choices=list(RULE_TYPES.items()), required=False)
    phrases = Prose(
        required=False, widget=growing(), help_text="One phrase a line. Case and punctuation do not matter."
    )
    tool = forms.CharField(
        max_length=500, required=False, widget=forms.TextInput({"list": "tools", "autocomplete": "off"})
    )
    met = Prose(label="Said when it is met", required=False, widget=growing(), help_text="One sentence a line.")
    broken = Prose(label="Said when it is broken", required=False, widget=growing())

    class Meta:
        model = Criterion
        fields = ["name", "description", "weight", "critical"]
        field_classes = {"description": Prose}
        labels = {"name": "Criterion", "description": "What the agent does on a good call"}
        help_texts = {"description": "", "critical": ""}
        widgets = {"description": growing(), "weight": PlainNumber}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial = {**self.initial, **shown_rule(self.instance.rule)}
        examples = Examples.model_validate(self.instance.examples)
        self.initial |= {"met": "\n".join(examples.met), "broken": "\n".join(examples.broken)}

    def clean(self) -> dict[str, Any]:
        if not self.instance._state.adding and "description" not in self.changed_data:
            self.cleaned_data["description"] = self.instance.description
        if {"met", "broken"} & set(self.changed_data):
            typed = {
                "pass": lines(self.cleaned_data.get("met", "")),
                "fail": lines(self.cleaned_data.get("broken", "")),
            }
            self.instance.examples = checked(Examples.model_validate, typed)
        if RULE_FIELDS & set(self.changed_data) and not RULE_FIELDS & set(self.errors):
            self.instance.rule = self._typed_rule()
        return self.cleaned_data

    def _typed_rule(self) -> dict[str, Any] | None:
        kind = self.cleaned_data["rule_type"]
        if not kind:
            return None
        if kind == "extracted":
            return {"type": kind, **self.typed_condition()}
        name = "phrases" if kind in ("says", "never_says") else "tool"
        if not (text := self.cleaned_data[name]):
            raise ValidationError({name: "This rule needs a phrase." if name == "phrases" else "Name the tool."})
        return checked(RULE.validate_python, {"type": kind, name: lines(text) if name == "phrases" else text})


class MetricForm(forms.ModelForm[MetricSetting]):
    use = forms.BooleanField(required=False)

    class Meta:
        model = MetricSetting
        fields = ["name", "weight", "threshold", "critical"]
        labels = {"threshold": "Passes at"}
        help_texts = {"threshold": "", "critical": ""}
        widgets = {"name": forms.HiddenInput, "weight": PlainNumber, "threshold": PlainNumber}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["use"].initial = not self.instance._state.adding
        if self.kind:
            self.fields["threshold"].widget.attrs["placeholder"] = f"{self.kind.default_threshold:g}"

    @property
    def kind(self) -> MetricKind | None:
        return METRICS.get(self["name"].value())


class Rows(forms.BaseInlineFormSet[Any, Cohort, Any]):
    shape: type[CriterionFields | MetricFields]

    def add_fields(self, form: forms.BaseForm, index: int | None) -> None:
        super().add_fields(form, index)
        cast(forms.ModelChoiceField[Any], form.fields["id"]).queryset = self.get_queryset()

    def kept(self) -> list[Any]:
        """The rows as they would be saved, in order."""
        filled = self.initial_forms + [form for form in self.extra_forms if form.has_changed()]
        return [form.instance for form in filled if not self._should_delete_form(form)]  # type: ignore[attr-defined]

    def changes(self) -> list[dict[str, Any]]:
        """A new row gets its key when it is saved."""
        return [
            {name: getattr(row, name) for name in self.shape.__annotations__ if name != "key" or not row._state.adding}
            for row in self.kept()
        ]

    def clean(self) -> None:
        if {form.instance.pk for form in self.initial_forms} != {row.pk for row in self.get_queryset()}:
            raise ValidationError(CONFLICT)
        names = Counter(row.name for row in self.kept())
        if repeated := [name for name, count in names.items() if name and count > 1]:
            raise ValidationError(f"“{repeated[0]}” appears twice. Each needs a name of its own.")
        if names.total() > MAX_CRITERIA:
            raise ValidationError(f"A cohort may have {MAX_CRITERIA} criteria.")


class CriterionRows(Rows):
    shape = CriterionFields

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.is_bound:
            self.extra = len(self.initial_extra or ()) or int(self.instance._state.adding)


class MetricRows(Rows):
    """Every metric has a row, and its tick says whether the cohort uses it."""

    shape = MetricFields

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.is_bound:
            ticked = {row["name"] for row in self.initial_extra or ()}
            saved = {row.name for row in self.get_queryset()}
            self.initial_extra = [{"name": name, "use": name in ticked} for name in METRICS if name not in saved]
            self.extra = len(self.initial_extra)

    def clean(self) -> None:
        super().clean()
        if self.instance.enabled and not self.instance.step_review_enabled and not self.kept():
            criteria = CriterionFormSet(self.data, instance=self.instance)
            if criteria.is_valid() and not criteria.kept():
                raise ValidationError(NOTHING_TO_JUDGE)

    def _should_delete_form(self, form: forms.BaseForm) -> bool:
        return not form.cleaned_data.get("use")


CriterionFormSet = forms.inlineformset_factory(Cohort, Criterion, form=CriterionForm, formset=CriterionRows)
MetricFormSet = forms.inlineformset_factory(Cohort, MetricSetting, form=MetricForm, formset=MetricRows)
