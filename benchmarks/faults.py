"""The accidents that the replay puts into a batch. One that finds no target gives None."""

import itertools

import numpy as np
import pandas as pd
from scipy.stats import contingency


class Columns:
    """A history's columns, by the faults that can befall them."""

    def __init__(self, history):
        self.history = history
        filled = history.loc[:, history.count() > len(history) / 2]
        sizes, numbers = filled.nunique(), filled.select_dtypes("number")
        self.amounts = [x for x in numbers if sizes[x] > 20 and numbers[x].eq(0).mean() < 0.5]
        self.words = list(filled.select_dtypes(exclude=["number", "bool", "datetime"]))
        self.fractions = [x for x in self.amounts if (numbers[x] % 1 > 0).mean() > 0.5]
        self.signed = [x for x in self.amounts if 0.1 < (numbers[x] < 0).mean() < 0.9]
        self.long_words = [x for x in self.words if filled[x].str.len().mean() >= 5]
        self.keys = [x for x in filled if sizes[x] > 0.95 * len(filled)]
        self.choices = [x for x in self.words if 1 < sizes[x] <= 50]
        self.lettered = [
            x for x in self.words if filled[x].dropna().str.contains("[A-Za-z]").mean() > 0.9
        ]
        cells = {x: history[x].factorize()[0] for x in history if history[x].nunique() <= 30}
        for x in self.amounts:
            cells[x] = history[x].rank(method="min", pct=True).mul(5).fillna(9).astype(int)
        pairs = itertools.combinations(cells, 2)
        tied = [pair for pair in pairs if information(*(cells[x] for x in pair)) > 0.2]
        self.related = sorted({x for pair in tied for x in pair})


def information(first, second):
    joint = contingency.crosstab(first, second).count / len(first)
    apart = contingency.expected_freq(joint)
    return np.sum(joint[joint > 0] * np.log(joint[joint > 0] / apart[joint > 0]))


class Faults:
    def __init__(self, batch, last, columns, rng):
        """`last` is the batch before, under this one's date."""
        self._batch, self._last, self._columns, self._rng = batch, last, columns, rng

    def _rows(self, share):
        return self._rng.uniform(size=len(self._batch)) < share

    def _spoil(self, names, how):
        if not names:
            return None
        name = str(self._rng.choice(names))
        return self._batch.assign(**{name: how(self._batch[name])})

    def _a_label(self, least, most):
        name = str(self._rng.choice(self._columns.choices))
        shares = self._batch[name].value_counts(normalize=True)
        labels = shares[shares.between(least, most)].index
        return name, self._rng.choice(labels) if len(labels) else None

    def a_tenth_goes_null(self):
        names = self._columns.amounts + self._columns.words
        return self._spoil(names, lambda x: x.where(~self._rows(0.1)))

    def a_tenth_is_1000_times_too_large(self):
        return self._spoil(self._columns.amounts, lambda x: x * np.where(self._rows(0.1), 1000, 1))

    def kilos_become_pounds(self):
        return self._spoil(self._columns.amounts, lambda x: 2.2 * x)

    def a_fifth_is_filled_with_the_median(self):
        def fill(x):
            median = self._columns.history[x.name].quantile(0.5, interpolation="lower")
            return x.where(~self._rows(0.2), median)

        return self._spoil(self._columns.amounts, fill)

    def two_columns_swap(self):
        first, second = self._rng.permutation(self._columns.amounts)[:2].tolist()
        return self._batch.rename(columns={first: second, second: first})

    def a_tenth_gets_a_default_label(self):
        return self._spoil(self._columns.words, lambda x: x.where(~self._rows(0.1), "(not set)"))

    def letter_case_flips(self):
        return self._spoil(self._columns.lettered, lambda x: x.str.swapcase())

    def a_label_is_renamed(self):
        name, label = self._a_label(0.05, 1)
        return label and self._spoil([name], lambda x: x.where(x != label, f"{label}_v2"))

    def a_source_goes_silent(self):
        name, label = self._a_label(0.1, 0.6)
        return label and self._batch[self._batch[name] != label]

    def a_column_is_shuffled(self):
        order = self._rng.permutation(len(self._batch))
        return self._spoil(self._columns.related, lambda x: x.array.take(order))

    def the_load_stops_at_30_percent(self):
        return self._batch.head(max(len(self._batch) * 3 // 10, 1))

    def a_fifth_comes_twice(self):
        return pd.concat([self._batch, self._batch[self._rows(0.2)]], ignore_index=True)

    def a_fifth_is_lost(self):
        return self._batch[~self._rows(0.2)]

    def the_last_batch_comes_again(self):
        return self._last

    def a_third_is_from_the_last_batch(self):
        third = len(self._batch) // 3
        return pd.concat([self._last.tail(third), self._batch.iloc[third:]], ignore_index=True)

    def the_date_is_1970(self):
        return self._batch.assign(date=pd.Timestamp(0))

    def a_column_is_lost(self):
        return self._batch.drop(columns=self._rng.choice(self._columns.amounts))

    def numbers_become_text(self):
        return self._spoil(self._columns.amounts, lambda x: x.map("{} units".format))

    def a_tenth_repeats_a_key(self):
        return self._spoil(self._columns.keys, lambda x: x.mask(self._rows(0.1)).ffill())

    def amounts_rise_by_a_quarter(self):
        def rise(x):
            return (1.25 * x).round() if x.dropna().mod(1).eq(0).all() else 1.25 * x

        return self._spoil(self._columns.amounts, rise)

    def the_top_tenth_triples(self):
        return self._spoil(self._columns.amounts, lambda x: x.mask(x > x.quantile(0.9), 3 * x))

    def the_spread_doubles(self):
        return self._spoil(self._columns.amounts, lambda x: 2 * x - x.quantile(0.5, "lower"))

    def the_sign_is_lost(self):
        return self._spoil(self._columns.signed, abs)

    def a_twentieth_becomes_0(self):
        return self._spoil(self._columns.amounts, lambda x: x.mask(self._rows(0.05), 0))

    def the_top_tenth_is_capped(self):
        return self._spoil(self._columns.amounts, lambda x: x.clip(upper=x.quantile(0.9, "lower")))

    def decimals_are_dropped(self):
        return self._spoil(self._columns.fractions, lambda x: x.round())

    def one_value_is_a_billion(self):
        return self._spoil(self._columns.amounts, lambda x: x.mask(x.index == x.index[0], 10**9))

    def a_fifth_is_padded(self):
        return self._spoil(self._columns.words, lambda x: x.mask(self._rows(0.2), x + " "))

    def text_is_cut_short(self):
        return self._spoil(
            self._columns.long_words, lambda x: x.str[: int(0.7 * x.str.len().mean())]
        )

    def __iter__(self):
        for name in (name for name in vars(Faults) if not name.startswith("_")):
            if (spoiled := getattr(self, name)()) is not None:
                yield name.replace("_", " "), spoiled
