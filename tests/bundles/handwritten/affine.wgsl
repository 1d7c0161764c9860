struct Params { grid: vec3i, origin: vec3i, values_count: i32, out_count: i32, line: vec2<i32> }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> values: array<i32>;
@group(0) @binding(2) var<storage, read_write> results: array<i32>;

@compute @workgroup_size(64)
fn affine(@builtin(global_invocation_id) id: vec3u) {
    let i = i32(id.x);
    if (i < min(params.values_count, params.out_count)) {
        results[i] = values[i] * params.line.x + params.line.y;
    }
}
