"""An invoice that should come to 122.50, and does not. Why?"""

from dataclasses import dataclass


@dataclass
class Item:
    name: str
    price: float
    quantity: int


def discount_for(quantity):
    """Ten or more of one thing cost a tenth less."""
    return 0.10 if quantity >= 10 else 0.0


def total(items):
    amount = 0.0
    discount = 0.0
    for item in items:
        discount = discount_for(item.quantity) or discount
        cost = item.price * item.quantity * (1 - discount)
        print(f"{item.quantity:>3} × {item.name:<10}{cost:>8.2f}")
        amount += cost
    return amount


def main():
    items = [
        Item("notebook", 4.50, 3),
        Item("pencil", 0.50, 20),
        Item("desk lamp", 40.00, 1),
        Item("chair mat", 30.00, 2),
    ]
    print(f"total {total(items):>18.2f}")


if __name__ == "__main__":
    main()
