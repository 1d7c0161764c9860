"""A file's URIs reach no network, and no file outside its folder unless the user allows it."""

import io
import json
import os
import socket

import pytest
from PIL import Image
from support.links import link_or_skip
from support.models import Builder

from shadeloom.cli.main import main
from shadeloom.edsl.errors import ShadeloomError
from shadeloom.gltf.document import Document
from shadeloom.gltf.save import to_files
from shadeloom.gltf.scene import read_scene
from shadeloom.preview import read_model

GREY = "from shadeloom import *\n@material\ndef grey(sh, s): return PBR()"


def picture():
    Image.new("RGB", (2, 2), "red").save(file := io.BytesIO(), "png")
    return file.getvalue()


def model(path, buffer=None, image=None):
    """A quad, with a line whose texture outlives a bake. Also gives its buffer's bytes."""
    b = Builder()
    b.show(b.quad())
    if image:
        texture = {"index": b.add("textures", source=b.add("images", uri=image))}
        material = b.add("materials", emissiveTexture=texture)
        b.show(b.quad(material=material), b.quad(material=material, mode=1))
    if buffer:
        b.root["buffers"] = [{"byteLength": len(b.blob), "uri": buffer}]
    return b.save(path), b.blob


@pytest.fixture
def inside(tmp_path):
    """The path for a model, one folder below its buffer and its image."""
    (folder := tmp_path / "model").mkdir()
    (tmp_path / "a.bin").write_bytes(model(folder / "a.gltf")[1])
    (tmp_path / "a.png").write_bytes(picture())
    return folder / "a.gltf"


@pytest.mark.parametrize(
    "way",
    [
        *("../", "%2e%2E/", "..%2f", "..\\", "..%5C", "none/../../", "link_", "up/"),
        *("{root}/", "file://{root}/", "FILE://localhost/{bare}/", "file:{root}/", "{quoted}/"),
    ],
)
def test_a_file_outside_the_folder_is_read_only_on_trust(inside, way):
    root = inside.parents[1].as_posix()
    links = {"up": "..", "link_a.bin": "../a.bin", "link_a.png": "../a.png"}
    for name in links if way in ("link_", "up/") else ():
        link_or_skip(inside.with_name(name), links[name])
    way = way.format(root=root, bare=root.lstrip("/"), quoted=root.replace("/", "%2F", 1))
    for read, uris in (
        (read_scene, {"buffer": f"{way}a.bin"}),
        (read_model, {"image": f"{way}a.png"}),
    ):
        model(inside, **uris)
        with pytest.raises(ShadeloomError, match=r"outside its folder.*--trust-paths"):
            read(inside)
        assert read(inside, trust_paths=True)


@pytest.mark.parametrize("name", ["out.glb", "out.gltf"])
def test_saving_copies_no_file_from_outside_without_trust(inside, name):
    model(inside, image="../a.png")
    with pytest.raises(ShadeloomError, match="outside its folder"):
        to_files(Document.load(inside), inside.with_name(name))
    files = to_files(Document.load(inside, trust_paths=True), inside.with_name(name))
    assert any(picture() in pieces for pieces in files.values())


@pytest.mark.parametrize("trust", [False, True])
def test_no_uri_reaches_the_network(inside, trust):
    with socket.create_server(("127.0.0.1", 0)) as server:
        host = f"127.0.0.1:{server.getsockname()[1]}"
        for start in (
            "http://",
            "HTTPS://",
            "ftp://",
            "//",
            "\\\\",
            "%2F%2F",
            "file://",
            "file:////",
        ):
            for kind in ("buffer", "image"):
                model(inside, **{kind: f"{start}{host}/a"})
                with pytest.raises(ShadeloomError, match="nothing is fetched from the network"):
                    read_model(inside, trust_paths=trust)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("uri", "name"),
    [
        ("sub%20%C3%A9/a.bin", "sub é/a.bin"),
        ("sub é\\a.bin", "sub é/a.bin"),
        ("./a%2520b%23.bin", "a%20b#.bin"),
        ("木\u3000目\u00a0.bin", "木\u3000目\u00a0.bin"),
        ("take%3A2.bin", "take:2.bin"),
        ("../model/b.bin", "b.bin"),
    ],
)
def test_names_inside_the_folder_are_decoded_once(inside, uri, name):
    (file := inside.parent / name).parent.mkdir(exist_ok=True)
    file.write_bytes(model(inside, buffer=uri)[1])
    assert len(read_scene(inside)) == 1


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("a%00.bin", "not the name of a file"),
        ("\ud800", "not the name of a file"),
        pytest.param("pipe", "not a file", marks=pytest.mark.posix),
        ("loop", "cannot read"),
        (".", "not a file"),
        ("x" * 5000, "cannot read"),
    ],
    ids=["null", "surrogate", "pipe", "loop", "folder", "long"],
)
def test_what_is_no_file_is_refused_even_on_trust(inside, uri, message):
    if uri == "pipe":
        os.mkfifo(inside.with_name("pipe"))
    if uri == "loop":
        link_or_skip(inside.with_name("loop"), "loop")
    model(inside, buffer=uri)
    with pytest.raises(ShadeloomError, match=message):
        read_scene(inside, trust_paths=True)


@pytest.mark.parametrize("command", ["bake", "preview", "batch"])
def test_each_command_takes_the_flag(inside, tmp_path, capfd, command):
    model(inside, buffer="../a.bin")
    output = tmp_path / {"bake": "out.glb", "preview": "out.png", "batch": "out"}[command]
    line = [command, str(inside), "-o", str(output), "--size=16", "--samples=1"]
    if command != "preview":
        (script := tmp_path / "grey.py").write_text(GREY)
        line.append(f"--material={script}")
    if command == "batch":
        line[1:2] = str(inside.parent), "--no-pictures"
        output /= "a.glb"
    assert main(line) == 1
    assert "--trust-paths" in "".join(capfd.readouterr())
    assert not output.exists()
    assert main([*line, "--trust-paths"]) == 0
    assert output.is_file()


def test_a_job_list_cannot_trust_paths(inside, capfd):
    job = f"input = {json.dumps(str(inside))}\nmaterial = 'marble'\ntrust-paths = true"
    (jobs := inside.with_name("jobs.toml")).write_text(f"version = 1\n[[job]]\n{job}\n")
    assert main(["batch", str(jobs), "--dry-run"]) == 2
    assert "cannot set trust-paths" in capfd.readouterr().err
