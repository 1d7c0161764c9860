extern "C" __global__ void by_hand(const Params params, const float4* __restrict__ values, float* out) {
    __shared__ float tile[256];
    const int lane = threadIdx.x;
    float4 total = {};
    for (int row = 0; row < 16; row++) {
        const float4 v = values[(blockIdx.x * 16 + row) * 256 + lane];
        total = {total.x + v.x, total.y + v.y, total.z + v.z, total.w + v.w};
    }
    tile[lane] = total.x + total.y + total.z + total.w;
    for (int stride = 128; stride > 0; stride /= 2) {
        __syncthreads();
        if (lane < stride) tile[lane] += tile[lane + stride];
    }
    if (lane == 0) out[blockIdx.x] = tile[0];
}
