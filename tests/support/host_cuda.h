// What CUDA gives every source file, for a host compiler. It includes nothing, as NVRTC does not.
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __shared__
#define __launch_bounds__(threads)

#define VECTORS(name, T) \
    struct alignas(8) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(16) name##4 { T x, y, z, w; };
VECTORS(float, float) VECTORS(int, int) VECTORS(uint, unsigned)

extern "C" {
extern uint3 threadIdx, blockIdx, blockDim;
void __syncthreads();
}

#define UNARY(name) inline float name(float x) { return __builtin_##name(x); }
#define BINARY(name) inline float name(float x, float y) { return __builtin_##name(x, y); }
UNARY(acosf) UNARY(asinf) UNARY(atanf) UNARY(ceilf) UNARY(cosf) UNARY(coshf) UNARY(expf)
UNARY(exp2f) UNARY(fabsf) UNARY(floorf) UNARY(logf) UNARY(log2f) UNARY(rintf) UNARY(sinf)
UNARY(sinhf) UNARY(sqrtf) UNARY(tanf) UNARY(tanhf) UNARY(truncf)
BINARY(atan2f) BINARY(fmaxf) BINARY(fminf) BINARY(powf)

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline int __float2int_rz(float x) {
    return x >= 0x1p31f ? 0x7FFFFFFF : x <= -0x1p31f ? int(0x80000000) : x == x ? int(x) : 0;
}
inline unsigned __float2uint_rz(float x) { return x >= 0x1p32f ? ~0u : x > 0 ? unsigned(x) : 0; }

// Threads are fibres that switch only at barriers, so a plain change is atomic.
inline float atomicAdd(float* element, float value) { return *element += value; }
#define ATOMIC(name, T, changed) \
    inline T name(T* element, T value) { T old = *element; *element = changed; return old; }
#define INTEGER(T) \
    inline T min(T a, T b) { return a < b ? a : b; } \
    inline T max(T a, T b) { return a < b ? b : a; } \
    ATOMIC(atomicAdd, T, unsigned(old) + unsigned(value)) ATOMIC(atomicExch, T, value) \
    ATOMIC(atomicMin, T, min(old, value)) ATOMIC(atomicMax, T, max(old, value)) \
    ATOMIC(atomicAnd, T, old & value) ATOMIC(atomicOr, T, old | value) \
    ATOMIC(atomicXor, T, old ^ value) \
    inline T atomicCAS(T* element, T expected, T value) { \
        return *element == expected ? atomicExch(element, value) : *element; \
    }
INTEGER(int) INTEGER(unsigned)
