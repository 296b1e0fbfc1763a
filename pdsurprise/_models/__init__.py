"""Baselines, fits and the ranking of models."""
