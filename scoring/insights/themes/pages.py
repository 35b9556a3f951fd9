"""The Themes tab, a theme's page, and what its buttons do."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from qaproject.workspaces.access import MemberRequest, roles
from qaproject.workspaces.models import Role
from scoring.accuracy.drafts.trials import spend_tries
from scoring.insights.themes import actions, watch
from scoring.insights.themes.details import details_of
from scoring.insights.themes.figures import ListedTheme, themes_of, to_fix_first, why_waiting
from scoring.insights.themes.forms import MarkFixForm, MergeForm, RenameForm, SplitForm, UnmergeForm, WatchForm
from scoring.insights.themes.summaries import summaries
from scoring.insights.themes.trend import Trends
from scoring.results.filters import PeriodFilter
from scoring.results.themes.models import State, Theme
from scoring.review.cohort.frame import cohort_frame
from scoring.review.period_picker import render_filtered, viewer_zone
from scoring.statistics.sequential import MIN_CALLS

LISTED_OF_A_STATE = 50


def find_theme(request: MemberRequest, theme_id: UUID) -> Theme:
    if theme := Theme.objects.of(request.workspace).surviving(theme_id):
        return theme
    raise Http404


@require_safe
def themes_tab(request: MemberRequest, cohort_id: UUID) -> HttpResponse:
    context, form = cohort_frame(request, cohort_id, "cohort-themes"), PeriodFilter(request.GET)
    if form.is_valid():
        cohort, period = context["cohort"], form.period(viewer_zone())
        themes = themes_of(cohort, period)
        lists = {
            "to_fix": to_fix_first(themes),
            "fixed": [each for each in themes if each.state == State.FIXED],
            "ignored": [each for each in themes if each.state == State.IGNORED],
        }
        shown = [each for own in lists.values() for each in own[:LISTED_OF_A_STATE]]
        rows = {each.theme.id: each for each in summaries(cohort, shown, period)}
        context |= {name: [rows[each.id] for each in own[:LISTED_OF_A_STATE]] for name, own in lists.items()}
        context |= {"unlisted": len(themes) - len(shown), "waiting": why_waiting(cohort)}
    return render_filtered(request, "insights/themes/tab.html", form, context)


@require_safe
def theme_page(request: MemberRequest, theme_id: UUID) -> HttpResponse:
    theme, form = find_theme(request, theme_id), PeriodFilter(request.GET)
    if theme.pk != theme_id:
        return redirect(theme)
    cohort = theme.cohort
    context: dict[str, Any] = {
        "cohort": cohort,
        "theme": theme,
        "calls_url": reverse("cohort-calls", args=[request.workspace.slug, cohort.pk]),
        "provisional": 0,
    }
    if form.is_valid():
        period = form.period(viewer_zone())
        details = details_of(theme, period)
        context |= {
            "details": details,
            "bars": (bars := Trends(cohort, period, viewer_zone()).of(theme.pk)),
            "full_bar": min((each.share or 0 for each in bars if each.height == 100), default=None),
            "top_share": max((each.share for each in details.versions), default=0) or 100,
            "several_agents": len({each.agent for each in details.versions}) > 1,
            "criterion": cohort.rubric.criterion(theme.criterion_key or theme.source.removeprefix("criterion:")),
            "min_calls": MIN_CALLS,
        }
        if request.membership.is_admin:
            context |= {
                "rename_form": RenameForm(theme=theme),
                "mark_form": MarkFixForm(initial={"day": timezone.localdate().isoformat()}),
                "merge_form": MergeForm(others=others) if (others := _others(theme)) else None,
            }
    return render_filtered(request, "insights/themes/theme.html", form, context)


def _others(theme: Theme) -> list[ListedTheme]:
    return [each for each in themes_of(theme.cohort) if each.id != theme.pk]


def _button(act: Callable[[MemberRequest, Theme], Theme | None]) -> Callable[..., HttpResponse]:
    """Leads to the theme that the action returns, or else back, with any refusal as a message."""

    @require_POST
    @wraps(act, assigned=("__name__", "__module__"))
    def view(request: MemberRequest, theme_id: UUID) -> HttpResponse:
        theme = get_object_or_404(Theme.objects.of(request.workspace), pk=theme_id)
        try:
            return redirect(act(request, theme) or theme)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(theme)

    return view


def _valid(form: forms.Form) -> dict[str, Any]:
    if isinstance(form, RenameForm) and form.is_stale():
        raise ValidationError("Someone renamed this theme after you opened it, so nothing was saved.")
    if not form.is_valid():
        raise ValidationError([str(message) for errors in form.errors.values() for message in errors])
    return form.cleaned_data


@_button
def rename(request: MemberRequest, theme: Theme) -> None:
    given = _valid(RenameForm(request.POST, theme=theme))
    actions.rename(theme=theme, name=given["title"], actor=request.user)


@_button
def ignore(request: MemberRequest, theme: Theme) -> None:
    actions.ignore(theme=theme, ignored=request.POST.get("ignored") == "true", actor=request.user)


@_button
def mark_fix(request: MemberRequest, theme: Theme) -> None:
    at = None if "withdraw" in request.POST else _valid(MarkFixForm(request.POST))["day"]
    actions.mark_fix(theme=theme, at=at, actor=request.user)


@_button
def merge(request: MemberRequest, theme: Theme) -> Theme:
    into = find_theme(request, _valid(MergeForm(request.POST, others=_others(theme)))["into"])
    actions.merge(theme=theme, into=into, actor=request.user)
    messages.success(request, f"Merged “{theme}” into this theme.")
    return into


@_button
def split(request: MemberRequest, theme: Theme) -> Theme:
    given = _valid(SplitForm(request.POST))
    return actions.split(theme=theme, variant_ids=given["variants"], name=given["title"], actor=request.user)


@_button
def unmerge(request: MemberRequest, theme: Theme) -> Theme:
    return actions.unmerge(theme=theme, part_id=_valid(UnmergeForm(request.POST))["part"], actor=request.user)


@roles(read=Role.ADMIN)
@require_http_methods(["GET", "HEAD", "POST"])
def watch_page(request: MemberRequest, theme_id: UUID) -> HttpResponse:
    theme = find_theme(request, theme_id)
    draft, tried = watch.draft(theme), None
    form = WatchForm(request.POST or None, rubric=theme.cohort.rubric, draft=draft.criterion)
    if form.is_valid() and "try" in request.POST:
        if refusal := spend_tries(request.workspace, 2 * watch.TRIED_A_SIDE):
            form.add_error(None, refusal)
        else:
            tried = watch.try_draft(theme, form.criterion)
    elif form.is_valid():
        try:
            watch.watch(theme=theme, criterion=form.criterion, actor=request.user)
        except ValidationError as error:
            form.add_error(None, error.messages)
        else:
            messages.success(request, f"Added the criterion “{form.criterion.name}” at weight 0.")
            return redirect(theme)
    context = {"theme": theme, "cohort": theme.cohort, "form": form, "ordinary": draft.ordinary, "tried": tried}
    return render(request, "insights/themes/watch.html", context)
