"""What may be changed in an alert. A field that is left out stays as it is."""

from typing import TypedDict

from cohorts.models import Cohort


class AlertSettings(TypedDict, total=False):
    """The API and the form take each field's limits from the model. `criterion` may be a name or a key."""

    name: str
    enabled: bool
    cohort: Cohort
    metric: str
    criterion: str
    tag: str
    comparator: str
    threshold: float | None
    window_minutes: int
    min_calls: int


class AlertChanges(AlertSettings, total=False):
    """An empty address removes the saved one."""

    webhook_url: str | None
    slack_url: str | None
    emails: list[str]


SETTINGS = list(AlertSettings.__annotations__)
