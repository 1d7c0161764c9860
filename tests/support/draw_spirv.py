"""A script that draws the pickled jobs of support/drawing.py with wgpu, as Direct3D would."""

import pickle
import sys

import numpy as np
import wgpu

NAME, MEMBER_NAME, ENTRY_POINT, VARIABLE, DECORATE, MEMBER_DECORATE = 5, 6, 15, 59, 71, 72
BINDING, OFFSET, UNIFORM = 33, 35, 2
WRAPS = {"repeat": "repeat", "clamp": "clamp-to-edge", "mirror": "mirror-repeat"}
BLOCK = "the uniform block"


def text(words):
    return words.tobytes().partition(b"\0")[0].decode()


def instructions(words):
    at = 5
    while at < len(words):
        count, operation = divmod(int(words[at]), 1 << 16)
        yield operation, words[at + 1 : at + count]
        at += count


def reflect(code, bindings, members):
    """The module, with bindings numbered by name so that two stages agree, and its entry."""
    words = np.frombuffer(code, np.uint32).copy()
    found = list(instructions(words))

    def each(wanted):
        return [rest for operation, rest in found if operation == wanted]

    names = {rest[0]: text(rest[1:]) for rest in each(NAME)}
    names |= {rest[1]: BLOCK for rest in each(VARIABLE) if rest[2] == UNIFORM}
    for rest in each(DECORATE):
        if rest[1] == BINDING:
            rest[2] = bindings.setdefault(names[rest[0]], len(bindings))
    fields = {(rest[0], rest[1]): text(rest[2:]) for rest in each(MEMBER_NAME)}
    for rest in each(MEMBER_DECORATE):
        if rest[2] == OFFSET:
            members[fields[rest[0], rest[1]]] = int(rest[3]) // 4
    return words.tobytes(), text(each(ENTRY_POINT)[0][2:])


def uniform_block(device, uniforms, members):
    block = np.zeros(4096, np.uint32)
    for name, numbers in uniforms.items():
        columns = numbers.reshape(3, 3) if len(numbers) == 9 else [numbers]
        for index, column in enumerate(columns if name in members else ()):
            block[members[name] + 4 * index :][: len(column)] = column.view(np.uint32)
    return {"buffer": device.create_buffer_with_data(data=block, usage="UNIFORM")}


def texture(device, levels):
    made = device.create_texture(
        size=(*levels[0].shape[1::-1], 1),
        format="rgba32float",
        mip_level_count=len(levels),
        usage="TEXTURE_BINDING|COPY_DST",
    )
    for number, level in enumerate(levels):
        height, width = level.shape[:2]
        place, rows = {"texture": made, "mip_level": number}, np.ascontiguousarray(level[::-1])
        device.queue.write_texture(place, rows, {"bytes_per_row": 16 * width}, (width, height, 1))
    return made.create_view()


def resources(device, job, members):
    """By name, each with its entry in a layout."""
    found = {BLOCK: (uniform_block(device, job["uniforms"], members), {"buffer": {}})}
    for each in job["samplers"]:
        image, state = each["names"]
        settings = {f"{use}_filter": each["filter"] for use in ("mag", "min", "mipmap")}
        settings |= {f"address_mode_{axis}": WRAPS[each["wrap"]] for axis in "uv"}
        found[image] = texture(device, each["levels"]), {"texture": {}}
        found[state] = device.create_sampler(**settings), {"sampler": {}}
    return found


def draw(device, job):
    bindings, members, stages = {}, {}, {}
    for stage in ("vertex", "fragment"):
        code, entry = reflect(job[stage], bindings, members)
        stages[stage] = {"module": device.create_shader_module(code=code), "entry_point": entry}
    bound = resources(device, job, members)
    entries = [
        {"binding": number, "visibility": "VERTEX|FRAGMENT", **bound[name][1]}
        for name, number in bindings.items()
    ]
    layout = device.create_bind_group_layout(entries=entries)
    entries = [{"binding": number, "resource": bound[name][0]} for name, number in bindings.items()]
    group = device.create_bind_group(layout=layout, entries=entries)
    stages["fragment"]["targets"] = [{"format": "rgba32float"}]
    stages["vertex"]["buffers"] = [
        {
            "array_stride": 4 * each[0].size,
            "attributes": [
                {
                    "format": f"float32x{each[0].size}".removesuffix("x1"),
                    "offset": 0,
                    "shader_location": location,
                }
            ],
        }
        for location, each in enumerate(job["attributes"])
    ]
    pipeline = device.create_render_pipeline(
        layout=device.create_pipeline_layout(bind_group_layouts=[layout]),
        depth_stencil={
            "format": "depth32float",
            "depth_write_enabled": True,
            "depth_compare": "less",
        },
        **stages,
    )
    size = (*job["size"], 1)
    color, depth = (
        device.create_texture(size=size, format=kind, usage="RENDER_ATTACHMENT|COPY_SRC")
        for kind in ("rgba32float", "depth32float")
    )
    encoder = device.create_command_encoder()
    cleared = {"load_op": "clear", "store_op": "store", "clear_value": (0, 0, 0, 0)}
    far = {"depth_load_op": "clear", "depth_store_op": "store", "depth_clear_value": 1}
    render = encoder.begin_render_pass(
        color_attachments=[{"view": color.create_view(), **cleared}],
        depth_stencil_attachment={"view": depth.create_view(), **far},
    )
    render.set_pipeline(pipeline)
    render.set_bind_group(0, group)
    for slot, each in enumerate(job["attributes"]):
        render.set_vertex_buffer(slot, device.create_buffer_with_data(data=each, usage="VERTEX"))
    render.draw(len(job["attributes"][0]), job["instances"])
    render.end()
    device.queue.submit([encoder.finish()])
    data = device.queue.read_texture({"texture": color}, {"bytes_per_row": 16 * size[0]}, size)
    return np.frombuffer(data, np.float32).reshape(size[1], size[0], 4)[::-1].copy()


if __name__ == "__main__":
    adapter = wgpu.gpu.request_adapter_sync()
    gpu = adapter.request_device_sync(required_features=["float32-filterable"])
    pickle.dump([draw(gpu, job) for job in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
