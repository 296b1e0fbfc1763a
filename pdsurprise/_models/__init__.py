"""Surprise, outliers, baselines, fits and the ranking of models.

Each call starts in the first file of its line, and goes on through the others.

- `rows`, `entropy` and `cross_entropy`: surprise, pointwise.
- `outliers`: outliers, pairs, scores, tails; and reasons for the sentences.
- `rank_models`: ranking, parts, candidates, scoring, cells, binned; and totals adds the results.
- `baselines`: baselines.
- `fit` and `diagnose`: fitting, search.
"""
