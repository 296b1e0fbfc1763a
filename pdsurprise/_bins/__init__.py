"""Axes, histograms and the measures between them."""
