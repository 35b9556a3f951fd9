"""A theme as a filter on a cohort's results."""

from uuid import UUID

from cohorts.models import Cohort
from scoring.results.facets import Facet


def theme_facet(cohort: Cohort, theme_id: UUID) -> str:
    merged_into = cohort.themes.filter(pk=theme_id).values_list("merged_into", flat=True).first()
    return Facet.THEME.key(str(merged_into or theme_id))
