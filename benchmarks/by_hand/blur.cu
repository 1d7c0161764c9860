extern "C" __global__ void by_hand(const Params params, const float4* __restrict__ image, float4* out) {
    const int2 texel = this_texel();
    const int row = texel.y * params.grid.x;
    float4 total = {};
    for (int tap = -16; tap <= 16; tap++) {
        const float4 v = image[row + min(max(texel.x + tap, 0), params.grid.x - 1)];
        const float w = expf(tap * tap * -0.015625f);
        total = {total.x + v.x * w, total.y + v.y * w, total.z + v.z * w, total.w + v.w * w};
    }
    const float k = 0.0708f;
    out[row + texel.x] = {total.x * k, total.y * k, total.z * k, total.w * k};
}
