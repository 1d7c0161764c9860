struct Params { grid: vec3i, origin: vec3i }
@group(0) @binding(0) var<uniform> params: Params;

fn point_of(texel: vec2u) -> vec3f {
    let uv = vec2f(texel) / f32(params.grid.x);
    return vec3f(uv, 0.37 + 0.1 * uv.x);
}
