import codecs
import gc
import os
import sys
import weakref

import pytest

import shadeloom
from shadeloom.edsl.errors import Cancelled, ShadeloomError
from shadeloom.loading.failures import script_errors
from shadeloom.loading.presets import list_presets
from shadeloom.loading.script import forget_scripts, run_file, run_text


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / "bois & m\u00e9tal" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def failure(path):
    with pytest.raises(ShadeloomError) as caught:
        run_file(path)
    return caught.value


def test_every_form_of_import_reaches_the_installed_package():
    module = run_text(
        "import shadeloom.edsl.errors\nimport shadeloom.edsl.program as program\n"
        "from shadeloom.edsl import masks\nfrom shadeloom.edsl.errors import Cancelled",
        "Text",
    ).module
    assert module.shadeloom is shadeloom
    assert module.program is shadeloom.edsl.program
    assert module.masks is shadeloom.edsl.masks
    assert module.Cancelled is Cancelled


def test_modules_and_packages_beside_a_script_stay_out_of_pythons_import_state(write):
    write("tints.py", "RED = 1")
    write("kit/__init__.py", "from .saw import TEETH\n__all__ = ['TEETH', 'drill']")
    write("kit/saw.py", "import tints\nTEETH = tints.RED + 1")
    write("kit/drill.py", "from . import saw\nfrom ..tints import RED\nBITS = saw.TEETH + RED")
    write("bare/deep.py", "DEPTH = 4")
    source = "import tints, bare.deep\nfrom kit import *\nfrom . import tints as again\n"
    path = write("main.py", source + "all = tints.RED, TEETH, drill.BITS, bare.deep.DEPTH")
    search_path, modules = list(sys.path), set(sys.modules)
    module = run_file(path).module
    assert module.all == (1, 2, 3, 4)
    assert module.again is module.tints
    assert sys.path == search_path
    assert all(name.startswith("shadeloom.loading.") for name in set(sys.modules) - modules)


def test_two_folders_keep_their_own_modules_of_one_name(write):
    for name in "ab":
        write(f"{name}/shared.py", f"NAME = '{name}'")
    paths = [write(f"{name}/main.py", "from shared import NAME") for name in "ab"]
    assert [run_file(path).module.NAME for path in paths] == ["a", "b"]


def test_neither_a_scripts_own_name_nor_a_bare_folder_hides_a_library(write):
    write("json/notes.txt", "")
    path = write("colorsys.py", "import colorsys, json\nx = json.dumps(colorsys.ONE_THIRD * 3)")
    assert run_file(path).module.x == "1.0"


def test_dataclasses_and_postponed_annotations_work():
    module = run_text(
        "from __future__ import annotations\nimport dataclasses, typing\nLength = float\n"
        "@dataclasses.dataclass\nclass Plank:\n    width: Length = 2\n"
        "hints = typing.get_type_hints(Plank)",
        "Text.001",
    ).module
    assert (module.Plank().width, module.hints) == (2, {"width": float})
    assert run_text("x: int = 1", "plain").module.__annotations__ == {"x": int}


def test_an_edit_reloads_even_with_the_same_size_and_time(write):
    helper = write("helper.py", "X = 1")
    path = write("main.py", "def x():\n    import helper\n    return helper.X")
    first = run_file(path)
    assert first.module.x() == 1
    os.utime(path)
    assert run_file(path) is first
    before = helper.stat()
    write("helper.py", "X = 2")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run_file(path).module.x() == 2


def test_a_broken_edit_keeps_the_last_good_run(write):
    good = run_file(write("main.py", "x = 1"))
    assert failure(write("main.py", "x = ")).location.line == 1
    assert run_file(write("main.py", "x = 1")) is good


def test_edits_leave_nothing_behind():
    forget_scripts()
    modules = set(sys.modules)
    first = weakref.ref(run_text("def f(): pass", "Text").module.f)
    for index in range(20):
        run_text(f"x = {index}", "Text")
        with pytest.raises(ShadeloomError):
            run_text("raise ValueError", "Text")
    gc.collect()
    assert first() is None
    forget_scripts()
    assert set(sys.modules) == modules


SOURCE = "def gr\u00f6\u00dfe():\n\treturn '\u00e9'\n"


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + SOURCE.encode(),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
        SOURCE.replace("\n", "\r\n").encode("utf-16"),
        ("# coding: latin-1\n" + SOURCE).encode("latin-1"),
    ],
    ids=["bom", "crlf", "cr", "utf-16", "declared"],
)
def test_files_as_editors_save_them(write, content):
    assert vars(run_file(write("v1.2.PY", content)).module)["gr\u00f6\u00dfe"]() == "\u00e9"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x = 1\ndef f(:", "SyntaxError"),
        ("if 1:\nx = 1", "IndentationError"),
        ("x = 1\ny = wood", "NameError: name 'wood'"),
        ("x = 1\nimport no_such_module", "No module named 'no_such_module'"),
        ("import json\njson.loads('{')", "JSONDecodeError"),
        ("import sys\nsys.exit(3)", "exit()"),
        ("x = 1\nfrom .. import above", "its own folder"),
        ("def f():\n    f()\nf()", "RecursionError"),
        (b"x = 1\ny = '\xe9'", "UTF-8"),
        (b"x = 1\n\0", "binary"),
    ],
)
def test_a_failure_is_one_line_at_the_scripts_line(write, content, message):
    path = write("main.py", content)
    text = str(failure(path))
    assert text.startswith(f"{path}:2: ")
    assert message in text
    assert "\n" not in text


def test_a_failure_in_a_module_is_placed_there(write):
    helper = write("helper.py", "\n\n1 / 0")
    assert failure(write("main.py", "import helper")).location == (str(helper), 3)


def test_later_failures_are_placed_only_if_they_passed_through_a_script():
    call = run_text("def call(f):\n    f()", "Text").module.call

    def refuse():
        raise ShadeloomError("no")

    with pytest.raises(ShadeloomError, match=r"^Text:2: ZeroDivisionError"), script_errors():
        call(lambda: 1 / 0)
    with pytest.raises(ShadeloomError, match=r"^Text:2: no$"), script_errors():
        call(refuse)
    with pytest.raises(ZeroDivisionError), script_errors():
        _ = 1 / 0


def test_listing_presets_runs_none(write):
    write("kernels/zz_wave.py", "# a note\r\n\r\n'''\r\nA wave.\r\n\r\nMore.'''\r\n1 / 0")
    write("_shared.py", "")
    write("zz_junk.py", b"\xff\x00")
    path = write("zz_oak.py", '\ufeff"""Ch\u00eane."""\nraise SystemExit')
    mine = [each for each in list_presets(path.parent) if each not in list_presets()]
    assert [(each.name, each.kind, each.description) for each in mine] == [
        ("zz_junk", "material", ""),
        ("zz_oak", "material", "Ch\u00eane."),
        ("zz_wave", "kernel", "A wave."),
    ]
