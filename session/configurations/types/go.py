"""The configuration types `go` and `dlv`."""

from dbgtui.session.configurations.entry import Entry
from dbgtui.session.configurations.types.common import Fields, address_of


def from_go(entry: Entry, fields: Fields) -> Fields:
    mode, program = entry.text("mode") or "auto", fields["program"]
    entry.drop("debugAdapter", "showLog", "apiVersion")
    entry.decline("dlvFlags", "dlvLoadConfig", "dlvToolPath", "trace", "logOutput", "asRoot")
    more = address_of(entry, fields, "host") | {"dump": entry.path("coreFilePath")}
    if program and not fields.get("attaches"):
        path = entry.folder / program
        if program.endswith("_test.go") and mode in ("auto", "test"):
            mode, path = "test", path.parent
        if mode in ("test", "replay"):
            entry.rest["mode"] = mode
        more |= {
            "program": str(path),
            "cwd": fields["cwd"] or str(path if path.is_dir() else path.parent),
        }
    return more | {"adapter": "dlv", "runtime_args": entry.words("buildFlags")}
