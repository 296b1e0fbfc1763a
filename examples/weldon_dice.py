"""Is a model off because of its parameters, or because of its family?

W. F. R. Weldon threw 12 dice 26,306 times in 1894, and counted the fives and sixes of each throw.
"""

import numpy as np
import pandas as pd
from scipy import stats

import pdsurprise  # noqa: F401 - adds .surprise

THROWS = [185, 1149, 3265, 5475, 6114, 5194, 3067, 1331, 403, 105, 14, 4, 0]


def main():
    hits = pd.Series(np.repeat(np.arange(13), THROWS))
    print(f"Entropy: {hits.surprise.entropy():.6f}")

    models = {"binom(12, 1/3)": stats.binom(12, 1 / 3), "poisson(4)": stats.poisson(4)}
    table = pd.DataFrame({name: hits.surprise.diagnose(model) for name, model in models.items()})
    print(table.T.round(6).to_string())
    for name, kl in table.items():
        fault = kl[["family", "parameters"]].idxmax()
        print(f"{name} owes {kl[fault] / kl['total']:.0%} of its KL to its {fault}.")

    _, chance = hits.surprise.fit(stats.binom, n=12).args
    print(f"The dice showed a five or a six with p = {chance:.6f}, not {1 / 3:.6f}.")


if __name__ == "__main__":
    main()
