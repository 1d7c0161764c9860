// The usual walk with a stack, over the same tree and with the same watertight triangle test.
constexpr float MISS = 1e30f;

__device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float3 operator*(float3 a, float3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
__device__ float3 xyz(float4 v) { return {v.x, v.y, v.z}; }
__device__ float side(float3 p, float3 q, float3 direction) { return dot(cross(q - p, q + p), direction); }

__device__ float entry(float4 low, float4 high, float3 origin, float3 inverse, float best) {
    const float3 a = (xyz(low) - origin) * inverse, b = (xyz(high) - origin) * inverse;
    const float enters = fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fmaxf(fminf(a.z, b.z), 0));
    const float leaves = fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z));
    return enters <= fminf(leaves * 1.000001f, best) ? enters : MISS;
}

extern "C" __global__ void by_hand(const Params params, const float4* __restrict__ tree, float* out) {
    const int2 texel = this_texel();
    const float3 p = point_of(texel, params.grid.x), origin = {0.1f, -3, 0.2f};
    const float3 direction = {p.x - 0.5001f, 1, p.y - 0.5001f};
    const float3 inverse = {1 / direction.x, 1, 1 / direction.z};
    int stack[32], depth = 0, link = __float_as_int(tree[2].w);
    float best = 10;
    while (true) {
        while (link > 0) {
            const float4 l = tree[2 * link], r = tree[2 * link + 2];
            const float left = entry(l, tree[2 * link + 1], origin, inverse, best);
            const float right = entry(r, tree[2 * link + 3], origin, inverse, best);
            if (fmaxf(left, right) < MISS) stack[depth++] = __float_as_int(right < left ? l.w : r.w);
            link = fminf(left, right) < MISS ? __float_as_int(right < left ? r.w : l.w) : 0;
        }
        for (int row = -link >> 4, end = row + 3 * (-link & 15); row < end; row += 3) {
            const float3 a = xyz(tree[row]) - origin, b = xyz(tree[row + 1]) - origin;
            const float3 c = xyz(tree[row + 2]) - origin;
            const float u = side(b, c, direction), v = side(c, a, direction), w = side(a, b, direction);
            const float slack = fabsf(u + v + w) * 1e-6f;
            if (fminf(u, fminf(v, w)) >= -slack || fmaxf(u, fmaxf(v, w)) <= slack) {
                const float3 across = cross(b - a, c - a);
                const float along = dot(a, across) / dot(direction, across);
                if (along > 0 && along < best) best = along;
            }
        }
        if (depth == 0) break;
        link = stack[--depth];
    }
    out[texel.y * params.grid.x + texel.x] = best;
}
