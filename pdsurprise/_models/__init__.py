"""Surprise, outliers, baselines, fits and the ranking of models.

Each call starts in the first file of its line, and goes on through the others.

- `rows`, `entropy` and `cross_entropy`: surprise, which also reads the columns for the next two.
- `outliers`: outliers, tails.
- `rank_models`: ranking, candidates, scoring, cells.
- `baselines`: baselines.
- `fit` and `diagnose`: fitting.
"""
