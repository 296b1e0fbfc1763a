"""Counting, selection and formulas on plain arrays."""
