/* The part of shadeloom.c that speaks to the CUDA driver. */
#ifdef SHADELOOM_NVRTC
#include <nvrtc.h>
#endif

#define API "CUDA"
#define TARGET "cuda"
#define SOURCE "cu"
#define ARTIFACTS "ptx, cubin or fatbin"
#define MOST_GROUPS_ACROSS 0x7FFFFFFF
#define MOST_THREADS INFINITY /* in one launch */

struct Gpu { CUdevice device; CUcontext context; CUstream stream; int owns_context, is_entered; };
struct Pipeline { CUmodule module; CUfunction function; };

static int is_artifact(const char* name) { return !strcmp(name, "ptx") || !strcmp(name, "cubin") || !strcmp(name, "fatbin"); }

static const char* failure_of(CUresult result) {
    const char* name = NULL;
    if (result == CUDA_SUCCESS) return NULL;
    cuGetErrorName(result, &name);
    return name ? name : "an unknown error";
}

static void check(CUresult result, const char* call) { if (result != CUDA_SUCCESS) refuse("%s gave %s", call, failure_of(result)); }
#define CHECK(call) check(call, #call)

static void gpu_enter(Gpu* gpu) {
    CHECK(cuCtxPushCurrent(gpu->context));
    gpu->is_entered = 1;
}

static void gpu_leave(Gpu* gpu) {
    if (gpu->is_entered) cuCtxPopCurrent(NULL);
    gpu->is_entered = 0;
}

static void gpu_open(Gpu* gpu, const ShadeloomOptions* options) {
    gpu->stream = options->stream;
    if (!(gpu->context = options->context)) {
        CHECK(cuInit(0));
        CHECK(cuDeviceGet(&gpu->device, 0));
        CHECK(cuDevicePrimaryCtxRetain(&gpu->context, gpu->device));
        gpu->owns_context = 1;
    }
    gpu_enter(gpu);
    CHECK(cuCtxGetDevice(&gpu->device));
}

static void gpu_enter_to_close(Gpu* gpu) {
    gpu->is_entered = gpu->context && cuCtxPushCurrent(gpu->context) == CUDA_SUCCESS;
    if (gpu->is_entered) cuStreamSynchronize(gpu->stream);
}

static void gpu_close(Gpu* gpu) {
    gpu_leave(gpu);
    if (gpu->owns_context) cuDevicePrimaryCtxRelease(gpu->device);
}

/* Code */

static const char* compile(Gpu* gpu, Shader* shader, const char* file, const char* source) {
#ifdef SHADELOOM_NVRTC
    int major, minor, known[256], count = 0, best = 0;
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, gpu->device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, gpu->device));
    if (nvrtcGetNumSupportedArchs(&count) || count > 256 || nvrtcGetSupportedArchs(known)) count = 0;
    for (int i = 0; i < count; i++) if (known[i] <= 10 * major + minor && known[i] > best) best = known[i];
    int is_known = best == 10 * major + minor; /* The driver of a newer GPU compiles PTX. */
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s_%d", is_known ? "sm" : "compute", best);
    const char* options[] = {architecture, "--std=c++17"};
    nvrtcProgram program;
    size_t size = 0;
    if (nvrtcCreateProgram(&program, source, file, 0, NULL, NULL)) refuse("NVRTC cannot start");
    int failed = nvrtcCompileProgram(program, 2, options) != NVRTC_SUCCESS;
    (failed ? nvrtcGetProgramLogSize : is_known ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &size);
    char* result = take(shader, size);
    (failed ? nvrtcGetProgramLog : is_known ? nvrtcGetCUBIN : nvrtcGetPTX)(program, result);
    nvrtcDestroyProgram(&program);
    if (failed) refuse("%s does not compile: %s", file, result);
    return result;
#else
    (void)gpu, (void)shader, (void)source;
    refuse("%s is source: name an artifact, or build with -DSHADELOOM_NVRTC", file);
#endif
}

/* The driver is given no length, so a file that is cut short must stop here. */
static void check_image(const char* file, const char* extension, const char* image, size_t length) {
    uint64_t word[8] = {0}; /* ELF has its tables' places at bytes 32 and 40, and their counts at 56 and 60. */
    memcpy(word, image, length < sizeof word ? length : sizeof word);
    int is_sound = strstr(image, ".version") != NULL;
    if (!strcmp(extension, "fatbin")) is_sound = length > 16 && (uint32_t)word[0] == 0xBA55ED50 && word[1] <= length - 16;
    if (!strcmp(extension, "cubin")) {
        is_sound = (uint32_t)word[0] == 0x464C457F && word[4] <= length && word[5] <= length
                   && word[4] + 56 * (word[7] & 0xFFFF) <= length && word[5] + 64 * (word[7] >> 32 & 0xFFFF) <= length;
    }
    if (!is_sound) refuse("%s is damaged, or is not a .%s file", file, extension);
}

static void check_arguments(const Program* program, const char* file) {
#if CUDA_VERSION >= 12040
    size_t offset, size, count = 0, uniform_bytes = whole(get(program->code, "uniform_bytes"), 32, MOST_UNIFORM_BYTES);
    int fits = 1;
    CUresult result;
    while ((result = cuFuncGetParamInfo(program->pipeline->function, count, &offset, &size)) == CUDA_SUCCESS) {
        fits &= count++ ? size == 8 : (size + 15) / 16 * 16 == uniform_bytes;
    }
    if (result == CUDA_ERROR_INVALID_VALUE && !(fits && count == 1 + get(program->code, "bindings")->count)) {
        refuse("the arguments of %s do not match its manifest", file);
    }
#else
    (void)program, (void)file;
#endif
}

static void gpu_load(Gpu* gpu, Shader* shader, Program* program, const char* file, const char* extension, const char* code, size_t length) {
    const char* entry = text_of(program->code, "entry");
    int is_source = !strcmp(extension, SOURCE);
    if (!is_source) check_image(file, extension, code, length);
    check(cuModuleLoadData(&program->pipeline->module, is_source ? compile(gpu, shader, file, code) : code), file);
    if (cuModuleGetFunction(&program->pipeline->function, program->pipeline->module, entry) != CUDA_SUCCESS) {
        char mangled[300];
        size_t size = (size_t)snprintf(mangled, sizeof mangled, "%zu%.256s", strlen(entry), entry);
        int is_mangled = is_source && strstr(code, entry) && !strstr(code, "\"C\"");
        for (size_t at = 0; at + size <= length; at++) is_mangled |= !memcmp(code + at, mangled, size);
        refuse(is_mangled ? "%s has its entry %s mangled: declare it extern \"C\"" : "%s has no entry named %s", file, entry);
    }
    check_arguments(program, file);
}

static void gpu_unload(Pipeline* pipeline) { if (pipeline->module) cuModuleUnload(pipeline->module); }

/* Memory and work */

static void gpu_allocate(Gpu* gpu, Memory* memory, size_t bytes, const char* name) { (void)gpu, check(cuMemAlloc(memory, bytes), name); }
static void gpu_free(Memory memory) { cuMemFree(memory); }
static void gpu_write(Gpu* gpu, Memory to, const void* from, size_t bytes) { CHECK(cuMemcpyHtoDAsync(to, from, bytes, gpu->stream)); }
static void gpu_read(Gpu* gpu, void* to, Memory from, size_t bytes) { CHECK(cuMemcpyDtoHAsync(to, from, bytes, gpu->stream)); }
static void gpu_copy(Gpu* gpu, Memory to, Memory from, size_t bytes) { CHECK(cuMemcpyDtoDAsync(to, from, bytes, gpu->stream)); }
static void gpu_clear(Gpu* gpu, Memory memory, size_t bytes) { CHECK(cuMemsetD32Async(memory, 0, bytes / 4, gpu->stream)); }
static void gpu_submit(Gpu* gpu) { (void)gpu; }
static const char* gpu_finish(Gpu* gpu) { return failure_of(cuStreamSynchronize(gpu->stream)); }
static int gpu_overlaps(Memory a, size_t a_bytes, Memory b, size_t b_bytes) { return b < a + a_bytes && a < b + b_bytes; }

static void gpu_check_borrowed(Gpu* gpu, const Array* array, Memory address, size_t bytes) {
    size_t alignment = array->element_bytes % 16 ? array->element_bytes % 8 ? 4 : 8 : 16, size;
    CUdeviceptr base;
    (void)gpu;
    if (address % alignment || cuMemGetAddressRange(&base, &size, address) || cuMemGetAddressRange(&base, &size, address + bytes - 1)) {
        refuse("%s must be %zu bytes of this context's memory, at a multiple of %zu", array->name, bytes, alignment);
    }
}

static void gpu_launch(Gpu* gpu, const Pipeline* pipeline, const Launch* launch) {
    const unsigned *all = launch->groups, *one = launch->group;
    void* arguments[1 + MOST_BINDINGS] = {launch->uniforms};
    for (size_t slot = 0; slot < launch->array_count; slot++) arguments[1 + slot] = &launch->arrays[slot];
    check(cuLaunchKernel(pipeline->function, all[0], all[1], all[2], one[0], one[1], one[2], 0, gpu->stream, arguments, NULL), launch->name);
}
