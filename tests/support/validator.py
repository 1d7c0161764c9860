"""The Khronos glTF validator. It checks a file's form; only a picture shows that it looks right."""

import json
import shutil
import subprocess
from pathlib import Path

FOLDER = Path(__file__).parent / "npm"
WARNING = 1  # the severity of an error is 0


def validate(*paths):
    """The validator's report on each .glb or .gltf file. Many files cost one start of Node.js."""
    node = shutil.which("node")
    assert node, "the glTF validator needs Node.js"
    assert (FOLDER / "node_modules/gltf-validator").is_dir(), f"run `npm ci` in {FOLDER}"
    command = [node, FOLDER / "validate.js", *paths]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert done.returncode == 0, f"the validator could not read the input: {done.stderr}"
    return json.loads(done.stdout)


def assert_valid(*paths, allow_warnings=True):
    """Fail on any error in any of the files. Gives the report on the last."""
    worst_allowed = WARNING if allow_warnings else WARNING + 1
    reports = validate(*paths)
    faults = [
        f"{path}: {message['code']} at {message.get('pointer')}: {message['message']}"
        for path, report in zip(paths, reports, strict=True)
        for message in report["issues"]["messages"]
        if message["severity"] < worst_allowed
    ]
    assert not faults, "\n".join(faults)
    return reports[-1]
