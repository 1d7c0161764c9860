__device__ unsigned stir(unsigned a, unsigned b, int turn) {
    return (a ^ b) - ((b << turn) | (b >> (32 - turn)));
}

__device__ float corner(int3 cell, float3 f, int i, int j, int k) {
    unsigned a = 0xdeadbf08u + cell.x + i, b = 0xdeadbf08u + cell.y + j, c = 0xdeadbf08u + cell.z + k;
    c = stir(c, b, 14); a = stir(a, c, 11); b = stir(b, a, 25);
    c = stir(c, b, 16); a = stir(a, c, 4); b = stir(b, a, 14);
    const unsigned h = stir(c, b, 24) & 15;
    const float x = f.x - i, y = f.y - j, z = f.z - k;
    const float u = h < 8 ? x : y, v = h < 4 ? y : h == 12 || h == 14 ? x : z;
    return (h & 1 ? -u : u) + (h & 2 ? -v : v);
}

__device__ float fade(float t) { return t * t * t * (t * (t * 6 - 15) + 10); }
__device__ float blend(float a, float b, float t) { return a + (b - a) * t; }

__device__ float perlin(float x, float y, float z) {
    const int3 cell = {__float2int_rd(x), __float2int_rd(y), __float2int_rd(z)};
    const float3 f = {x - floorf(x), y - floorf(y), z - floorf(z)};
    const float u = fade(f.x), v = fade(f.y), w = fade(f.z);
    const float a = blend(corner(cell, f, 0, 0, 0), corner(cell, f, 1, 0, 0), u);
    const float b = blend(corner(cell, f, 0, 1, 0), corner(cell, f, 1, 1, 0), u);
    const float c = blend(corner(cell, f, 0, 0, 1), corner(cell, f, 1, 0, 1), u);
    const float d = blend(corner(cell, f, 0, 1, 1), corner(cell, f, 1, 1, 1), u);
    return 0.982f * blend(blend(a, b, v), blend(c, d, v), w);
}

extern "C" __global__ void by_hand(const Params params, float* out) {
    const int2 texel = this_texel();
    const float3 p = point_of(texel, params.grid.x);
    float total = 0, amplitude = 1, scale = 5;
    for (int octave = 0; octave < 7; octave++, amplitude *= 0.5f, scale *= 2) {
        total += amplitude * perlin(p.x * scale, p.y * scale, p.z * scale);
    }
    out[texel.y * params.grid.x + texel.x] = 0.5f + 0.5f * total / 1.984375f;
}
