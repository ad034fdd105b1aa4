import os
import sys
import time
from dataclasses import dataclass


@dataclass
class Point:
    x: int
    y: int


def total(count, rate):
    acc = 0  # first of total
    for price in range(1, count + 1):
        acc += price * rate  # loop
    return acc  # return


def look():
    point = Point(3, 4)
    big = list(range(1_000_000))
    return point.x + big[0]  # look


def crash(depth):
    raise ValueError("boom")  # crash


def spin():
    ticks = 0
    print("spinning", flush=True)
    while True:
        ticks += 1  # spin
        time.sleep(0.005)


mode = sys.argv[1] if len(sys.argv) > 1 else ""
if mode == "look":
    look()
if mode == "crash":
    crash(7)
if mode == "spin":
    spin()
if mode == "ask":
    print("hello", input("name? "), os.environ.get("GREETING"), sys.argv[2:])
result = total(6, 2)  # call
print("result", result)  # after
sys.exit(3)
