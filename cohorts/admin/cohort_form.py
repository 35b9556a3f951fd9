"""The cohort's own fields, with its fact filters as rows."""

from typing import Any, cast

from django import forms

from cohorts.admin.fields import ConditionFields, NamePicker, NamesField, PlainNumber, Prose, growing
from cohorts.admin.suggestions import Suggestions
from cohorts.changes import MATCHING_FIELDS, CohortChanges
from cohorts.models import MAX_FILTERS, Cohort
from cohorts.tags import TAGS, tag_label

DAY = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class FilterForm(ConditionFields):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        unedited = "stored" in self.initial and not self.has_changed()
        return self.cleaned_data | {"condition": self.initial["stored"] if unedited else self.typed_condition()}


FilterRows = forms.formset_factory(FilterForm, extra=0, can_delete=True, absolute_max=1000)


class CohortForm(forms.ModelForm[Cohort]):
    """Needs an `instance`, saved or not, that already has its workspace."""

    agents = NamesField(label="Agents", prompt="Another agent", help_text="With none chosen, all agents.")
    agent_versions = NamesField(label="Versions", prompt="Another version", help_text="With none chosen, all versions.")
    disconnection_reasons = NamesField(
        label="How the call ended",
        prompt="Another reason",
        help_text="With none chosen, any ending. The capitalised ones mean the same on every platform.",
    )
    critical_tags = NamesField(
        label="Critical tags", prompt="Another tag", help_text="Any of these fails a call, whatever its score."
    )
    # A new cohort keeps the key that its preview drew with, so the preview counts the very calls it will sample.
    draft_key = forms.RegexField(r"\A[0-9a-f]{32}\Z", required=False, widget=forms.HiddenInput)

    class Meta:
        model = Cohort
        fields = [
            "name",
            *(name for name in MATCHING_FIELDS if name != "extraction_filters"),
            "pass_threshold",
            "step_review_enabled",
            "step_prompt",
            "context",
            "critical_tags",
            "judge_model",
            "rescore_window_days",
        ]
        field_classes = {"step_prompt": Prose, "context": Prose}
        labels = {
            "enabled": "Score calls",
            "start_date": "From",
            "end_date": "Until",
            "include_voicemail": "Include calls that reached voicemail",
            "step_prompt": "Instructions for the step review",
        }
        help_texts = {
            "sample_rate": "Raising it later only adds calls.",
            "step_review_enabled": "Gives each step of the flow a score, a summary and tags.",
        }
        widgets = {
            "start_date": DAY,
            "end_date": DAY,
            **dict.fromkeys(("min_duration_seconds", "sample_rate", "pass_threshold"), PlainNumber),
            "max_duration_seconds": PlainNumber({"placeholder": "No limit"}),
            "weekly_max": forms.NumberInput({"placeholder": "No limit"}),
            "step_prompt": growing(),
            "context": growing(),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.suggestions = seen = Suggestions(self.instance.workspace)
        sources = {"agents": seen.agents, "agent_versions": seen.versions, "disconnection_reasons": seen.end_reasons}
        sources["critical_tags"] = lambda: {tag: tag_label(tag) for tag in TAGS}
        for name, source in sources.items():
            cast(NamePicker, self.fields[name].widget).suggest = source
        # Out-of-range lengths must not reach the model, whose own check compares them.
        for name in ("min_duration_seconds", "max_duration_seconds"):
            self.fields[name].validators += cast(Any, Cohort._meta.get_field(name)).validators
        if self.instance._state.adding:
            self.initial["draft_key"] = self.instance.sample_key
        stored = [ConditionFields.shown(each) | {"stored": each} for each in self.instance.extraction_filters]
        self.filters = FilterRows(self.data if self.is_bound else None, prefix="filters", initial=stored)

    @property
    def is_narrowed(self) -> bool:
        """Whether the folded filters hold anything that should be seen."""
        folded = ("start_date", "end_date", "max_duration_seconds", "disconnection_reasons", "include_voicemail")
        return self.is_bound or bool(self.filters.forms) or any(self.initial.get(name) for name in folded)

    def changes(self) -> CohortChanges:
        names = [*self.Meta.fields, "extraction_filters"]
        return cast(CohortChanges, {name: getattr(self.instance, name) for name in names})

    def clean(self) -> dict[str, Any]:
        if self.instance._state.adding and self.cleaned_data.get("draft_key"):
            self.instance.sample_key = self.cleaned_data["draft_key"]
        for name in ("agents", "agent_versions", "disconnection_reasons", "step_prompt", "context", "critical_tags"):
            if name not in self.changed_data:
                self.cleaned_data[name] = getattr(self.instance, name)
        if not self.filters.is_valid():
            raise forms.ValidationError("A fact filter is incomplete.")
        rows = [form.cleaned_data for form in self.filters]
        conditions = [row["condition"] for row in rows if row and not row["DELETE"]]
        if len(conditions) > MAX_FILTERS:
            raise forms.ValidationError(f"A cohort may have {MAX_FILTERS} fact filters.")
        self.instance.extraction_filters = conditions
        return self.cleaned_data
