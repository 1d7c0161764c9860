"""Chromium's WGSL compiler, which holds a program to the specification more strictly than wgpu."""

from contextlib import contextmanager
from pathlib import Path

from support.browser import new_page, serving

_COMPILE = """async (sources) => {
    window.device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
    device.pushErrorScope("validation");
    const modules = sources.map((code) => device.createShaderModule({ code }));
    const infos = await Promise.all(modules.map((module) => module.getCompilationInfo()));
    await device.popErrorScope();
    return infos.map((info) => info.messages.map((m) => [m.type, m.lineNum, m.message]));
}"""


@contextmanager
def tint():
    """A function from sources by name to the errors in them, each with its line."""
    with serving({"here": Path(__file__).parent}) as address, new_page() as page:
        page.goto(f"{address}/here/")  # WebGPU needs a secure origin, which a blank page is not

        def errors(sources):
            found = zip(sources.items(), page.evaluate(_COMPILE, [*sources.values()]), strict=True)
            return [
                f"{name}: {text}: {source.splitlines()[line - 1].strip()[:200]}"
                for (name, source), messages in found
                for kind, line, text in messages
                if kind == "error"
            ]

        yield errors
