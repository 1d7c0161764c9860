@group(0) @binding(1) var<storage, read_write> out: array<f32>;

fn stir(key: vec3i) -> vec3i {
    var v = key;
    v.x += v.y * v.z; v.y += v.z * v.x; v.z += v.x * v.y;
    return v;
}

fn jitter(cell: vec3i) -> vec3f {
    let v = stir(cell * 1664525 + 1013904223);
    return vec3f(stir(v ^ (v >> vec3u(16u))) & vec3i(0x7fffffff)) / 2147483648.0;
}

@compute @workgroup_size(8, 8)
fn by_hand(@builtin(global_invocation_id) id: vec3u) {
    let p = point_of(id.xy) * 40.0;
    let cell = vec3i(floor(p));
    var best = 9.0;
    for (var z = -1; z <= 1; z++) {
        for (var y = -1; y <= 1; y++) {
            for (var x = -1; x <= 1; x++) {
                let gap = vec3f(vec3i(x, y, z)) + jitter(cell + vec3i(x, y, z)) - fract(p);
                best = min(best, dot(gap, gap));
            }
        }
    }
    out[id.y * u32(params.grid.x) + id.x] = sqrt(best);
}
