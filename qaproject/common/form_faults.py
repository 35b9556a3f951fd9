"""A form's errors as sentences, for a page that does not draw its fields."""

from collections.abc import Collection

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS


def form_faults(form: forms.BaseForm, among: Collection[str] | None = None) -> list[str]:
    """Each begins with the label of its field. `among` names the fields that matter."""
    return [
        str(message) if name == NON_FIELD_ERRORS else f"{form[name].label}: {message}"
        for name, messages in form.errors.items()
        for message in messages
        if among is None or name in among
    ]
