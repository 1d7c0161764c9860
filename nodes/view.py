"""What an entry of the table sees of its node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from ..edsl.calls.intrinsics import normalize
from ..edsl.lib.normals import normal_to_object
from ..edsl.types.matrices import Mat4
from ..edsl.types.surface import OBJECT_TO_WORLD, WORLD_TO_OBJECT
from .errors import NodeWarning, Untraceable
from .expression import SURFACE, Expr, InstanceSetting, Setting, Table, call
from .graph import Node, Rows
from .scope import Scope
from .transforms import inverse, mapping_matrix

if TYPE_CHECKING:
    from .walk import Walk


class NodeView:
    """One node, in one use of its tree."""

    surface = SURFACE  # as in `node.surface.field("generated")`

    def __init__(self, walk: Walk, scope: Scope, node: Node) -> None:
        self.walk, self.scope, self.data = walk, scope, node
        self.graph = walk.graph
        self.version = walk.graph.version  # Blender's, as (5, 2, 0)
        # By Blender's names; graph.py has the compound ones.
        self.properties: Mapping[str, Any] = node.properties

    def __getitem__(self, identifier: str) -> Expr:
        """An input, in its socket's type."""
        value: Expr = self.walk.input(self.scope, self.data, identifier).value
        return value

    def version_before(self, changed_in: tuple[int, int]) -> dict[str, Any]:
        """The library's argument for a Blender from before a node changed."""
        return {"blender": tuple(self.version[:2])} if self.version < changed_in else {}

    def __contains__(self, identifier: str) -> bool:
        """Whether this version of Blender has the input."""
        return identifier in self.data.inputs

    def linked(self, identifier: str) -> bool:
        """Whether Cycles sees a link into the input, which may not be so through a group's."""
        return self.walk.input(self.scope, self.data, identifier).linked

    def used(self, output: str) -> bool:
        """Whether an output leads anywhere."""
        return self.walk.is_used(self.scope.tree, self.data, output)

    def constant(self, identifier: str) -> Any:
        """An input's plain value, or None if it is computed.

        What is decided by it is fixed while tracing, so an edit that changes the decision compiles.
        """
        value = self[identifier]
        return value.value if isinstance(value, Setting) else None

    def differs(self, identifier: str, default: Any) -> bool:
        """Whether it has the input, and that is computed or has another value."""
        return identifier in self and self.constant(identifier) != default

    def literal(self, identifier: str) -> Any:
        """An input's plain value if a script would have it as a literal, and else None."""
        value = self[identifier]
        is_literal = self.walk.for_script and isinstance(value, Setting) and not value.title
        return self.constant(identifier) if is_literal else None

    def setting(self, name: str, kind: Any, value: Any, title: str = "") -> Expr:
        """A number, vector or matrix from the node's properties, as a uniform."""
        return Setting(self.scope.address(self.data, name), kind, value, title)

    def of_instance(self, name: str, kind: Any, value: Any, title: str = "") -> Expr:
        """A value of the object, which its instances have their own of under this name."""
        if self.graph.is_copied:
            return call(kind, InstanceSetting(name, kind, value, title))
        return Setting(name, kind, value, title)

    def control(self, kind: Any, value: Any) -> Expr:
        """The value of a node that holds nothing else. Outside groups, a script's parameter."""
        return self.setting("value", kind, value, self.title * (self.scope.tree is self.graph.tree))

    def table(self, rows: Rows) -> Expr:
        """The rows of a ramp or of curves, which the called function gets as a `Lookup`."""
        return Table(self.scope.address(self.data, "table"), rows, self.title)

    def coordinates(self, default: Expr | None = None) -> Expr:
        """A texture's Vector input, or else Generated, through the node's own texture mapping."""
        if self.linked("Vector") or (default is None and self._is_folded()):
            vector = self["Vector"]
        else:
            vector = SURFACE.field("generated") if default is None else default
        mapping = self.properties.get("texture_mapping")
        if mapping is None or (matrix := mapping_matrix(mapping)) is None:
            return vector
        mapped = self.setting("mapping", Mat4, matrix).method("transform_point", vector)
        return call(normalize, mapped) if mapping.vector_type == "NORMAL" else mapped

    def _is_folded(self) -> bool:
        """Whether Blender 5 works a texture out from plain values, one of them a group's vector."""
        link = self.data.inputs["Vector"].link
        if not (
            link and self.walk.inlines and self.walk.output(self.scope, link).value is not None
        ):
            return False
        return all(self[name].folds for name in self.data.inputs)

    def normal(self, identifier: str = "Normal") -> Expr:
        """A normal input in world space, or else the surface's own."""
        return self[identifier] if self.linked(identifier) else self.shading_normal

    def given_normal(self, *, own_only: bool = False) -> dict[str, Expr]:
        """The argument `normal`, unless it is `s.world_normal`, or with `own_only` unlinked."""
        is_given = self.linked("Normal") or not (own_only or self.walk.bumped is None)
        if not is_given:
            return {}
        normal = self.normal()
        is_plain = self.walk.bumped is None and normal.key == self.shading_normal.key
        return {} if is_plain else {"normal": normal}

    @property
    def shading_normal(self) -> Expr:
        """The surface's normal in world space, tilted by the material's displacement."""
        return SURFACE.field("world_normal") if self.walk.bumped is None else self.walk.bumped

    @property
    def object_normal(self) -> Expr:
        """The shading normal in object space."""
        if self.walk.bumped is None:
            return SURFACE.field("normal")
        return call(normalize, call(normal_to_object, self.object_to_world, self.walk.bumped))

    @property
    def object_to_world(self) -> Expr:
        """The baked object's Mat4."""
        return Setting(OBJECT_TO_WORLD, Mat4, self.graph.object.matrix)

    @property
    def world_to_object(self) -> Expr:
        """The inverse of the baked object's Mat4."""
        return Setting(WORLD_TO_OBJECT, Mat4, inverse(self.graph.object.matrix))

    @property
    def title(self) -> str:
        """What the user calls the node."""
        return self.data.label or self.data.name

    def warning(self, message: str) -> NodeWarning:
        place = self.scope.groups, self.scope.tree.name, self.data.label
        return NodeWarning(self.graph.name, self.data.name, message, *place)

    def warn(self, message: str) -> None:
        """Say that the result is approximated, and how."""
        self.walk.warnings.append(self.warning(message))

    def warn_into(self, warnings: list[NodeWarning], message: str) -> None:
        """As `warn`, for what the material as a whole may yet make needless."""
        warnings.append(self.warning(message))

    def stand_in(self, value: Expr, message: str) -> Expr:
        """`value`, with a warning that is given only if no later node makes it needless."""
        self.walk.stand_ins.setdefault(value.key, []).append(self.warning(message))
        return value

    def refuse(self, reason: str) -> NoReturn:
        """Send the material to Cycles."""
        raise Untraceable(self.warning(reason))
