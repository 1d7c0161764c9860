"""What tracing a node material has to tell the user."""

from __future__ import annotations

from dataclasses import dataclass

from ..edsl.errors import ShadeloomError


@dataclass(frozen=True)
class NodeWarning:
    """A node whose result is approximated."""

    material: str
    node: str  # its name, after those of the groups that it is in
    message: str

    def __str__(self) -> str:
        place = f', node "{self.node}"' if self.node else ""
        return f'material "{self.material}"{place}: {self.message}'


class Untraceable(ShadeloomError):
    """A material that only Cycles can evaluate."""

    def __init__(self, material: str, node: str, reason: str) -> None:
        super().__init__(str(NodeWarning(material, node, reason)))
        self.material, self.node, self.reason = material, node, reason
