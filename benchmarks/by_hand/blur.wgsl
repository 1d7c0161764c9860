@group(0) @binding(1) var<storage, read> image: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4f>;

@compute @workgroup_size(8, 8)
fn by_hand(@builtin(global_invocation_id) id: vec3u) {
    let row = i32(id.y) * params.grid.x;
    var total = vec4f();
    for (var tap = -16; tap <= 16; tap++) {
        let x = clamp(i32(id.x) + tap, 0, params.grid.x - 1);
        total += image[row + x] * exp(f32(tap * tap) * -0.015625);
    }
    out[row + i32(id.x)] = total * 0.0708;
}
