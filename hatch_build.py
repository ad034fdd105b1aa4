"""The build hook that compiles the recorder's parts in C. An install works without a compiler."""

import os
import runpy
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

RECORDER = Path("backends/python/engine/recording")
SOURCES = RECORDER / "compiled/probes.c", Path("session/recording/store/compiled_planes.c")


def library_of(source):
    return source.with_suffix(".abi3.so")


def compile_all(root):
    """Compile the libraries. Return None, or the reason why they cannot be built."""
    reasons = [compile_one(root, root / source) for source in SOURCES]
    return next(filter(None, reasons), None)


def compile_one(root, source):
    layout, library = runpy.run_path(root / RECORDER / "layout.py"), library_of(source)
    draft = library.with_suffix(f".{os.getpid()}.draft")
    command = [
        *shlex.split(os.environ.get("CC") or "cc"),
        *(
            "-std=gnu11",
            "-O3",
            "-shared",
            "-fPIC",
            "-fno-plt",
            "-Wall",
            "-Wno-deprecated-declarations",
        ),
        *(["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []),
        *(f"-DL_{name}={value}L" for name, value in layout.items() if name.isupper()),
        *(f"-I{sysconfig.get_path(name)}" for name in ("include", "platinclude")),
        *(source, "-o", draft),
    ]
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        # A library of older sources would write what dbgtui no longer reads.
        library.unlink(missing_ok=True)
        return error.strerror if isinstance(error, OSError) else "the compiler failed"
    draft.replace(library)  # A running program may have the old file mapped.
    return None


class CompiledProbes(BuildHookInterface):
    def initialize(self, version, build_data):
        reason = "they need POSIX" if os.name != "posix" else compile_all(Path(self.root))
        if reason:
            self.app.display_warning(
                f"The probes were not compiled ({reason}); recording is slower."
            )
        elif version != "editable":
            platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform}")
            build_data["artifacts"] += [f"/{library_of(it).as_posix()}" for it in SOURCES]
