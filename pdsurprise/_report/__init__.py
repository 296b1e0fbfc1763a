"""Verdicts on pairs of counts, and their text, page and plots."""
