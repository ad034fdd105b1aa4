"""A script that describes the program's interpreter before a launch, and finds faults early.

The arguments are `file PATH` or `module NAME`. Even Python 2 must be able to run this as far as
telling its version.
"""

import sys


def find_fault(kind, name):  # type: (str, str) -> str
    if kind == "module":
        import importlib.util

        # Only the top package is looked for, since finding a module in it would run its code.
        found = importlib.util.find_spec(name.partition(".")[0] or "_")
        return "" if found else "missing"
    try:
        with open(name, "rb") as source:  # noqa: PTH123
            compile(source.read(), name, "exec", dont_inherit=True)
    except SyntaxError as error:
        return "line " + str(error.lineno or 1) + ": " + error.msg
    except ValueError as error:
        return "line 1: " + str(error)
    return ""


def main():  # type: () -> None
    version = sys.version_info[:2]
    report = {
        "version": version,
        "executable": sys.executable,
        "path": sys.path[1:],
        "is_cpython": version >= (3, 8) and sys.implementation.name == "cpython",
        "is_usual_build": sys.maxsize > 2**32 and object.__basicsize__ == 16,
    }
    sys.path[0] = ""
    report["fault"] = find_fault(*sys.argv[1:]) if version >= (3, 8) else ""
    print("\n" + repr(report))


if __name__ == "__main__":
    main()
