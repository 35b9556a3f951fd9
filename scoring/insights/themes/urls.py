from django.urls import path

from scoring.insights.themes import api as views
from scoring.insights.themes import pages as themes

pages = [
    path("cohorts/<uuid:cohort_id>/themes/", themes.themes_tab, name="cohort-themes"),
    path("themes/<uuid:theme_id>/", themes.theme_page, name="theme"),
    path("themes/<uuid:theme_id>/rename/", themes.rename, name="theme-rename"),
    path("themes/<uuid:theme_id>/ignore/", themes.ignore, name="theme-ignore"),
    path("themes/<uuid:theme_id>/mark-fix/", themes.mark_fix, name="theme-mark-fix"),
    path("themes/<uuid:theme_id>/merge/", themes.merge, name="theme-merge"),
    path("themes/<uuid:theme_id>/split/", themes.split, name="theme-split"),
    path("themes/<uuid:theme_id>/unmerge/", themes.unmerge, name="theme-unmerge"),
    path("themes/<uuid:theme_id>/watch/", themes.watch_page, name="theme-watch"),
]
api = [
    path("cohorts/<uuid:cohort_id>/themes", views.ThemesView.as_view()),
    path("themes/<uuid:theme_id>", views.ThemeView.as_view()),
    path("themes/<uuid:theme_id>/merge", views.ThemeMergeView.as_view()),
    path("themes/<uuid:theme_id>/split", views.ThemeSplitView.as_view()),
]
