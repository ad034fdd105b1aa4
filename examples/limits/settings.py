"""A shop's settings. One test changes them for the next: run `dbgtui explain pytest` here."""

DEFAULTS = {"cart": {"most_items": 100}}


def load(overrides):
    settings = dict(DEFAULTS)
    for section, values in overrides.items():
        settings[section].update(values)
    return settings


def accepts(count):
    return count <= load({})["cart"]["most_items"]
