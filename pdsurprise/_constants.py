"""The numbers that the method rests on, each with its reason. docs/method.md has the rules."""

# Bins for numbers

BINS = 10
"""Deciles, as in the textbook PSI."""
FEW = 50
"""Values or labels up to which each can have a bin: about what a chart can show."""
CODES = 10
"""A column of at most so many values holds flags or codes, and the share of each matters."""
ROWS_A_VALUE = 20
"""Few numbers each get a bin if they average this many rows. In a short sample all are few."""
REPEATED_ROWS = 5
"""A value must be seen this often to count as common, and not as a tie in a short sample."""
FLOAT32 = 2.0**-23
"""The relative tolerance of a repeated value, so that a cast to float32 is not drift."""
FLOAT16 = 2.0**-10
"""That of a constant, which has no neighbour to measure by."""
NEAR = 0.025
"""That of a value with its own bin, if no other is nearer: a price may move by a cent."""
ULPS = 2.0**-48
"""Floats as near as this, such as 0.3 and 0.1 + 0.2, are one value."""
FAR_REACH = 20
"""Far values start at most so many times as far out as the 1% and 99% points, so that an outlier
in the reference can't push them out of reach. The delays of flights reach 16."""
SENTINEL_GAP = 0.5
"""A sentinel lies this many interquartile ranges from the rest, as -9 does from adults' ages..."""
SENTINEL_STEPS = 4
"""...and this many usual steps, so that the end of a short scale is none."""
ID_SIZE = 10**6
"""Whole numbers from here up may be phone numbers or accounts..."""
BLUR = 50
"""...so their edges are rounded, by at most one part in so many of the bin beside them."""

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
DIGEST_DIGITS = 6
"""In hex. Each digest fits 600 ten-digit numbers, yet a new label very seldom matches one."""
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
ROUNDED_ROWS = 0.5
"""Data counts as rounded by degrees, from this share of round values up to all. A smaller share is
a flood of defaults, such as zeros."""
ROUNDED_STEPS = (1, 2)
"""Nor is it rounding unless the distribution spans more than a step, fully so from two: scores from
0 to 1 that become flags, or a narrow one that sticks at 0, are faults."""

# Scores and the verdict

HALF_ROW = 0.5
"""What an empty bin of a sample is taken to hold, at most, as in Jeffreys' prior."""
THRESHOLD = 0.25
"""The PSI that credit scoring calls a major shift."""
AMBER = 0.4
"""Of a large change. For PSI that is 0.1, which credit scoring calls a moderate shift."""
AMBER_REACH = 0.5
"""With a history, a signal is amber from so far between its usual range and its limit."""
ALPHA = 0.001
"""The chance of a false alarm that a call accepts: one in three years of daily batches."""
CONFIDENCE = 0.95
"""Of the interval on a PSI."""
ENOUGH_DRAWS = 50
"""In a ranking, the empty bins of a smaller sample are filled as if it had this many rows."""
MISSED_ROWS = 10
"""A model lacks a segment if it should have had this many rows there."""
ODDS = 3
"""A share has changed much when its odds rise or fall this many times..."""
POINT = 0.01
"""...and it moves by a percentage point. A fifth of rows in one constant has a PSI of only 0.22."""
FAR_POINT = 0.002
"""Far values do more harm: 0.2% of prices in cents add a fifth to a sum."""
FAR_YEARS = 10
"""Time stamps move on, but not by this much: 1970 and 9999 are defaults."""
LENGTH_CHANGE = 4 / 3
"""A label is of another length from here. A counter that gains a digit stays under it."""
HASH_BITS = 12
"""Values are counted in 4,096 buckets to find the commonest, which adds 0.02% to its share."""

# A history

LEAST_SLICES = 7
"""Fewer slices than a week's don't tell what is usual."""
KEPT_SLICES = 28
"""`update` keeps at least four of each weekday."""
STRAY_ROWS = 0.2
"""This share of a batch may be early, and as much late, while it is still one slice's."""
DEVIATIONS = 6.0
"""Of a forecast's errors, beyond which any signal is unusual."""
COLUMN_SIGNALS = 100
"""A batch has about so many, but only one count of rows, whose false alarms may be as frequent."""
PRECEDENT = 0.6
"""A sound batch that went this part as far shows that the feed can do so."""
PRECEDENT_AGE = 365
"""In days and in batches. A year has seen each season."""
SPELLS = 3
"""What has happened so many separate times, such as an empty batch, is the way of a feed."""
PSI_NOISE = 0.75
"""Over the rows, the sampling variance of sqrt(PSI): 1/2 without drift, and 1 with it."""
LEAST_NOISE = 0.5
"""A share that is steadier than sampling, as a timetable's is, keeps this much of its noise."""
INCIDENT_SHARE = 0.15
"""So many slices may be incidents, which must not hide the next: 4 in 28."""
NEW_LEVEL = 0.25
"""A level that only a slice or two have had may vary by this part of its change."""
POINTS = 0.05
"""With a history, nulls, repeats or one value that gain five points have changed much."""
SIZE_GAP = 1.5
"""Undated batches are of two kinds if their sizes lie so many times apart, with none between."""
CONCORDANCE = 0.8
"""A column moves on if later rows exceed earlier ones this surely, as Goodman-Kruskal's gamma."""
CLOCK_BINS = 12
"""Two hours a bin: a zone's offset moves most rows, and daylight saving half as many."""
TREND_LEVELS = 3
"""One step up is a change. It takes two, and so three levels, to make a trend."""
COARSE_ROWS = 0.1
"""Batches with this share of the rows may be coarser than the bins: a short one, or a wild one."""
HIDDEN_ROWS = 0.25
"""A label gets no bin if this share of its rows may lie in the pools of batches that lack it."""
OUTGROWN = 0.1
"""The bins of format 2 are blind to a column once this share of a batch lies beyond them."""

# A Guard

NEAR_DAYS = 28
"""Without key=, a batch may be so many days from the last, or KEPT_SLICES steps if those are more:
a shop shuts for Christmas, but a date that is a month or a year off is a slip."""

# The forecast

TREND_AGREEMENT = 0.85
"""A series has a trend if this share of its steps go one way."""
BETTER = 0.7
"""A season or a wandering level must leave this much of the squared errors, or it may be luck."""
STANDS_OUT = 3
"""An hour, a weekday or a day of the month counts from so many of its own standard errors."""
OFTEN = 0.25
"""What happens in this share of the slices of one kind is their habit, such as being empty."""
RECENT_SLICES = 3
"""The fewest slices whose median passes over a bad one."""
UNDATED_REACH = 5
"""A trend may go on for so many times the history's length, if the batch has no date to tell."""

# Amounts

BAND_EDGES = (0.01, 0.1, 0.25, 0.75, 0.9, 0.99)
"""The quantiles around the low, middle and high values. The spread is between the other bands."""
LEVEL_CHANGE = 0.2
"""A level has changed much when it moves by this share of itself, or of the spread if larger."""
SPREAD_CHANGE = 0.5
"""A spread varies more than a level does."""
ROWS_CHANGE = 0.2
"""A sixth of the rows lost, or a fifth more."""
FEW_ROWS = 10
"""Under so many rows, a change counts as if there were this many: one more row is no fault."""
LAG_CHANGE = 0.75
"""Of the time between batches. A date that stops moving is a whole step late on the next."""
WILD = 10
"""A value is extreme so many times the usual range outside it."""
TOTAL_FALLS = 0.075
"""A running total may have been revised downward in two slices of 28."""
BAND_ROWS = 50
"""With fewer values, the low and the high ones are too few to tell."""
ROUNDING_CHANGE = 0.25
"""The share of round numbers must move so far. One common value that is round moves it less."""
TEXT_CHANGE = 0.1
"""And that of a kind of character so far, since the lines of one invoice come together."""
UNIQUE = 0.05
"""Values hardly ever repeat in a column if no more than this share of them do."""
GROSS_FACTOR = 30
"""In the first week an amount must change so many times: weekends and nights are not yet known."""
GROSS_SHARE = 0.45
"""And a share by so many points, as that of repeats does when a batch is loaded twice."""
GROSS_FALL = 5
"""From the oldest week, whose weekends are known, the rows need fall only so many times."""

# The summary of a batch

BUCKETS = 256
"""Of a stored sketch. With half as many, one bucket holds 9% of a normal around 0."""
PUBLIC_DIGITS = 3
"""So many significant digits identify nobody..."""
PUBLIC_BITS = 10
"""...and nor do as many bits."""
VALUES_A_BUCKET = 4
"""Narrower buckets than that must average so many distinct values, to hide each among others."""
EXACT_VALUES = 4096
"""In memory a segment keeps twice as many numbers exactly, and beyond that this many buckets."""
EXACT_LABELS = 100_000
"""In memory a column keeps so many labels, which bounds what a stream of IDs takes."""
LISTED_LABELS = 100
"""A batch stores the counts of so many of its labels, and of more only if they are common."""
SKETCH_ROWS = 2048
"""Repeats are exact up to so many distinct rows a batch, and beyond that sampled by hash."""
FINGERPRINT_ROWS = 256
"""The hashes that a batch stores of its rows, which tell its overlap with another within 6%."""
FINGERPRINT_BITS = 16
"""Of each of those. One in 256 then matches another batch's by chance."""
FINGERPRINT_LABELS = 64
"""The same for a column's labels, which tell whether the rare ones are those of other batches..."""
LABEL_BITS = 10
"""...in so few bits that a guess at a label proves nothing: one in 16 matches by chance."""
PAIR_SAMPLE = 1024
"""The distinct rows on which a batch's pairs of columns are measured."""
PAIR_GROUPS = 6
"""For each column of such a pair."""
PAIR_LEAST_ROWS = 20
"""Fewer rows tell nothing of a relation."""
LEAST_STRENGTH = 0.2
"""The Cramér's V that a relation worth watching has even on a weak day."""

# Relations

RELATION_BINS = 10
"""For each column of a pair, nulls aside."""
RELATION_SAMPLE = 8192
"""The distinct rows on which pairs are chosen. The chosen pairs are counted on all rows."""
RELATION_BLOCK = 100
"""Pairs are sought within runs of so many columns, so that the search grows as the columns do."""
LEAST_INFORMATION = 0.05
"""The mutual information, in nats, of a relation worth watching: a correlation of about 0.3."""
RELATION_LEFT = 1 / 3
"""A relation has changed much when at most this much of its strength is left."""

# What a failure was

LEAST_FACTOR = 1.15
"""Values that differ by less are not said to be in another unit..."""
SAME_FACTOR = 1.25
"""...nor are those whose low, middle and high factors stray further. Large factors may."""
SWAP_FIT = 1 / 3
"""Two columns have swapped if each has this much of its PSI, at most, in the other's place."""
DILUTED = 0.3
"""A fault in under a quarter of the rows has less than this much of its PSI over them all."""
LOST_HOURS = 0.1
"""The hours that a short batch lacks are named if they usually hold this share of its rows."""

# Where the drift is

GUILTY_PART = 0.6
"""Some values of a key are to blame if they hold this much of a fault."""
GUILTY_ROWS = REPEATED_ROWS
"""A value with fewer rows is no segment."""
EXCESS_LEFT = 0.4
"""Without their rows, at most this much may be left of the fault, and of the PSI."""
CLEAN_REST = 0.1
"""Or this much, of the PSI of a column that passes, unless nearly all their rows show it."""
NEARLY_ALL = 0.9
"""A value isn't named beside one that holds ten times as much of the fault."""
PURITY = 0.5
"""Far values lie in a segment of large values by nature, unless most of its own are far."""
MOST_ROWS = 0.75
"""A segment with more of the rows than this is no place to look."""
MOST_GUILTY = 20
"""More values than this are no place to look."""
MOST_KEYS = 50
"""The keys that are tried unasked, so that a wide frame's failure is no slower than its check."""

# Outliers

CROWD = 50
"""A value with so many rows nearly as far out is less and less an outlier, as Honolulu is none."""
TAIL_POWER = 4
"""Beyond the 1% and 99% points, a tail is taken to fall as this power: prices and delays do."""

# Limits, which keep a mistaken argument from taking all the memory

MOST_BINS = 10_000
MOST_SEGMENTS = 10_000
"""Of segments, and also of slices."""
MOST_GROUPS = 100_000
"""Of segments times slices."""
MOST_CELLS = 8_000_000
"""Of one column's bins times its segments and slices."""
MOST_BYTES = 500_000_000
"""Of a profile's file."""
