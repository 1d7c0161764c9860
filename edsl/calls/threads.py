"""Where a thread is in its kernel's grid, and waiting for the rest of its workgroup."""

from __future__ import annotations

from ..errors import MisplacedStatement
from ..targets.forms import ATOM
from ..tracer.body import Body, active
from ..tracer.definitions import define
from ..tracer.safe import choose
from ..types.basic_types import Int, IVec3, UVec3


def _implicit(text: str, source: str) -> IVec3:
    body = active()
    body.target.check_kernel_feature("a thread's place in a grid")
    return body.trace.implicit_value(IVec3, text, source)


def thread_position() -> IVec3:
    """This thread's x, y and z in the grid."""
    return _implicit("thread", "thread")


def grid_size() -> IVec3:
    """The number of threads along x, y and z."""
    return _implicit(active().target.uniform("grid"), "params")


def thread_index() -> Int:
    """This thread's number in the grid, with x counting fastest."""
    body = active()
    if thread_index not in body.trace.once:
        with body.trace.function("thread_index") as inner:
            at, size = thread_position(), grid_size()
            # A kernel with barriers has threads outside the grid, which must not wrap into it.
            inside = inner.settle((at.x < size.x) & (at.y < size.y), "inside")
            index = inner.settle(at.x + size.x * (at.y + size.y * at.z), "index")
            inner.leave(choose(inside, index, size.x * size.y * size.z))
        body.trace.once[thread_index] = define(inner, "thread_index", [])
    return body.value(Int, (body.trace.once[thread_index].call(body, []), ATOM))


def workgroup_position() -> IVec3:
    """The x, y and z of this thread's workgroup among all workgroups."""
    return IVec3(UVec3(thread_position()) // active().trace.workgroup)


def local_position() -> IVec3:
    """This thread's x, y and z in its workgroup."""
    return IVec3(UVec3(thread_position()) % active().trace.workgroup)


def note_barrier(body: Body) -> None:
    """Check that every thread gets to a barrier here, and treat shared memory as changed by it."""
    scopes = list(body.scope.enclosing())
    if body.has_early_return or any(scope.kind == "branch" or scope.has_jump for scope in scopes):
        raise MisplacedStatement(
            "every thread must reach a barrier: move it out of if_, "
            "and before any return_, break_ or continue_"
        )
    body.has_barrier = True
    for scope in scopes:
        scope.has_barrier = True
    for variable in body.trace.shared:
        variable.stored_at = len(body.lines) if body.is_entry else variable.stored_at


def barrier() -> None:
    """Wait until the whole workgroup is here, and see all that it has stored.

    A loop around it must run equally often in every thread of the workgroup.
    """
    body = active()
    note_barrier(body)
    body.statement(body.target.barrier())
