"""The first step of a run: from the scene to plain data. It changes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import bpy
import numpy as np

from ...cache import digest
from ...edsl.calls.computed import OWN_MESH, is_from_scene
from ...edsl.errors import ShadeloomError
from ...files.writing import system_errors
from ...loading.feeds import POINTS
from ...runtime.layouts import host_dtype
from .. import current
from ..journal import Journal, object_mode
from ..scene import timeline
from . import other_objects
from .destinations import check_name, destination
from .domains import Array
from .elements import holds_color, width_of
from .job import ImageOutput, Job, KernelRun, MeshOutput, Subject, Task, Triangles, numbered
from .other_objects import is_geometry
from .pixels import read_pixels
from .point_values import POINT_TYPES, own_values
from .ports import CROWDS, Port, holds_field, ports_of
from .subjects import choose_subjects, other_names, run_domain, uses_own_mesh, works_in_world
from .write_points import point_destination

MAX_SIDE = 16384
_DEFAULT_SIDE = 1024


@system_errors()
def read(objects: Sequence[Any], request: KernelRun) -> Job:
    """All that running the kernel on these objects needs."""
    for slot in filter(holds_field, request.kernel.slots):
        raise ShadeloomError(
            f"{slot.name} of {request.kernel.name} is a field, which a scene cannot hold: use the "
            "kernel for a mask (Add Mask > Kernel), or keep the field inside a graph"
        )
    ports = ports_of(request.kernel, request.bindings)
    if not any(port.writes for port in ports):
        raise ShadeloomError(f"{request.kernel.name} has no Output and no OutputImage")
    job = Job(request)
    others = [
        other_objects.named(bpy.data.objects, name, "object", label)
        for name, label in other_names(ports).items()
    ]
    edited = [obj for obj in objects if obj.mode == "EDIT"]
    takes_matrix = "matrix_world" in _from_scene(request)
    in_world = any(p.kind == "array" and "world_" in p.name and is_geometry(p) for p in ports)
    is_placed = bool(others) or takes_matrix or in_world or any(p.domain in CROWDS for p in ports)
    with object_mode(), Journal() as journal:
        subjects: list[Any] = [None]
        if uses_own_mesh(ports) or takes_matrix:
            subjects = choose_subjects(
                edited or objects, ports, request.domain, job.notes, is_placed=is_placed
            )
        for obj in others:
            other_objects.keep_evaluated(obj, journal)
        readers = [_Reader(request, ports, obj, editing=obj in edited) for obj in subjects]
        for frame in _frames(request.frames, journal, moves=is_placed):
            job.tasks += [reader.task(frame) for reader in readers]
    return job


def _from_scene(request: KernelRun) -> dict[str, Any]:
    return {
        parameter.name: parameter
        for parameter in request.kernel.parameters
        if is_from_scene(parameter)
        and parameter.name not in request.values
        and parameter.name not in request.bindings
    }


def _frames(frames: Sequence[int], journal: Journal, *, moves: bool) -> Iterator[int | None]:
    """The scene goes to each frame only if that matters, since it can take long."""
    if not frames:
        yield None
    elif moves:
        timeline.come_back(journal)
    for frame in frames:
        if moves:
            timeline.go_to(frame)
        yield frame


class _Reader:
    """Makes the tasks of one object. What cannot change from frame to frame is read once."""

    def __init__(self, request: KernelRun, ports: list[Port], obj: Any, *, editing: bool) -> None:
        self._request, self._ports, self._obj = request, ports, obj
        self._domain = run_domain(obj, ports, request.domain)
        self._kept: dict[Any, Any] = {}
        self._subject = None
        if obj is not None:
            self._own = own = own_values(obj, editing=editing)
            self._subject = Subject(obj.session_uid, obj.name, own.topology, own.fingerprint())

    def task(self, frame: int | None) -> Task:
        """The call for the scene as it now stands."""
        outputs = [port for port in self._ports if port.writes]
        on_mesh = [self._mesh_output(port, frame) for port in outputs if port.kind == "array"]
        images = [self._image_output(port) for port in outputs if port.kind == "image"]
        _check_distinct(on_mesh, images)
        for image in images:
            check_name(image.port, numbered(image.port.name, frame))
        arguments = {**self._scene_values(frame), **self._request.values}
        starts = {output.port: self._start(output) for output in on_mesh}
        for port in self._ports:
            value = starts[port] if port in starts else self._argument(port)
            if port.field:
                arguments.setdefault(port.argument, {})[port.field] = value
            else:
                arguments[port.argument] = value
        grid = self._size() if outputs[0].kind == "image" else (self._count(self._domain),)
        return Task(self._subject, frame, grid, arguments, on_mesh, images)

    def _once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def _shared(self, array: Array) -> Any:
        """One copy for all the frames in which it is the same."""
        return self._once(digest(array), lambda: array) if self._request.frames else array

    def _count(self, domain: str) -> int:
        return self._own.topology.count(domain)

    def _scene_values(self, frame: int | None) -> dict[str, Any]:
        scene, wanted = current.context().scene, _from_scene(self._request)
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
            return Triangles(self._shared(found.positions), self._shared(found.corners))
        if not port.owner:
            if other_objects.is_of_crowd(port, self._own):
                return self._shared(other_objects.crowd_array(self._obj, port, self._from_world()))
            if is_geometry(port):
                return self._shared(self._array(port))
            return self._once(port, lambda: self._array(port))
        other = bpy.data.objects[port.owner]
        if port.kind == "placement":
            matrix = self._from_world() @ other_objects.world_matrix(other)
            return matrix if port.layout.name == "Mat4" else matrix[:3, 3]
        is_placed = is_geometry(port) or port.domain in CROWDS or port.name == POINTS
        matrix = self._from_world() if is_placed and "world_" not in port.name else np.eye(4)
        return self._shared(other_objects.array_of(other, port, matrix))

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
            return self._shared(self._array(port))
        if not port.field:
            return count
        return np.broadcast_to(np.zeros((), host_dtype(port.layout)), (count, *port.layout.shape))

    def _inputs(self) -> list[Any]:
        return [
            other_objects.named(bpy.data.images, port.name, "image", port.label)
            for port in self._ports
            if port.kind == "image" and not port.writes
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
