@group(0) @binding(1) var<storage, read_write> out: array<f32>;

fn stir(a: u32, b: u32, turn: u32) -> u32 { return (a ^ b) - ((b << turn) | (b >> (32u - turn))); }

fn corner(cell: vec3i, offset: vec3f, step: vec3i) -> f32 {
    var k = vec3u(cell + step) + 0xdeadbf08u;
    k.z = stir(k.z, k.y, 14u); k.x = stir(k.x, k.z, 11u); k.y = stir(k.y, k.x, 25u);
    k.z = stir(k.z, k.y, 16u); k.x = stir(k.x, k.z, 4u); k.y = stir(k.y, k.x, 14u);
    let h = stir(k.z, k.y, 24u) & 15u;
    let p = offset - vec3f(step);
    let u = select(p.y, p.x, h < 8u);
    let v = select(select(p.z, p.x, h == 12u || h == 14u), p.y, h < 4u);
    return select(u, -u, (h & 1u) != 0u) + select(v, -v, (h & 2u) != 0u);
}

fn perlin(p: vec3f) -> f32 {
    let cell = vec3i(floor(p));
    let f = p - floor(p);
    let w = f * f * f * (f * (f * 6.0 - 15.0) + 10.0);
    let a = mix(corner(cell, f, vec3i(0, 0, 0)), corner(cell, f, vec3i(1, 0, 0)), w.x);
    let b = mix(corner(cell, f, vec3i(0, 1, 0)), corner(cell, f, vec3i(1, 1, 0)), w.x);
    let c = mix(corner(cell, f, vec3i(0, 0, 1)), corner(cell, f, vec3i(1, 0, 1)), w.x);
    let d = mix(corner(cell, f, vec3i(0, 1, 1)), corner(cell, f, vec3i(1, 1, 1)), w.x);
    return 0.982 * mix(mix(a, b, w.y), mix(c, d, w.y), w.z);
}

@compute @workgroup_size(8, 8)
fn by_hand(@builtin(global_invocation_id) id: vec3u) {
    var p = point_of(id.xy) * 5.0;
    var total = 0.0;
    var amplitude = 1.0;
    for (var octave = 0; octave < 7; octave++) {
        total += amplitude * perlin(p);
        amplitude *= 0.5;
        p *= 2.0;
    }
    out[id.y * u32(params.grid.x) + id.x] = 0.5 + 0.5 * total / 1.984375;
}
