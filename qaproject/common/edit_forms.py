"""A form that was opened before someone else's save is refused, so that it cannot undo theirs."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac
from django.utils.html import format_html

from qaproject.common import locks
from qaproject.common.submissions import is_form_post

STAMP = "opened_on"
CONFLICT = "Someone changed this after you opened it, so nothing was saved."


class EditForm(forms.BaseForm):
    """Comes first among the bases of a form that shows stored values. Its page sends back `stamp`."""

    def stored_values(self) -> object:
        """All that a save could overwrite, as it is stored now."""
        return self.initial

    def stamp(self) -> str:
        """A refused form keeps its stamp, so that sending it again is refused too."""
        return format_html('<input type="hidden" name="{}" value="{}">', STAMP, self.data.get(STAMP) or self._digest())

    def is_stale(self) -> bool:
        return STAMP in self.data and self.data[STAMP] != self._digest()

    def full_clean(self) -> None:
        # Asked first, because cleaning a model's form writes to its instance.
        stale = self.is_stale()
        super().full_clean()
        if stale:
            self.add_error(None, format_html('{} <a href="">Open the current version</a>', CONFLICT))

    def _digest(self) -> str:
        values = json.dumps(self.stored_values(), default=str, sort_keys=True)
        return salted_hmac(STAMP, values, algorithm="sha256").hexdigest()


class EditAdmin(admin.ModelAdmin[Any]):
    """The same for an admin site's page, over the object and its inline rows."""

    def get_form(self, request: HttpRequest, obj: Model | None = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change=change, **kwargs)
        # Django also asks, without `change`, only to learn the form's fields.
        if obj is None or not change:
            return form
        values: list[object] = [forms.model_to_dict(obj, exclude=self.get_readonly_fields(request, obj))]
        for rows, inline in self.get_formsets_with_inlines(request, obj):
            fixed = inline.get_readonly_fields(request, obj)
            values += [forms.model_to_dict(row, exclude=fixed) for row in rows(instance=obj).get_queryset()]
        return type(form.__name__, (EditForm, form), {"stored_values": lambda _: values})


class EditLockMiddleware:
    """Saves of one form take turns, from the first read to the commit, so that only one finds its values fresh."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        with ExitStack() as request.edit_lock:
            response = self.get_response(request)
            if response.status_code >= 500 and getattr(request, "is_edit", False):
                transaction.set_rollback(True)
            return response

    def process_view(self, request: Any, view: Callable[..., Any], args: Any, kwargs: Any) -> None:
        if is_form_post(request, view) and STAMP in request.POST:
            request.is_edit = True
            request.edit_lock.enter_context(transaction.atomic())
            locks.hold(f"edit:{request.path}")
