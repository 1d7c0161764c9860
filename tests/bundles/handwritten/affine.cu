struct Params { alignas(16) int3 grid; alignas(16) int3 origin; int values_count, out_count; int2 line; };

extern "C" __global__ void affine(Params params, const int* values, int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < min(params.values_count, params.out_count)) {
        out[i] = values[i] * params.line.x + params.line.y;
    }
}
