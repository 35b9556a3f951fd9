from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from django import forms
from django.utils import timezone

from cohorts.eligibility import day_start
from cohorts.rubric import MAX_CRITERIA, MAX_EXAMPLES, CriterionSpec, Examples, Rubric
from qaproject.common.edit_forms import EditForm
from scoring.insights.themes.figures import ListedTheme
from scoring.results.themes.models import Theme
from scoring.review.period_picker import viewer_zone

EXAMPLE_LENGTH = 500


class RenameForm(EditForm, forms.Form):
    title = forms.CharField(max_length=200, required=False, help_text="Leave it empty for the theme's own title.")

    def __init__(self, *args: Any, theme: Theme, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial, self.theme = {"title": theme.title}, theme

    def stored_values(self) -> object:
        return self.theme.name


class MarkFixForm(forms.Form):
    day = forms.DateField(
        label="The day that it went live",
        widget=forms.DateInput({"type": "date"}),
        help_text="Today counts from this moment. A fix that came with a new agent version need not be recorded.",
    )

    def clean_day(self) -> datetime:
        day: date = self.cleaned_data["day"]
        if not date(1990, 1, 1) <= day <= timezone.localdate():
            raise forms.ValidationError("Choose today or an earlier day.")
        return timezone.now() if day == timezone.localdate() else day_start(day, viewer_zone())


class MergeForm(forms.Form):
    into = forms.ChoiceField(label="Merge into")

    def __init__(self, *args: Any, others: Sequence[ListedTheme], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["into"].choices = [(str(each.id), each.title) for each in others]  # type: ignore[attr-defined]


class VariantsField(forms.Field):
    widget = forms.CheckboxSelectMultiple

    def to_python(self, value: Any) -> list[Any]:
        return [forms.UUIDField().clean(each) for each in value or ()]


class SplitForm(forms.Form):
    variants = VariantsField(error_messages={"required": "Tick the variants that are another fault."})
    title = forms.CharField(max_length=200, error_messages={"required": "Give the new theme a title."})


class UnmergeForm(forms.Form):
    part = forms.UUIDField()


class WatchForm(forms.Form):
    name = forms.CharField(max_length=255)
    description = forms.CharField(label="What a good call does", max_length=2000, widget=forms.Textarea({"rows": 2}))
    examples = forms.CharField(
        label="Sentences that fail it",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="One on each line. They outlive their calls in the rubric, so take out callers' details.",
    )

    def __init__(self, *args: Any, rubric: Rubric, draft: CriterionSpec, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.rubric = rubric
        self.fields["name"].initial, self.fields["description"].initial = draft.name, draft.description
        self.fields["examples"].initial = "\n".join(draft.examples.broken)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if any(each.name.casefold() == name.casefold() for each in self.rubric.criteria):
            raise forms.ValidationError("The cohort already has a criterion of this name.")
        if len(self.rubric.criteria) >= MAX_CRITERIA:
            raise forms.ValidationError(f"A cohort may have {MAX_CRITERIA} criteria. Remove one first.")
        return name

    def clean_examples(self) -> list[str]:
        lines = [line.strip() for line in self.cleaned_data["examples"].splitlines() if any(map(str.isalnum, line))]
        if len(lines) > MAX_EXAMPLES or any(len(line) > EXAMPLE_LENGTH for line in lines):
            raise forms.ValidationError(f"Give at most {MAX_EXAMPLES}, each of up to {EXAMPLE_LENGTH} characters.")
        return lines

    @property
    def criterion(self) -> CriterionSpec:
        given = self.cleaned_data
        examples = Examples.model_validate({"fail": given["examples"]})
        return CriterionSpec(name=given["name"], description=given["description"], weight=0, examples=examples)
