"""A bake in the background, as the sidebar runs one."""

import bpy

from shadeloom.addon import actions, tasks


def bake_under_way(objects):
    """Its task, once the scene has been read."""
    task = tasks.Task(
        actions.bake_steps(objects, actions.make_request(bpy.context.scene.shadeloom))
    )
    while not task._thread or task._thread._work is tasks.pause:
        assert not task.advance()
    return task
