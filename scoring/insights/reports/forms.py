from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError

from qaproject.common.edit_forms import EditForm
from qaproject.common.email_lists import EmailsField
from qaproject.workspaces.models import Workspace
from scoring.insights.reports import logo
from scoring.insights.reports.models import LINK_DAYS, MAX_RECIPIENTS, Report, Schedule

DAY_PICKER = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class ActionForm(forms.Form):
    @contextmanager
    def showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            self.add_error(None, error.messages)


class ContentsForm(ActionForm):
    title = Report._meta.get_field("title").formfield()
    cohort_ids = forms.TypedMultipleChoiceField(
        label="Cohorts",
        required=False,
        coerce=forms.UUIDField().clean,
        widget=forms.CheckboxSelectMultiple,
        help_text="Leave them all unticked for every cohort that has calls.",
    )
    quoting = Report._meta.get_field("quoting").formfield()

    def __init__(self, data: Any, workspace: Workspace, **options: Any) -> None:
        super().__init__(data, **options)
        cohorts = workspace.cohort_set.order_by("name").values_list("pk", "name")
        cast(forms.ChoiceField, self.fields["cohort_ids"]).choices = list(cohorts)


class ReportForm(ContentsForm):
    start_date = forms.DateField(label="First day", widget=DAY_PICKER)
    end_date = forms.DateField(label="Last day", widget=DAY_PICKER)


class ScheduleForm(EditForm, ContentsForm):
    cadence = Schedule._meta.get_field("cadence").formfield()
    recipients = EmailsField(most=MAX_RECIPIENTS, help_text="Separate them with commas. They need no account.")
    link_days = Schedule._meta.get_field("link_days").formfield(min_value=1)
    field_order = ["cadence", "recipients", "link_days"]

    @classmethod
    def of(cls, data: Any, schedule: Schedule) -> "ScheduleForm":
        stored = {name: getattr(schedule, name) for name in cls.base_fields}
        return cls(data, schedule.workspace, initial=stored | {"recipients": ", ".join(schedule.recipients or ())})


class NoteForm(EditForm, ActionForm):
    note = Report._meta.get_field("note").formfield(widget=forms.Textarea({"rows": 6}))


class LinkForm(ActionForm):
    days = forms.TypedChoiceField(
        label="Works for",
        coerce=int,
        initial=LINK_DAYS,
        choices=[(1, "1 day"), (7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "A year")],
    )
    email = forms.EmailField(label="Mail it to (optional)", max_length=254, required=False)


class QuoteForm(ActionForm):
    turns = forms.TypedMultipleChoiceField(coerce=int, error_messages={"required": "Tick the turns to quote."})
    caption = forms.CharField(max_length=300, required=False, help_text="What the reader should notice.")


class LogoForm(ActionForm):
    file = forms.FileField(
        label="Image",
        help_text=f"PNG, JPEG, WebP or SVG, of up to {logo.MAX_BYTES // 1024} KB.",
        widget=forms.FileInput({"accept": ",".join(logo.KINDS)}),
    )
