from typing import Any
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import Http404
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from qaproject.common.api import NoUnknownFields, Page, query_parameters, respond
from qaproject.workspaces.api_views import WorkspaceView
from scoring.insights.themes import actions
from scoring.insights.themes.details import ThemeDetails, details_of
from scoring.insights.themes.figures import MOST_LISTED, ListedTheme, themes_of, why_waiting
from scoring.results.api_views import CohortPartView
from scoring.results.filters import ZonedPeriod, choice
from scoring.results.themes.models import State, Theme

PAGE_SIZE = 100


class ThemesQuery(ZonedPeriod):
    state = choice(State.choices)
    cursor = forms.IntegerField(required=False, min_value=0, help_text="Taken from `next`.")
    page_size = forms.IntegerField(required=False, min_value=1, help_text="100 by default and 500 at most.")


class ThemeList(Page[ListedTheme]):
    waiting: str | None = Field(description="Why some calls are not counted yet.")


class ThemeChanges(NoUnknownFields):
    title = serializers.CharField(max_length=200, allow_blank=True, help_text="Empty gives it its own title back.")
    state = serializers.ChoiceField(
        [State.IGNORED.value, State.OPEN.value],
        help_text="`open` ends ignoring. Only a theme's rates make it fixed or regressed.",
        error_messages={"invalid_choice": "Send ignored or open. To have a fix tested, send fix_marked_at."},
    )
    fix_marked_at = serializers.DateTimeField(allow_null=True, help_text="When a fix went live with no new version.")


class ThemeMerge(NoUnknownFields):
    into = serializers.UUIDField(help_text="The theme that takes its calls, now and later.")


class ThemeSplit(NoUnknownFields):
    variants = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=100, required=False)
    title = serializers.CharField(max_length=200, required=False, help_text="With `variants`, the new theme's.")
    merged = serializers.UUIDField(required=False, help_text="In place of both, a merged theme to take out again.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.keys() not in ({"variants", "title"}, {"merged"}):
            raise serializers.ValidationError("Send variants and a title, or else merged.")
        return given


class ThemesView(CohortPartView):
    @extend_schema(
        summary="What goes wrong, most calls first", parameters=query_parameters(ThemesQuery), responses=ThemeList
    )
    def get(self, request: Request, cohort_id: UUID) -> Response:
        cohort, query = self.cohort(cohort_id), self.query(ThemesQuery)
        given = query.cleaned_data
        themes = themes_of(cohort, query.period(query.zone(self.workspace)))
        themes = [each for each in themes if given["state"] in ("", each.state)]
        start = given["cursor"] or 0
        end = start + min(given["page_size"] or PAGE_SIZE, MOST_LISTED)
        more = replace_query_param(request.build_absolute_uri(), "cursor", end) if end < len(themes) else None
        return respond(ThemeList(results=themes[start:end], next=more, waiting=why_waiting(cohort)))


class ThemePartView(WorkspaceView):
    def theme(self, theme_id: UUID) -> Theme:
        if theme := Theme.objects.of(self.workspace).surviving(theme_id):
            return theme
        raise Http404


class ThemeView(ThemePartView):
    @extend_schema(summary="Read a theme", parameters=query_parameters(ZonedPeriod), responses=ThemeDetails)
    def get(self, request: Request, theme_id: UUID) -> Response:
        theme, query = self.theme(theme_id), self.query(ZonedPeriod)
        return respond(details_of(theme, query.period(query.zone(self.workspace))))

    @extend_schema(summary="Rename or ignore a theme, or record a fix", request=ThemeChanges, responses=ThemeDetails)
    def patch(self, request: Request, theme_id: UUID) -> Response:
        theme, given = self.theme(theme_id), self.body(ThemeChanges, partial=True)
        with transaction.atomic():
            if "title" in given:
                actions.rename(theme=theme, name=given["title"], actor=self.key)
            if "state" in given:
                actions.ignore(theme=theme, ignored=given["state"] == State.IGNORED, actor=self.key)
            if "fix_marked_at" in given:
                actions.mark_fix(theme=theme, at=given["fix_marked_at"], actor=self.key)
        return respond(details_of(self.theme(theme.pk)))


class ThemeMergeView(ThemePartView):
    @extend_schema(summary="Merge a theme into another", request=ThemeMerge, responses=ThemeDetails)
    def post(self, request: Request, theme_id: UUID) -> Response:
        theme, into = self.theme(theme_id), self.body(ThemeMerge)["into"]
        if (other := Theme.objects.of(self.workspace).surviving(into)) is None:
            raise serializers.ValidationError({"into": ["There is no such theme."]})
        # A repeated request finds that both ids already lead to one theme.
        if other != theme or into == theme_id:
            actions.merge(theme=theme, into=other, actor=self.key)
        return respond(details_of(self.theme(other.pk)))


class ThemeSplitView(ThemePartView):
    @extend_schema(summary="Split a theme off another", request=ThemeSplit, responses={201: ThemeDetails})
    def post(self, request: Request, theme_id: UUID) -> Response:
        theme, given = self.theme(theme_id), self.body(ThemeSplit)
        if "merged" in given:
            new = actions.unmerge(theme=theme, part_id=given["merged"], actor=self.key)
        else:
            new = actions.split(theme=theme, variant_ids=given["variants"], name=given["title"], actor=self.key)
        return respond(details_of(self.theme(new.pk)), 201)
