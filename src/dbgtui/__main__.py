"""The `dbgtui` command."""

import gc

_ALLOCATIONS_TO_A_COLLECTION = 50_000
"""At Python's 700, collecting takes a fifth of the time of importing and of drawing."""


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_TO_A_COLLECTION)
    from dbgtui import cli

    cli.main()


if __name__ == "__main__":
    main()
