"""Which simulation of a takeaway chain's orders is closest to history? All the data is made up."""

import numpy as np
import pandas as pd

import pdsurprise


def order_sizes():
    history = pd.Series(["S"] * 5 + ["M"] * 85 + ["L"] * 10)
    models = {
        "logistic": {"S": 0.01, "M": 0.95, "L": 0.04},
        "svm": {"S": 0.05, "M": 0.20, "L": 0.75},
    }
    shares = history.value_counts(normalize=True).to_dict()
    table = {
        name: {
            "KL(history || model)": history.surprise.kl(model),
            "KL(model || history)": pdsurprise.compare(model, shares).table["kl"].item(),
            "PSI": history.surprise.psi(model),
            "cross-entropy": history.surprise.cross_entropy(model),
            "Jensen-Shannon": history.surprise.js(model),
        }
        for name, model in models.items()
    }
    show("Order sizes under two models", pd.DataFrame(table))
    print(f"Entropy of history: {history.surprise.entropy():.4f}")
    print(f"Average surprise of a uniform guess: {history.surprise.baselines()['uniform']:.4f}\n")
    show("The ranking", history.surprise.rank_models(models))


def simulate(seed, kilos):
    """Orders whose typical weight depends on the service, and whose price follows the weight."""
    rng = np.random.default_rng(seed)
    service = pd.Series(rng.choice(["Delivery", "Collect"], 20_000))
    weight = service.map(kilos) * rng.lognormal(0, 0.3, len(service))
    price = 4 + 9 * weight * rng.lognormal(0, 0.1, len(service))
    return pd.DataFrame({"service": service, "weight": weight, "price": price})


def weight_and_price():
    history = simulate(0, {"Delivery": 2.0, "Collect": 1.2})
    models = {
        "rough": simulate(1, {"Delivery": 2.1, "Collect": 1.3}),
        "swapped": simulate(2, {"Delivery": 1.2, "Collect": 2.0}),
    }
    columns = ["weight", "price"]
    show("All orders together", history.surprise.rank_models(models, columns)[["kl"]])
    ranking = history.surprise.rank_models(models, columns, by="service")
    show("Service by service", ranking[["kl", "worse_than"]])
    show("KL of the swapped model", history.surprise.kl(models["swapped"], columns, by="service"))


def show(title, table):
    print(f"{title}:\n{table.round(4).to_string()}\n")


if __name__ == "__main__":
    order_sizes()
    weight_and_price()
