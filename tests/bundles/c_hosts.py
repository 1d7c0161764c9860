"""Playing the same cases from Python and from the C example, on either API."""

import subprocess

import numpy as np
from bundle_subjects import VALUES, distances_arguments

from shadeloom import load_bundle
from shadeloom.runtime.bundles.loading import plan_of
from shadeloom.runtime.convert import convert
from shadeloom.runtime.embedding import Host
from shadeloom.runtime.layouts import to_bytes

CASES = {
    "sums": ({"values": VALUES}, {"width": 5, "gain": 0.3}),
    "distances": (
        {k: distances_arguments()[k] for k in ("points", "balls")},
        {"shift": (0.1, 0, 0)},
    ),
    "everything": ({"map:base_color": (24, 40)}, {"gain": 0.5}),
}


def run(*command, succeeds=True):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, timeout=300)
    assert (done.returncode == 0) == succeeds, (
        f"{words}\n{done.returncode}\n{done.stdout}{done.stderr}"
    )
    assert succeeds or done.returncode == 1, f"{words} crashed\n{done.stderr}"
    assert "left:" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def from_python(machine, name, form):
    arrays, values = CASES[name]
    with Host(load_bundle(machine.bundle(name), artifact=form, trust=True), machine.device) as host:
        host.init(arrays, values)
        host.frame()
        host.frame()
        return {key: to_bytes(array.layout, array.read()) for key, array in host.arrays.items()}


def from_c(machine, name, form, folder):
    arrays, values = CASES[name]
    plan = plan_of(load_bundle(machine.bundle(name)), machine.device.target, None)
    steps = ["--artifact", form, "--trust"]
    for key, value in values.items():
        steps += ["--set", key, ",".join(map(str, np.ravel(value)))]
    for key, value in arrays.items():
        if isinstance(value, tuple):
            steps += ["--size", key, *value[::-1]]
        else:
            contents = convert(key, plan.binding(key).layout, value, 1)
            to_bytes(plan.binding(key).layout, contents).tofile(folder / f"{key}.in")
            steps += ["--in", key, len(contents), 1, folder / f"{key}.in"]
    steps += ["--frames", 2]
    for each in plan.bindings:
        steps += ["--out", each.name, folder / each.name]
    run("env", "STAND_IN_TELLS_LEAKS=1", machine.example, machine.bundle(name), *steps)
    return {each.name: np.fromfile(folder / each.name, np.uint8) for each in plan.bindings}
