"""The numbers that the method rests on, each with its reason. docs/method.md has the rules."""

# Bins for numbers

BINS = 10
"""Deciles, as in the textbook PSI."""
FEW = 50
"""Values or labels up to which each can have a bin: about what a chart can show."""
ROWS_A_VALUE = 20
"""Few numbers each get a bin if they average this many rows. In a short sample all are few."""
REPEATED_ROWS = 5
"""A value must be seen this often to count as common, and not as a tie in a short sample."""
FLOAT32 = 2.0**-23
"""The relative tolerance of a repeated value, so that a cast to float32 is not drift."""

# Bins for labels

KEPT_ROWS = 20
"""Among many labels, those with this many rows are kept. Rarer ones may be somebody's ID."""
MOST_KEPT = 1000
"""This bounds the size of a profile."""
POOL_BINS = 10
"""Labels without a bin are spread over these by hash, so that a flood of one still shows."""
MANY_SINGLES = 20
"""So many labels seen once make a column many-valued: more will come, and each is no news."""
PRIVATE_SINGLES = 10
"""So many labels seen once are IDs and not a list of choices, so a profile stores digests."""
TOP_LABELS = 200
"""The labels without a bin that counting remembers, so that a message can name them."""

# Densities

GRID_CELLS = 100
"""At most so many quantile cells. A sample of m rows gets the square root of m."""
TAIL_ROWS = 10
"""The outer cells are cut in three while they keep this many rows."""

# Distributions

FAR_TAIL = 1e-4
"""Far bins start about where they would for a sample of 10,000 draws."""

# Scores and the verdict

HALF_ROW = 0.5
"""What an empty bin of a sample is taken to hold, at most, as in Jeffreys' prior."""
THRESHOLD = 0.25
"""The PSI that credit scoring calls a major shift."""
ALPHA = 0.001
"""The chance of a false alarm that a call accepts: one in three years of daily batches."""
MISSED_ROWS = 10
"""A segment that should have this many rows is absent by chance 1 time in 22,000."""

# Limits, which keep a mistaken argument from taking all the memory

MOST_BINS = 10_000
MOST_SEGMENTS = 10_000
"""Of segments, and also of slices."""
MOST_GROUPS = 100_000
"""Of segments times slices."""
