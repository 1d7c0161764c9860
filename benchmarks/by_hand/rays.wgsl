// The usual walk with a stack, over the same tree and with the same watertight triangle test.
@group(0) @binding(1) var<storage, read> tree: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
const MISS = 1e30;

fn corner(row: i32, origin: vec3f) -> vec3f { return bitcast<vec3f>(tree[row].xyz) - origin; }

fn entry(node: i32, origin: vec3f, inverse: vec3f, best: f32) -> f32 {
    let low = corner(2 * node, origin) * inverse;
    let high = corner(2 * node + 1, origin) * inverse;
    let near = min(low, high);
    let far = max(low, high);
    let enters = max(max(near.x, near.y), max(near.z, 0.0));
    return select(MISS, enters, enters <= min(min(min(far.x, far.y), far.z) * 1.000001, best));
}

fn side(p: vec3f, q: vec3f, direction: vec3f) -> f32 { return dot(cross(q - p, q + p), direction); }

@compute @workgroup_size(8, 8)
fn by_hand(@builtin(global_invocation_id) id: vec3u) {
    let origin = vec3f(0.1, -3.0, 0.2);
    let uv = point_of(id.xy).xy - 0.5001;
    let direction = vec3f(uv.x, 1.0, uv.y);
    let inverse = 1.0 / direction;
    var stack: array<i32, 32>;
    var depth = 0;
    var link = i32(tree[2].w);
    var best = 10.0;
    loop {
        while (link > 0) {
            let left = entry(link, origin, inverse, best);
            let right = entry(link + 1, origin, inverse, best);
            let near = link + i32(right < left);
            if (max(left, right) < MISS) { stack[depth] = i32(tree[2 * (near ^ 1)].w); depth++; }
            link = select(0, i32(tree[2 * near].w), min(left, right) < MISS);
        }
        let first = -link >> 4u;
        for (var row = first; row < first + 3 * (-link & 15); row += 3) {
            let a = corner(row, origin);
            let b = corner(row + 1, origin);
            let c = corner(row + 2, origin);
            let s = vec3f(side(b, c, direction), side(c, a, direction), side(a, b, direction));
            let slack = abs(s.x + s.y + s.z) * 1e-6;
            let across = cross(b - a, c - a);
            let along = dot(a, across) / dot(direction, across);
            let within = all(s >= vec3f(-slack)) || all(s <= vec3f(slack));
            if (within && along > 0.0 && along < best) { best = along; }
        }
        if (depth == 0) { break; }
        depth--;
        link = stack[depth];
    }
    out[id.y * u32(params.grid.x) + id.x] = best;
}
