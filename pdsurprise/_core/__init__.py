"""Columns, axes, histograms and the formulas on them. Nothing here knows a frame."""
