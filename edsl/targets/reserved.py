"""Words that a user's name must not become: keywords, built-ins, and the emitted code's own."""

_OURS = "Params params grid origin thread invocation"

WGSL_WORDS = frozenset(
    f"""{_OURS}
    alias break case const const_assert continue continuing default diagnostic discard else enable
    false fn for if let loop override requires return struct switch true var while

    NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become
    binding_array cast catch class co_await co_return co_yield coherent column_major common compile
    compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype delete
    demote demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough
    filter final finally friend from fxgroup get goto groupshared highp impl implements import inline
    instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable
    namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null
    nullptr of operator package packoffset partition pass patch pixelfragment precise precision
    premerge priv protected pub public readonly ref regardless register reinterpret_cast require
    resource restrict self set shared sizeof smooth snorm static static_assert static_cast std
    subroutine super target template this thread_local throw trait try type typedef typeid typename
    typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with
    writeonly yield

    array atomic bool f16 f32 f64 i32 i64 u32 u64 ptr sampler vec2 vec3 vec4 vec2f vec3f vec4f vec2i
    vec3i vec4i vec2u vec3u vec4u function private workgroup uniform storage read write read_write

    abs acos all any asin atan atan2 bitcast ceil clamp cos cosh cross dot exp exp2 floor fract length
    log log2 max min mix pow round saturate select sign sin sinh sqrt tan tanh trunc countOneBits
    countLeadingZeros workgroupBarrier storageBarrier atomicLoad atomicStore atomicAdd atomicMin
    atomicMax atomicAnd atomicOr atomicXor atomicExchange atomicCompareExchangeWeak
    """.split()
)

CUDA_WORDS = frozenset(
    f"""{_OURS}
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long main mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq

    NULL NAN INFINITY EOF M_E M_PI INT_MAX INT_MIN assert errno linux offsetof stderr stdin stdout
    unix va_arg va_copy va_end va_start

    blockDim blockIdx gridDim threadIdx warpSize bool2 bool3 bool4 float2 float3 float4 int2 int3
    int4 uint2 uint3 uint4 acosf asinf atanf atan2f ceilf cosf coshf expf exp2f fabsf floorf fmaxf
    fminf logf log2f max min powf rintf sinf sinhf sqrtf tanf tanhf truncf atomicAdd atomicAnd
    atomicCAS atomicExch atomicMax atomicMin atomicOr atomicXor

    Array atomic_load splat2 splat3 splat4 wrap_abs wrap_add wrap_mul wrap_neg wrap_shl wrap_sub
    zero_shared
    """.split()
)

_MATHEMATICS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc erfcinv erfcx
    erfinv exp exp10 exp2 expm1 fabs fdim fdivide floor fma fmax fmin fmod frexp gamma hypot ilogb j0
    j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
    nextafter norm norm3d norm4d normcdf normcdfinv pow rcbrt remainder remquo rhypot rint rnorm
    rnorm3d rnorm4d round rsqrt scalbln scalbn sin sincos sincospi sinh sinpi sqrt tan tanh tgamma
    trunc y0 y1 yn
"""
# An `extern "C"` entry cannot have one of these names, in whichever namespace it stands.
C_LIBRARY = frozenset(
    [
        *(name + suffix for name in _MATHEMATICS.split() for suffix in ("", "f")),
        *"""abs clock clock64 div exit free index labs llabs llmax llmin malloc memcpy memset printf
        rand random remove rename select time ullmax ullmin umax umin""".split(),
    ]
)
