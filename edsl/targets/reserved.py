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
