"""Whatever is wrong with a bundle, loading it ends in a short message."""

import copy
import hashlib
import io
import json
import random
import shutil
import zipfile

import pytest
from support.links import link_or_skip

from shadeloom import ShadeloomError, load_bundle
from shadeloom.runtime.bundles import schema
from shadeloom.runtime.bundles.container import zipped
from shadeloom.runtime.errors import BadBundle
from shadeloom.runtime.graphs.commands import prepare


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported("sums"), tmp_path / "bundle")


def edit(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def steps(manifest):
    return manifest["entries"][0]["steps"]


def code(manifest):
    return manifest["programs"][0]["wgsl"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=2, more=1), "has format 2, and this Shadeloom reads 1"),
        (lambda m: m.update(format="glTF"), 'lacks "format"'),
        (lambda m: m.pop("entries"), "manifest lacks entries"),
        (lambda m: m.update(script="evil.py"), 'no use for "script"'),
        (lambda m: m["files"].update({"../secret": {}}), "a path in manifest.files cannot be"),
        (lambda m: m["files"].update({"/etc/hostname": {}}), "a path in manifest.files"),
        (lambda m: code(m).update(file="wgsl/../../x.wgsl"), r"wgsl\.file cannot be"),
        (lambda m: code(m).update(file="wgsl/other.wgsl"), "not among the manifest's files"),
        (lambda m: code(m).update(entry="main"), "no entry named main, only add_earlier"),
        (lambda m: code(m).update(workgroup=[32, 1, 1]), r"workgroup is \(64, 1, 1\)"),
        (lambda m: code(m)["parameters"][0].update(offsets=[28]), "overlap"),
        (lambda m: code(m)["bindings"][0]["type"].update(bytes=8), "does not add up"),
        (lambda m: steps(m)[0].update(arrays=["running", "values"]), "is an input"),
        (lambda m: steps(m)[0].update(arrays=["values", "nothing"]), "the entry lacks"),
        (lambda m: steps(m)[1].update(count=["index", 0]), "not a formula"),
        (lambda m: steps(m)[1].update(count=["eval", 1, 2]), "not a formula"),
        (lambda m: steps(m)[2]["values"].update(gain=[1]), "not those of paint"),
        (lambda m: m["signature"][0].update(name="import os"), "cannot be the name"),
    ],
)
def test_a_wrong_manifest_is_refused(folder, change, message):
    edit(folder, change)
    with pytest.raises(BadBundle, match=f"bundle cannot be loaded: .*{message}"):
        load_bundle(folder)


@pytest.mark.parametrize(
    "text", [b"", b'{"a": 1, "a": 2}', b"[" * 100_000, b'{"a": NaN}', b'"\\ud800"', b"\xff"]
)
def test_unsound_json_is_refused(folder, text):
    (folder / "manifest.json").write_bytes(text)
    with pytest.raises(BadBundle, match="not sound JSON"):
        load_bundle(folder)


def test_a_file_that_is_changed_missing_or_elsewhere_is_refused(folder, tmp_path):
    file = folder / "wgsl/paint.wgsl"
    outside = shutil.copy(file, tmp_path)
    file.write_bytes(file.read_bytes().replace(b"0.5", b"0.6"))
    with pytest.raises(BadBundle, match=r"paint\.wgsl is damaged or edited"):
        load_bundle(folder)
    file.unlink()
    with pytest.raises(BadBundle, match=r"paint\.wgsl is missing"):
        load_bundle(folder)
    link_or_skip(file, outside)
    with pytest.raises(BadBundle, match="link that leaves the bundle"):
        load_bundle(folder)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(files)}


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"../escape.txt": b""}, "leaves the bundle"),
        ({"C:/escape.txt": b""}, "leaves the bundle"),
        ({"wgsl/paint.wgsl": bytes(1 << 22)}, "paint.wgsl is longer than"),
        ({"manifest.json": bytes(17 << 20)}, "manifest.json is longer than"),
    ],
)
def test_a_wrong_zip_is_refused(folder, tmp_path, more, message):
    (tmp_path / "wrong.zip").write_bytes(zipped(contents(folder) | more))
    with pytest.raises(BadBundle, match=message):
        load_bundle(tmp_path / "wrong.zip")


def test_a_zip_that_lies_about_a_length_is_not_inflated(folder, tmp_path):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", bytes(1 << 22))
        archive.getinfo("manifest.json").file_size = 100
    (tmp_path / "bomb.zip").write_bytes(stream.getvalue())
    with pytest.raises(BadBundle, match=r"manifest\.json is damaged"):
        load_bundle(tmp_path / "bomb.zip")


def test_files_that_add_up_to_too_much_are_not_read(folder):
    large = {"bytes": 1 << 28, "sha256": hashlib.sha256().hexdigest()}
    edit(folder, lambda m: m["files"].update(a=large, b=large))
    with pytest.raises(BadBundle, match="or 256 MiB"):
        load_bundle(folder)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


ODD = [None, True, -1, 0, 1, 2, 4, 28, 2**31, 1e39, 0.5, "", "x", "sh", "g", "__class__", [], {}]


def mutated(manifest, chance):
    """A type or a step is as likely to be hit as a rarer part, since each key weighs the same."""
    manifest, by_key = copy.deepcopy(manifest), {}
    for owner, key in places(manifest):
        by_key.setdefault(key, []).append(owner)
    key = chance.choice(list(by_key))
    owner, other = chance.choice(by_key[key]), chance.choice(by_key[key])
    way = chance.random()
    if way < 0.2:
        del owner[key]
    else:
        owner[key] = copy.deepcopy(other[key] if way < 0.65 else chance.choice(ODD))
    return manifest


@pytest.mark.parametrize(("name", "rounds"), [("sums", 80), ("distances", 60), ("everything", 20)])
def test_a_mutated_manifest_loads_and_traces_or_is_refused(exported, tmp_path, name, rounds):
    folder, chance = shutil.copytree(exported(name), tmp_path / "bundle"), random.Random(1)
    original, refused = json.loads((folder / "manifest.json").read_bytes()), 0
    for _ in range(rounds):
        (folder / "manifest.json").write_text(json.dumps(mutated(original, chance)))
        try:
            program = load_bundle(folder).program("wgsl")
            if name == "sums":
                prepare(program, {}, {"values": (100,)})
        except ShadeloomError as error:
            refused += len(str(error)) < 500
    assert rounds // 3 < refused < rounds


def test_the_reader_and_jsonschema_agree(exported):
    validator = pytest.importorskip("jsonschema").Draft202012Validator(schema.schema())
    original, chance = (
        json.loads((exported("sums") / "manifest.json").read_bytes()),
        random.Random(2),
    )
    del original["programs"][1:]
    verdicts = set()
    for _ in range(60):
        manifest = mutated(original, chance)
        try:
            schema.check(manifest, schema.schema(), "manifest")
            verdict = True
        except BadBundle:
            verdict = False
        assert verdict == validator.is_valid(manifest)
        verdicts.add(verdict)
    assert verdicts == {True, False}


def test_a_mutated_zip_loads_or_is_refused(exported, tmp_path):
    original, chance, refused = (
        exported("distances", suffix=".zip").read_bytes(),
        random.Random(3),
        0,
    )
    for _ in range(150):
        data = bytearray(
            original[: chance.choice([None, None, None, chance.randrange(len(original))])]
        )
        for _ in range(2 * bool(data)):
            data[-1 - int(chance.random() ** 3 * len(data))] = chance.randrange(256)
        (tmp_path / "damaged.zip").write_bytes(data)
        try:
            load_bundle(tmp_path / "damaged.zip")
        except BadBundle:
            refused += 1
    assert refused > 75
