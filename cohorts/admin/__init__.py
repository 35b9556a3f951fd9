"""Django finds admin classes by importing this package."""

from cohorts.admin.cohort_admin import CohortAdmin

__all__ = ["CohortAdmin"]
