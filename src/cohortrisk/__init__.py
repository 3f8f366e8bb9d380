"""Validate, compare and repair clinical risk models on cohort files."""
