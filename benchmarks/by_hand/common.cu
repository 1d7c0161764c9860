struct Params { alignas(16) int3 grid; alignas(16) int3 origin; alignas(16) int unused[UNUSED_WORDS]; };

__device__ int2 this_texel() {
    return {int(blockIdx.x * blockDim.x + threadIdx.x), int(blockIdx.y * blockDim.y + threadIdx.y)};
}

__device__ float3 point_of(int2 texel, int size) {
    const float u = float(texel.x) / size, v = float(texel.y) / size;
    return {u, v, 0.37f + 0.1f * u};
}
