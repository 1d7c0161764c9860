"""Words that a user's name must not become: keywords, built-ins, and the emitted code's own."""

_OURS = "Params params grid origin thread invocation invocation_lane invocation_cell"

WGSL_WORDS = frozenset(
    f"""{_OURS}
    alias break case const const_assert continue continuing default diagnostic discard else enable
    false fn for if let loop override requires return struct switch true var while

    NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become
    binding_array cast catch class co_await co_return co_yield coherent column_major common compile
    compile_fragment concept const_cast consteval constexpr constinit crate debugger decltype delete
    demote demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough
    filter final finally friend from fxgroup get goto groupshared highp impl implements import
    inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut
    mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent
    noperspective null nullptr of operator package packoffset partition pass patch pixelfragment
    precise precision premerge priv protected pub public readonly ref regardless register
    reinterpret_cast require resource restrict self set shared sizeof smooth snorm static
    static_assert static_cast std subroutine super target template this thread_local throw trait try
    type typedef typeid typename typeof union unless unorm unsafe unsized use using varying virtual
    volatile wgsl where with writeonly yield

    array atomic bool f16 f32 f64 i32 i64 u32 u64 ptr sampler vec2 vec3 vec4 vec2f vec3f vec4f vec2i
    vec3i vec4i vec2u vec3u vec4u function private workgroup uniform storage read write read_write

    abs acos all any asin atan atan2 bitcast ceil clamp cos cosh cross dot exp exp2 floor fract
    length log log2 max min mix pow round saturate select sign sin sinh sqrt tan tanh trunc
    countOneBits countLeadingZeros workgroupBarrier storageBarrier atomicLoad atomicStore atomicAdd
    atomicMin atomicMax atomicAnd atomicOr atomicXor atomicExchange atomicCompareExchangeWeak
    arrayLength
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

    pick
    Array atomic_load splat2 splat3 splat4 wrap_abs wrap_add wrap_mul wrap_neg wrap_shl wrap_sub
    zero_shared
    """.split()
)

_MATHEMATICS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc erfcinv erfcx
    erfinv exp exp10 exp2 expm1 fabs fdim fdivide floor fma fmax fmin fmod frexp gamma hypot ilogb
    j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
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

OSL_WORDS = frozenset(
    f"""{_OURS}
    and break closure color continue do else emit float for if illuminance illuminate int matrix
    normal not or output point public return string struct vector void while

    bool case catch char class const default delete double enum extern false friend goto inline long
    new operator private protected short signed sizeof static switch template this throw true try
    typedef uniform union unsigned varying virtual volatile defined

    Ci I N Ng P Ps dPdtime dPdu dPdv dtime time u v

    BUILTIN BUILTIN_DERIV M_2PI M_2_PI M_2_SQRTPI M_4PI M_E M_LN10 M_LN2 M_LOG10E M_LOG2E M_PI
    M_PI_2 M_PI_4 M_SQRT1_2 M_SQRT2 PERCOMP1 PERCOMP2 PERCOMP2F FLT_MAX BUMP_FILTER_WIDTH

    Dx Dy abs acos asin atan atan2 backfacing ceil cos cosh cross dot exp exp2 floor getattribute
    isfinite isnan length log log2 logb max min mix normalize pow round sign sin sinh sqrt tan tanh
    transform trunc

    BVec2 BVec3 BVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4 Vec4 has_attribute read_alpha read_vector
    count_round hashnoise ray_length
    """.split()
)

# A local may hide one of these, but a function of the same name would be taken for an overload.
OSL_LIBRARY = frozenset(
    """
    Dz aastep absorption ambient_occlusion anisotropic_vdf area arraylength artistic_ior
    ashikhmin_velvet background blackbody bssrdf bump burley_diffuse_bsdf calculatenormal cbrt
    cellnoise chiang_hair_bsdf clamp concat conductor_bsdf debug degrees determinant dict_find
    dict_next dict_value dielectric_bsdf diffuse diffuse_ramp diffuse_toon displace distance draine
    emission endswith environment erf erfc error exit expm1 fabs faceforward filterwidth fmod format
    fournier_forand fprintf fresnel generalized_schlick_bsdf getchar getmatrix getmessage
    gettextureinfo glossy_toon hair_chiang hair_huang hash hashnoise henyey_greenstein holdout hypot
    inversesqrt iscameraray isconnected isconstant isdiffuseray isglossyray isinf isshadowray layer
    linearstep log10 luminance medium_vdf microfacet mod noise oren_nayar oren_nayar_diffuse_bsdf
    phong phong_ramp pnoise pointcloud_get pointcloud_search pointcloud_write printf psnoise radians
    random rayleigh raytype reflect reflection refract refraction regex_match regex_search rotate
    select setmessage sheen sheen_bsdf sincos smooth_linearstep smoothstep snoise spline
    splineinverse split startswith step stof stoi strlen substr subsurface subsurface_bssrdf
    surfacearea texture texture3d thin_glass trace transformc transformu translucent
    translucent_bsdf transparent transparent_bsdf transpose uniform_edf ward warning
    wavelength_color
    """.split()
)

_SIZES = ("2", "3", "4")
_SHAPES = (*_SIZES, *(f"{rows}x{columns}" for rows in "1234" for columns in "1234"))
_TEXTURES = """
    1D 2D 3D Cube 1DArray 2DArray CubeArray 2DRect Buffer 2DMS 2DMSArray 1DShadow 2DShadow
    CubeShadow 1DArrayShadow 2DArrayShadow CubeArrayShadow 2DRectShadow 3DRect ExternalOES
""".split()

# Of every version, since an engine may compile the source as a later one than ES 3.00.
GLSL_WORDS = frozenset(
    [
        *(f"{kind}vec{size}" for kind in ("", *"biudhf") for size in _SIZES),
        *(f"{kind}mat{shape}" for kind in ("", "d") for shape in _SHAPES),
        *(
            f"{kind}{use}{shape}"
            for kind in ("", "i", "u")
            for use in ("sampler", "image", "texture")
            for shape in _TEXTURES
        ),
        *"""context
        active asm atomic_uint attribute bool break buffer case cast centroid class coherent common
        const continue default defined discard do double else enum extern external false filter
        fixed flat float for goto half highp if in inline inout input int interface invariant layout
        long lowp main mediump namespace noinline noperspective out output packed partition patch
        precise precision public readonly resource restrict return row_major sample sampler
        samplerShadow shared short sizeof smooth static struct subpassInput subroutine superp switch
        template this true typedef uint uniform union unsigned using varying void volatile while
        writeonly

        abs all any atan ceil clamp cos cosh cross dFdx dFdy dot equal exp exp2 floatBitsToUint
        floor fract greaterThan greaterThanEqual length lessThan lessThanEqual log log2 max min mix
        not notEqual pow roundEven saturate sign sin sinh sqrt tan tanh texelFetch textureGrad
        textureSize transpose trunc uintBitsToFloat
        """.split(),
    ]
)

_HLSL_SCALARS = """
    bool int uint dword half float double min16float min10float min16int min12int min16uint fixed
    real int16_t uint16_t int32_t uint32_t int64_t uint64_t float16_t float32_t float64_t
""".split()

# With Slang's own, and the types that Unity and Unreal define as macros.
HLSL_WORDS = frozenset(
    [
        *(scalar + shape for scalar in _HLSL_SCALARS for shape in ("", "1", *_SHAPES)),
        *(f"{access}Texture{shape}" for access in ("", "RW") for shape in ("", *_TEXTURES)),
        *(f"{use}{shape}" for use in ("sampler", "texture") for shape in ("", *_TEXTURES, "CUBE")),
        *"""context
        AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader
        ConstantBuffer ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader
        GeometryShader HullShader Hullshader InputPatch LineStream MaterialFloat MaterialFloat2
        MaterialFloat3 MaterialFloat4 OutputPatch PixelShader PointStream RWBuffer
        RWByteAddressBuffer RWStructuredBuffer RasterizerState RenderTargetView Pass
        SamplerComparisonState SamplerState StructuredBuffer Technique TextureBuffer This
        TriangleStream VertexShader

        alignof as asm asm_fragment associatedtype auto break case catch cbuffer centroid char class
        column_major compile compile_fragment const const_cast constexpr continue decl decltype
        default defer defined delete discard do dyn dynamic_cast each else enum expand explicit
        export extension extern false for friend func functype fxgroup get globallycoherent goto
        groupshared if implementing import in indices inline inout interface internal is layout let
        line lineadj linear long main matrix module mutable namespace new no_diff nointerpolation
        none noperspective nullptr operator out override packoffset param pass payload pixelfragment
        pixelshader point precise primitives private property protected public ref register
        reinterpret_cast return row_major sample sampler_state set shared short signed sizeof snorm
        some spirv_asm stateblock stateblock_state static static_cast string struct switch tbuffer
        technique technique10 technique11 template this throw throws triangle triangleadj true try
        typealias typedef typename uniform union unorm unsigned using var vector vertexfragment
        vertexshader vertices virtual void volatile where while

        abs all any asfloat asuint atan atan2 ceil cos cosh countbits cross ddx ddy dot exp exp2
        floor frac length lerp log log2 max min pow round saturate sign sin sinh sqrt tan tanh trunc
        """.split(),
    ]
)
