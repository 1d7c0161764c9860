@group(0) @binding(1) var<storage, read> values: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> out: array<f32>;
var<workgroup> tile: array<f32, 256>;

@compute @workgroup_size(256)
fn by_hand(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u) {
    var total = vec4f();
    for (var row = 0u; row < 16u; row++) { total += values[(group.x * 16u + row) * 256u + lane]; }
    tile[lane] = total.x + total.y + total.z + total.w;
    for (var stride = 128u; stride > 0u; stride /= 2u) {
        workgroupBarrier();
        if (lane < stride) { tile[lane] += tile[lane + stride]; }
    }
    if (lane == 0u) { out[group.x] = tile[0]; }
}
