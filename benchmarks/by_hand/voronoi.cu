__device__ void stir(unsigned& x, unsigned& y, unsigned& z) { x += y * z; y += z * x; z += x * y; }
__device__ unsigned seeded(int n) { return n * 1664525u + 1013904223u; }
__device__ float unit(unsigned n) { return float(int(n & 0x7fffffff)) / 2147483648.0f; }

extern "C" __global__ void by_hand(const Params params, float* out) {
    const int2 texel = this_texel();
    const float3 q = point_of(texel, params.grid.x), p = {q.x * 40, q.y * 40, q.z * 40};
    const float3 low = {floorf(p.x), floorf(p.y), floorf(p.z)};
    float best = 9;
    for (int k = -1; k <= 1; k++) {
        for (int j = -1; j <= 1; j++) {
            for (int i = -1; i <= 1; i++) {
                unsigned a = seeded(int(low.x) + i), b = seeded(int(low.y) + j), c = seeded(int(low.z) + k);
                stir(a, b, c);
                a ^= int(a) >> 16; b ^= int(b) >> 16; c ^= int(c) >> 16;
                stir(a, b, c);
                const float x = i + unit(a) - (p.x - low.x), y = j + unit(b) - (p.y - low.y);
                const float z = k + unit(c) - (p.z - low.z);
                best = fminf(best, x * x + y * y + z * z);
            }
        }
    }
    out[texel.y * params.grid.x + texel.x] = sqrtf(best);
}
