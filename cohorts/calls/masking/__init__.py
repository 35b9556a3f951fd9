"""Replaces secrets with markers before a call is stored. docs/privacy.md says what is found and what is kept."""

from cohorts.calls.masking.calls import mask_call, mask_text

__all__ = ["mask_call", "mask_text"]
