"""Loads the engine into a Python process, and leaves no trace of having done so.

dbgtui puts this folder first on PYTHONPATH, so Python imports this file before it runs the program.
The program is then run by Python itself, with its usual `__main__`, stack and exit. Where Python
ignores PYTHONPATH, this file is run as a script instead. An attach runs it in a live process.

Every Python that the program starts reads this file, so even Python 2 must be able to parse it.
"""

import os
import sys

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

PACKAGE = "dbgtui_engine"
ONLY_FOR_ANNOTATIONS = ("typing", "collections.abc")


class Anything:
    """An object that stands in for `typing`, which is slow to import and only annotations use."""

    def __getattr__(self, name):  # type: (str) -> None
        return None


class PrivateImporter:
    """An importer that uses neither `sys.modules` nor `sys.path`, and has builtins of its own.

    A project's own `types.py` or `select.py` therefore wins for the program, and never for us.
    """

    def __init__(self, engine_folder):  # type: (str) -> None
        self.engine_folder = engine_folder
        self.machinery = sys.modules["_frozen_importlib_external"]  # type: Any
        self.bootstrap = sys.modules["_frozen_importlib"]  # type: Any
        self.builtins = dict(vars(sys.modules["builtins"]), __import__=self.import_module)
        self.modules = {"os": os, "sys": sys}  # type: dict[str, Any]
        roots = (os.path.dirname(os.__file__), os.path.join(sys.base_exec_prefix, "DLLs"))
        self.standard_path = [
            folder
            for folder in sys.path
            if folder in roots or os.path.basename(folder) == "lib-dynload"
        ]

    def import_module(self, name, outer=None, inner=None, members=(), level=0):
        # type: (str, Any, object, Any, int) -> Any
        if name in ONLY_FOR_ANNOTATIONS or name == "__future__":
            return Anything()
        if level:
            package = outer["__name__"].split(".")[1:-level]
            return self.import_own(package + name.split(".") if name else package, members)
        if name not in self.modules:
            self.modules[name] = self.load_standard(name)
        return self.modules[name]

    def import_own(self, parts, members=()):  # type: (list[str], Any) -> Any
        name, path = ".".join([PACKAGE] + parts), os.path.join(self.engine_folder, *parts)  # noqa: RUF005
        if name in self.modules:
            return self.modules[name]
        if os.path.isdir(path):  # A folder is imported, as in `from ..base import frames`.
            room = type(sys)(name)
            vars(room).update((member, self.import_own(parts + [member])) for member in members)  # noqa: RUF005
            return room
        self.modules[name] = self.run(self.machinery.spec_from_file_location(name, path + ".py"))
        return self.modules[name]

    def load_standard(self, name):  # type: (str) -> Any
        spec = self.bootstrap.BuiltinImporter.find_spec(name)
        spec = spec or self.machinery.PathFinder.find_spec(name, self.standard_path)
        if spec is None:
            raise ImportError("this Python has no " + name)
        if name in sys.modules and not spec.origin.endswith(".py"):
            return sys.modules[name]
        if name == "atexit" and sys.version_info < (3, 10):
            return __import__(name)  # A second copy would silence the first.
        was_there = name in sys.modules
        module = self.run(spec)
        if not was_there:
            sys.modules.pop(name, None)  # An extension module may have put itself there.
        return module

    def run(self, spec):  # type: (Any) -> Any
        module = self.bootstrap.module_from_spec(spec)
        if spec.origin.endswith(".py"):
            module.__builtins__ = self.builtins
        spec.loader.exec_module(module)
        return module


def load_engine(cache):  # type: (str) -> Any
    """The engine's bytecode goes into dbgtui's cache, whatever the program's settings say."""
    importer = PrivateImporter(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    settings = sys.dont_write_bytecode, sys.pycache_prefix
    sys.dont_write_bytecode, sys.pycache_prefix = False, cache
    try:
        is_record_only = os.environ.get("DBGTUI_ENGINE", "").startswith("record_only")
        return importer.import_own(["record_only" if is_record_only else "start"])
    finally:
        sys.dont_write_bytecode, sys.pycache_prefix = settings
        # C code imports with its caller's builtins, and from now on it does so for the program.
        importer.builtins["__import__"] = __import__


def start_engine():  # type: () -> None
    # Python runs this file once more if it is the script, and the engine starts then.
    is_run_later = getattr(sys, "argv", [""])[0] == __file__
    if is_run_later or "DBGTUI_ENGINE" not in os.environ:
        return
    path = os.environ.get("DBGTUI_ENGINE_UNSEEN", os.devnull)  # The engine hides its variables.
    python = "Python " + ".".join(map(str, sys.version_info[:2]))
    if sys.version_info < (3, 8) or sys.implementation.name != "cpython":
        tell_unseen(path, python + " runs without the debugger, which needs CPython 3.8 or newer")
    elif os.environ.get("DBGTUI_ENGINE_PID") == str(os.getpid()):
        tell_unseen(path, "a subinterpreter runs without the debugger")
    else:
        try:
            load_engine(os.environ["DBGTUI_ENGINE_CACHE"]).from_site()
        except Exception as error:
            tell_unseen(path, python + " runs without the debugger, which failed: " + repr(error))


def tell_unseen(path, reason):  # type: (str, str) -> None
    try:
        with open(path, "a") as file:
            file.write(reason + "\n")
    except Exception:  # Python 2 has no single class for the errors of files.
        return  # dbgtui has gone, and its folder with it.


if __name__ == "sitecustomize":
    own_folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if folder != own_folder]
    sys.path_importer_cache.pop(own_folder, None)
    this_module = sys.modules.pop("sitecustomize")  # Python 2 clears an unused module.
    try:
        # Ours hides any other `sitecustomize`. If there is none, `site` expects the ImportError.
        __import__("sitecustomize")
    finally:
        start_engine()
elif __name__ == "__main__":
    load_engine(os.environ["DBGTUI_ENGINE_CACHE"]).run_isolated()
