"""Reads a setting from each of several sources, and crashes on one of them."""

import json

SOURCES = {
    "defaults": '{"retries": 3, "colour": true}',
    "site": '{"retries": 5}',
    "user": "{'colour': false}",
}


def load(name):
    text = SOURCES[name]
    print(f"reading {name}")
    return json.loads(text)


def merged():
    settings = {}
    for name in SOURCES:
        settings.update(load(name))
    return settings


if __name__ == "__main__":
    print(merged())
