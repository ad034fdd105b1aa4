"""Revenue by region should add up to 184.00, and comes to less. It needs pandas."""

import io

import pandas as pd

ORDERS = """\
customer,currency,amount
1,USD,40
2,EUR,50
3,eur,20
1,GBP,30
2,USD,28
"""
RATES = {"USD": 1.0, "EUR": 1.1, "GBP": 1.3}


def load():
    orders = pd.read_csv(io.StringIO(ORDERS))
    customers = pd.DataFrame({"customer": [1, 2, 3], "region": ["north", "south", "south"]})
    return orders.merge(customers, on="customer")


def revenue_by_region():
    df = load()
    df["rate"] = df["currency"].map(RATES)
    df["usd"] = df["amount"] * df["rate"]
    df = df.sort_values("region")
    return df.groupby("region")["usd"].sum()


revenue = revenue_by_region()
print(revenue.to_string())
print(f"total {revenue.sum():.2f}")
