"""What tracing a node material has to tell the user."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..edsl.errors import ShadeloomError


@dataclass(frozen=True)
class NodeWarning:
    """A node whose result is approximated, and the way to it in the node editor."""

    material: str
    node: str  # its name in its own tree; empty for the material as a whole
    message: str
    groups: tuple[str, ...] = ()  # the group nodes that lead to it, from the material's tree on
    tree: str = ""  # the node group that holds it
    label: str = ""

    @property
    def place(self) -> str:
        """The node, as the user knows it."""
        name = f"{self.node} ({self.label})" if self.label else self.node
        return f"{self.tree} > {name}" if self.tree else name

    def __str__(self) -> str:
        place = f', node "{self.place}"' if self.node else ""
        return f'material "{self.material}"{place}: {self.message}'


class Untraceable(ShadeloomError):
    """A material that only Cycles can evaluate. `cause` names the node and the reason."""

    def __init__(self, cause: NodeWarning) -> None:
        super().__init__(str(cause))
        self.cause = cause

    @property
    def warning(self) -> NodeWarning:
        """What to tell the user once Cycles has taken over."""
        instead = f"Cycles bakes {self.cause.material!r} instead, with no glTF extensions"
        return replace(self.cause, message=f"{self.cause.message}. {instead}")
