"""A glTF file that keeps its own materials, and is only made smaller or fit for an engine."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from ..edsl.errors import ShadeloomError
from ..files.inputs import Inputs
from .bake_command import BakeCommand
from .console import ProgressLine


def convert(command: BakeCommand, report: dict[str, Any]) -> None:
    """Write the output, and add its files, notes and warnings to the report."""
    from ..gltf.accessors import mend_bounds
    from ..gltf.document import Document
    from ..gltf.save import save
    from ..gltf.scene import naming
    from ..gltf.shipping.ship import ship

    source = Path(command.source)
    with naming(source), ProgressLine(sys.stderr) as progress:
        document = Document.load(source, command.trust_paths)
        Inputs(document.inputs).protect(command.report, command.output)
        mend_bounds(document)
        shipped = ship(document, command.shipping, command.output, command.weights, progress)
    report.update(notes=shipped.notes, warnings=shipped.warnings, sets={})
    if command.strict and shipped.warnings:
        raise ShadeloomError("nothing was written, because of --strict and the warnings above")
    report["files"], notes = save(shipped.document, command.output)
    report["notes"] += notes
