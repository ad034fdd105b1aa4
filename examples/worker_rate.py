"""The workers convert at the wrong rate, though it was set before they started."""

import multiprocessing

settings = {"rate": 1.0}


def convert(amount):
    return amount * settings["rate"]


if __name__ == "__main__":
    settings["rate"] = 0.5
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(convert, [10, 20]), "should be [5.0, 10.0]")
