"""A million sales, some of which have no price. It needs pandas."""

import numpy as np
import pandas as pd

COUNT = 1_000_000


def load():
    random = np.random.default_rng(1)
    sales = pd.DataFrame(
        {
            "day": pd.Timestamp("2025-01-01")
            + pd.to_timedelta(random.integers(0, 365, COUNT), "D"),
            "shop": random.choice(["Bergen", "Lyon", "Porto", "Graz"], COUNT),
            "item": random.choice(["notebook", "pencil", "desk lamp", "chair mat"], COUNT),
            "quantity": random.integers(1, 30, COUNT),
            "price": random.gamma(4, 5, COUNT).round(2),
        }
    )
    sales.loc[::997, "price"] = None
    return sales


sales = load()
print(f"takings {sum(sales.quantity * sales.price):,.2f}")
