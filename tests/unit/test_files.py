"""Reading, listing and locking files."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dbgtui.backends.targets.executable import read_executable
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import locked
from dbgtui.session.source import outline
from dbgtui.session.source.reading import read_source, read_text
from dbgtui.session.source.sources import Sources


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.c", '// 合計を計算する関数です\nint main() { puts("こんにちは、世界"); }', "shift_jis"),
        ("a.c", '// Считаем сумму заказа\nint main() { puts("Привет, мир"); }', "cp1251"),
        ("a.c", "/* Größe der Straße */\nint size;", "cp1252"),
        ("a.rb", "# decoding: latin-1 is what the files have\nname = 'José'", "utf-8"),
        ("a.py", "import io\n\n# encoding: latin-1 is what the files have\nname = 'José'", "utf-8"),
        ("a.py", "# coding: cp1251\nname = 'Я'", "cp1251"),
        ("a.py", "# coding: shift_jis\nname = '円'", "shift_jis"),
    ],
)
def test_source_is_shown_as_it_was_written(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert "\n".join(read_source(tmp_path / name)) == text


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_python_file_that_python_cannot_read_gets_the_cause(tmp_path, encoding):
    (tmp_path / "a.py").write_bytes("#\n#\nname = 'José'".encode(encoding))
    with pytest.raises(DebugError, match=r"a\.py is not text .* save it as UTF-8"):
        read_source(tmp_path / "a.py")


@settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None, max_examples=300
)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_utf_8_is_never_taken_for_anything_else(tmp_path, value):
    (tmp_path / ".env").write_text(f"A={value}\n", encoding="utf-8")
    assert read_text(tmp_path / ".env") == f"A={value}\n"


def test_the_pickers_leave_out_what_git_ignores(project):
    project.write(".gitignore", "build/\n*_pb2.py\n/top.py")
    project.write("api/.gitignore", "!kept_pb2.py\nlocal.py")
    shown = ["app.py", "local.py", "api/kept_pb2.py", "api/top.py"]
    for name in [*shown, "top.py", "build/x.py", "api/build/y.c", "api/a_pb2.py", "api/local.py"]:
        project.write(name, "def it(): pass")
    sources = Sources(project.folder, project.folder)
    assert outline.source_files(sources) == [project.folder / name for name in shown]
    assert sources.find("a_pb2.py") == project.folder / "api/a_pb2.py"


def test_a_lock_never_has_two_holders(tmp_path):
    with (
        locked(tmp_path / "it.lock", 1),
        pytest.raises(OSError, match="another dbgtui holds"),
        locked(tmp_path / "it.lock", 0.01),
    ):
        pass
    with locked(tmp_path / "it.lock", 0.01):
        pass


def test_a_rust_program_is_known_in_mach_o(tmp_path):
    names = b"\0_main\0__ZN4shop4main17h0123456789abcdefE\0"
    (tmp_path / "shop").write_bytes(b"\xcf\xfa\xed\xfe" + bytes(60) + names)
    executable = read_executable(tmp_path / "shop")
    assert executable.is_rust and executable.main == "shop::main"
