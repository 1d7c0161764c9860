"""One object's arguments for a kernel, as the scene stands at a frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import bpy
import numpy as np

from ...cache import digest
from ...edsl.calls.computed import OWN_MESH, is_from_scene
from ...edsl.errors import ShadeloomError
from ...loading.feeds import POINTS
from ...runtime.layouts import host_dtype
from .. import current
from . import other_objects
from .apply import unchanged
from .carrying import carried_arrays, check_same_type, is_there
from .destinations import check_name, destination
from .domains import Array
from .elements import holds_color, width_of
from .job import ImageOutput, KernelRun, MeshOutput, Subject, Task, Triangles, numbered
from .other_objects import is_geometry
from .pixels import read_pixels
from .point_values import POINT_TYPES, own_values
from .ports import CROWDS, Port
from .subjects import run_domain, works_in_world
from .write_points import point_destination

MAX_SIDE = 16384
_DEFAULT_SIDE = 1024


def from_scene(request: KernelRun) -> dict[str, Any]:
    """The parameters that the scene fills in."""
    return {
        parameter.name: parameter
        for parameter in request.kernel.parameters
        if is_from_scene(parameter)
        and parameter.name not in request.values
        and parameter.name not in request.bindings
    }


class TaskReader:
    """Makes the tasks of one object. What cannot change from frame to frame is read once."""

    def __init__(self, request: KernelRun, ports: list[Port], obj: Any, *, editing: bool) -> None:
        self._request, self._ports, self._obj = request, ports, obj
        self._domain = run_domain(obj, ports, request.domain)
        self._kept: dict[Any, Any] = {}
        self._last: dict[Any, tuple[bytes, Array]] = {}
        self._subject, self._is_editing = None, editing
        self._missing: set[Port] = set()
        self.notes: list[str] = []
        if obj is not None:
            self._own = own = own_values(obj, editing=editing)
            self._subject = Subject(obj.session_uid, obj.name, own.topology, own.fingerprint())
        self._carried = self._find_carried() if request.simulates else []

    def find_object(self) -> None:
        """After a pause, in which the user may have changed or deleted it."""
        if self._subject:
            self._obj = unchanged(self._subject)
            self._own = own_values(self._obj, editing=self._is_editing)

    def task(self, now: int | None, values: Mapping[str, Any]) -> Task:
        """The call for the scene as it now stands."""
        frame = None if self._request.keeps_only_last else now
        outputs = [port for port in self._ports if port.writes]
        on_mesh = [self._mesh_output(port, frame) for port in outputs if port.kind == "array"]
        images = [self._image_output(port) for port in outputs if port.kind == "image"]
        _check_distinct(on_mesh, images)
        for image in images:
            check_name(image.port, numbered(image.port.name, frame))
        arguments = {**self._scene_values(now), **values}
        starts = {output.port: self._start(output) for output in on_mesh}
        for port in self._ports:
            value = starts[port] if port in starts else self._argument(port)
            if port.field:
                arguments.setdefault(port.argument, {})[port.field] = value
            else:
                arguments[port.argument] = value
        grid = self._size() if outputs[0].kind == "image" else (self._count(self._domain),)
        return Task(self._subject, frame, grid, arguments, on_mesh, images, self._carried)

    def _find_carried(self) -> list[tuple[Port, Port]]:
        """Each input that reads what an output writes."""
        frame = None if self._request.keeps_only_last else self._request.frames[0]
        inputs = [port for port in self._ports if not port.writes and not port.owner]
        images = {port.name: port for port in self._ports if port.writes and port.kind == "image"}
        pairs = [(x, images[x.name]) for x in inputs if x.kind == "image" and x.name in images]
        self._missing = {port for port, _ in pairs if port.name not in bpy.data.images}
        if on_mesh := [
            self._mesh_output(x, frame) for x in self._ports if x.writes and x.kind == "array"
        ]:
            arrays = [port for port in inputs if port.kind == "array"]
            found = carried_arrays(arrays, on_mesh, self._own, self._domain)
            self._missing |= {port for port, _ in found if not is_there(port, self._own)}
            pairs += found
        for port, output in pairs:
            check_same_type(port, output)
            if port in self._missing:
                self._kept[port] = self._zeros(port)
                self.notes.append(f"There was no '{port.name}', so it started as zeros")
        if not pairs:
            self.notes.append("No input is bound to an output, so only the outputs carried on")
        return pairs

    def _zeros(self, port: Port) -> Array:
        shape: tuple[int, ...]
        if port.kind == "image":
            shape = self._size()[::-1]
        else:
            shape = (self._count(other_objects.domain_of(port, self._own, self._domain)),)
        return np.zeros((*shape, *port.layout.shape), host_dtype(port.layout))

    def _once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def _shared(self, key: Any, array: Array) -> Any:
        """The very array of the frame before, if it is the same."""
        if not self._request.frames:
            return array
        if self._last.get(key, (None,))[0] != (content := digest(array)):
            self._last[key] = content, array
        return self._last[key][1]

    def _count(self, domain: str) -> int:
        return self._own.topology.count(domain)

    def _scene_values(self, frame: int | None) -> dict[str, Any]:
        scene, wanted = current.context().scene, from_scene(self._request)
        now = scene.frame_float if frame is None else frame
        values = {"time": now * scene.render.fps_base / scene.render.fps, "frame": now}
        if "frame" in wanted and wanted["frame"].layout.name == "Int":
            values["frame"] = int(now // 1)
        if "matrix_world" in wanted:
            values["matrix_world"] = other_objects.world_matrix(self._obj)
        return {name: values[name] for name in wanted}

    def _to_own_space(self) -> Array:
        matrix = other_objects.world_matrix(self._obj)
        if np.linalg.matrix_rank(matrix[:3, :3]) < 3:
            raise ShadeloomError(f"{self._obj.name} is scaled to nothing along an axis")
        return np.linalg.inv(matrix)

    def _from_world(self) -> Array:
        """To the space that the kernel works in."""
        return np.eye(4) if works_in_world(self._ports) else self._to_own_space()

    def _argument(self, port: Port) -> Any:
        if port.kind == "image":
            return self._once(port, lambda: self._image(port))
        if port.kind == "bvh":
            found = self._triangles(port)
            return Triangles(
                self._shared((port, 0), found.positions), self._shared((port, 1), found.corners)
            )
        if not port.owner:
            if other_objects.is_of_crowd(port, self._own):
                return self._shared(
                    port, other_objects.crowd_array(self._obj, port, self._from_world())
                )
            if is_geometry(port):
                return self._shared(port, self._array(port))
            return self._once(port, lambda: self._array(port))
        other = other_objects.named(bpy.data.objects, port.owner, "object", port.label)
        if port.kind == "placement":
            matrix = self._from_world() @ other_objects.world_matrix(other)
            return matrix if port.layout.name == "Mat4" else matrix[:3, 3]
        is_placed = is_geometry(port) or port.domain in CROWDS or port.name == POINTS
        matrix = self._from_world() if is_placed and "world_" not in port.name else np.eye(4)
        return self._shared(port, other_objects.array_of(other, port, matrix))

    def _triangles(self, port: Port) -> Triangles:
        if port.name != OWN_MESH:
            return other_objects.surface(bpy.data.objects[port.name], self._from_world())
        matrix = other_objects.world_matrix(self._obj) if works_in_world(self._ports) else np.eye(4)
        return other_objects.placed(self._own, matrix)

    def _array(self, port: Port) -> Array:
        is_in_world = is_geometry(port) and "world_" in port.name
        matrix = other_objects.world_matrix(self._obj) if is_in_world else np.eye(4)
        return other_objects.own_array(self._own, port, self._domain, matrix)

    def _mesh_output(self, port: Port, frame: int | None) -> MeshOutput:
        domain = other_objects.domain_of(port, self._own, self._domain)
        find = point_destination if self._obj.type in POINT_TYPES else destination
        goal = find(port, domain, self._own, numbered("", frame))
        in_world = goal.kind == "position" and goal.name == "world_position"
        return MeshOutput(port, domain, goal, self._to_own_space() if in_world else None)

    def _start(self, output: MeshOutput) -> Any:
        """Positions start as they are, so that a kernel can move some. All else starts as zeros."""
        port, count = output.port, self._count(output.domain)
        if output.destination.kind == "position":
            return self._shared(port, self._array(port))
        if not port.field:
            return count
        return np.broadcast_to(np.zeros((), host_dtype(port.layout)), (count, *port.layout.shape))

    def _inputs(self) -> list[Any]:
        return [
            other_objects.named(bpy.data.images, port.name, "image", port.label)
            for port in self._ports
            if port.kind == "image" and not port.writes and port not in self._missing
        ]

    def _size(self) -> tuple[int, int]:
        """That asked for, or of the first input, or of the image that will be replaced."""
        names = [port.name for port in self._ports if port.kind == "image"]
        known = [*self._inputs(), *filter(None, map(bpy.data.images.get, names))]
        sizes = (tuple(image.size) for image in known if all(image.size))
        width, height = self._request.size
        size = (width or height, height or width)
        width, height = size if any(size) else next(sizes, (_DEFAULT_SIDE, _DEFAULT_SIDE))
        if max(width, height) > MAX_SIDE:
            raise ShadeloomError(f"An image has {MAX_SIDE} pixels a side at most")
        return width, height

    def _image(self, port: Port) -> Any:
        if not port.writes:
            image = other_objects.named(bpy.data.images, port.name, "image", port.label)
            return read_pixels(image, port.layout)
        # Left out, it has the size of the grid, or that which a graph gives it.
        is_grid = next(each for each in self._ports if each.writes).kind == "image"
        return None if is_grid and not any(self._request.size) else self._size()[::-1]

    def _image_output(self, port: Port) -> ImageOutput:
        """A Vec4 is stored like the image that it came from."""
        model: Any = next(iter(self._inputs()), None)
        follows = width_of(port.layout) == 4 or holds_color(port.layout)
        is_data = model is not None and model.colorspace_settings.is_data
        is_color = holds_color(port.layout) or (follows and not is_data)
        from_bytes = follows and model and not model.is_float and is_color != is_data
        return ImageOutput(
            port, is_color, 8 if port.layout.scalar == "unorm8" or from_bytes else 16
        )


def _check_distinct(on_mesh: list[MeshOutput], images: list[ImageOutput]) -> None:
    places = [
        ("mesh", each.destination.name.replace("world_position", "position")) for each in on_mesh
    ]
    places += [("image", each.port.name) for each in images]
    for place in places:
        if places.count(place) > 1:
            raise ShadeloomError(f"Two outputs are bound to '{place[1]}'")
