"""What one trace knows of the tile that it is for."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from enum import Enum, auto
from typing import Any, NamedTuple

from ..calls.functions import function
from ..calls.intrinsics import select
from ..calls.shader import Shader
from ..calls.threads import thread_index
from ..errors import Unsupported
from ..tracer.inputs import bind, uniform
from ..tracer.location import caller
from ..types.basic_types import Float, Int, Vec2, Vec4
from ..types.buffers import Output

# By function, and then by variable and part: whether its drift is smooth.
Learned = dict[Hashable, dict[Any, bool]]

STRETCH = "tile:stretch"  # on all coordinates, so that a grid which a script rules itself can fit
RECORDS = "tile:records"  # for each site and thread: its drifts along u and v, and its visits
RECORDED_THREADS = 1152  # the first


class Role(Enum):
    """What happens to a drift at a site."""

    TEXTURE = auto()  # It is fitted, which needs it to be steady.
    GRID = auto()  # The same, by `floor` or its like, whose argument may be used elsewhere too.
    LOST = auto()  # It goes into something that does not repeat.
    SHOWN = auto()  # It reaches a channel.


class Site(NamedTuple):
    """A place in the program where a drift ends."""

    role: Role
    subject: Any  # a node, or else a line


class Tile:
    """`variables` has those that are known to drift, and outlives the trace."""

    def __init__(
        self, variables: Learned, uv_maps: Collection[str], is_checked: bool = False
    ) -> None:
        self.variables, self._uv_maps, self.is_checked = variables, uv_maps, is_checked
        self.has_learned = False  # of a variable, too late for this trace
        self.sites: list[Site] = []
        self._numbers: dict[Site, int] = {}
        self.lacking: dict[str, None] = {}  # attributes that were asked for
        self.host_line: Hashable = None  # that calls the material, which differs between passes
        self.node: Hashable = None  # the one that is being traced

    @property
    def subject(self) -> Any:
        """What the user would have to change."""
        line = caller()
        return self.node or (None if line == self.host_line else line)

    @property
    def stretch(self) -> Any:
        return uniform(STRETCH, Vec2, (1.0, 1.0))

    def note(self, role: Role, amounts: Collection[Any], subject: Any = None) -> None:
        """Keep the size of some drifts, if this is the program that checks the tile."""
        if self.is_checked and amounts:
            site = Site(role, subject or self.subject)
            if role is Role.GRID or site not in self._numbers:  # Each grid has a size of its own.
                self._numbers[site] = len(self.sites)
                self.sites.append(site)
            record(self._numbers[site], sum(map(abs, amounts)))

    def attribute(self, surface: Any, name: str, kind: Any, default: Any) -> Any:
        """As a Vec4 if it is a UV map, which is the tile's own. A tile has no others."""
        if kind is Vec2 or name in self._uv_maps:
            return Vec4(surface.uv, 0, 1)
        if default is None:
            raise Unsupported(f"a tile has no attribute {name!r}: give s.attribute(...) a default")
        self.lacking[name] = None
        return None


@function
def record(sh: Shader, site: Int, amount: Vec2) -> Float:
    """It has a result, since a statement could not stand in the condition of an elif_."""
    records = bind(RECORDS, Output[Vec4])
    sh.at = select(thread_index() < RECORDED_THREADS, site * RECORDED_THREADS + thread_index(), -1)
    records[sh.at] = records[sh.at] + Vec4(amount, 1, 0)
    return Float(0)
