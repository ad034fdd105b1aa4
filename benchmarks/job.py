"""The program that every debugger is measured on."""


def total(prices, rate):
    acc = 0
    for price in prices:
        acc += price * rate
    return acc


if __name__ == "__main__":
    print("loading 50 items")
    print(total(list(range(1, 51)), 2))
