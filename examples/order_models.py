"""Three classifiers send a takeaway chain's orders to Delivery or Collect. Which matches history?

All the data is made up.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import pdsurprise

CLASSES = ["Collect", "Delivery"]
CLASSIFIERS = {
    "logistic": lambda orders: expit(2.8 * orders["weight"] - 5.7),
    "eager": lambda orders: expit(3 * orders["weight"] - 3.5),
    "blind": lambda orders: pd.Series(0.3, orders.index),
}


def simulate(chance_of_delivery, seed):
    """Orders whose price follows their weight, each given a service at random."""
    rng = np.random.default_rng(seed)
    weight = rng.lognormal(0.4, 0.4, 20_000)
    orders = pd.DataFrame(
        {"weight": weight, "price": 4 + 9 * weight * rng.lognormal(0, 0.1, 20_000)}
    )
    delivered = rng.random(len(orders)) < chance_of_delivery(orders)
    return orders.assign(service=np.where(delivered, "Delivery", "Collect"))


def main():
    history = simulate(lambda orders: expit(3 * orders["weight"] - 6), seed=0)

    predictions = {
        name: pdsurprise.Predictions(predict(history), CLASSES)
        for name, predict in CLASSIFIERS.items()
    }
    show("Who predicts each order's service?", history["service"].surprise.rank_models(predictions))

    simulations = {name: simulate(predict, seed=1) for name, predict in CLASSIFIERS.items()}
    ranking = history.surprise.rank_models(simulations, by="service")
    show(
        "Whose weights and prices match, service by service?",
        ranking[["kl", "kl_se", "worse_than"]],
    )

    detail = history.surprise.rank_models(simulations, by="service", detail=True)
    show("Where each loses", detail["kl"].unstack("model")[ranking.index])


def show(title, table):
    print(f"{title}\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
