/* The part of shadeloom.c that speaks to wgpu-native, whose callbacks run before their calls return.
 *
 * wgpu-native ends the process at an error that no scope catches, and when it is given invalid
 * commands. So every public call lies in scopes, and they are read before each submission. */

#define API "WebGPU"
#define TARGET "wgsl"
#define SOURCE "wgsl"
#define ARTIFACTS "spv"
#define MOST_GROUPS_ACROSS 65535
#define MOST_THREADS 0x1p20 /* in one submission: Windows resets a GPU whose work takes 2 s */
#define VIEW(text) ((WGPUStringView){text, WGPU_STRLEN})

enum { UNIFORM_ROOM = 1 << 18, STAGING_BYTES = 1 << 24 };

struct Gpu {
    WGPUInstance instance; /* only if the device is the host's own */
    WGPUAdapter adapter;
    WGPUDevice device;
    WGPUQueue queue;
    WGPULimits limits;
    WGPUCommandEncoder encoder;
    WGPUBuffer uniforms, staging;
    size_t uniform_bytes; /* that the encoder's commands use */
    double threads;
    int is_entered;
    char failure[1536]; /* the first since it was last read */
};

struct Pipeline { WGPUBindGroupLayout layout; WGPUComputePipeline handle; };

static int is_artifact(const char* name) { return !strcmp(name, "spv"); }

/* Errors */

static void note(Gpu* gpu, WGPUStringView text) {
    if (*gpu->failure) return;
    if (!text.data || !text.length) text = VIEW("wgpu gave no reason");
    snprintf(gpu->failure, sizeof gpu->failure, "%.*s", text.length < sizeof gpu->failure ? (int)text.length : -1, text.data);
}

static void on_scope(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView text, void* gpu, void* unused) {
    (void)status, (void)unused;
    if (type != WGPUErrorType_NoError) note(gpu, text);
}

static void gpu_enter(Gpu* gpu) {
    wgpuDevicePushErrorScope(gpu->device, WGPUErrorFilter_OutOfMemory);
    wgpuDevicePushErrorScope(gpu->device, WGPUErrorFilter_Validation);
    gpu->is_entered = 1;
    *gpu->failure = 0;
}

static void pop_scopes(Gpu* gpu) {
    WGPUPopErrorScopeCallbackInfo callback = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_scope, .userdata1 = gpu};
    for (int scopes = 2 * gpu->is_entered; scopes--;) wgpuDevicePopErrorScope(gpu->device, callback);
    gpu->is_entered = 0;
}

static int has_failed(Gpu* gpu) {
    pop_scopes(gpu);
    if (*gpu->failure) return 1;
    gpu_enter(gpu);
    return 0;
}

static void check(Gpu* gpu, const char* what) { if (has_failed(gpu)) refuse("%s: %s", what, gpu->failure); }

/* What a refused call has not submitted is dropped. */
static void gpu_leave(Gpu* gpu) {
    if (gpu->encoder) wgpuCommandEncoderRelease(gpu->encoder);
    gpu->encoder = NULL;
    gpu->uniform_bytes = 0;
    gpu->threads = 0;
    pop_scopes(gpu);
}

/* The device */

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView text, void* gpu, void* unused) {
    (void)unused;
    if (status == WGPURequestAdapterStatus_Success) ((Gpu*)gpu)->adapter = adapter; else note(gpu, text);
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView text, void* gpu, void* unused) {
    (void)unused;
    if (status == WGPURequestDeviceStatus_Success) ((Gpu*)gpu)->device = device; else note(gpu, text);
}

static void open_own_device(Gpu* gpu) {
    const WGPUCallbackMode mode = WGPUCallbackMode_AllowSpontaneous;
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras, .backends = WGPUInstanceBackend_Primary};
    WGPURequestAdapterOptions fastest = {.powerPreference = WGPUPowerPreference_HighPerformance};
    gpu->instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    wgpuInstanceRequestAdapter(gpu->instance, &fastest, (WGPURequestAdapterCallbackInfo){.mode = mode, .callback = on_adapter, .userdata1 = gpu});
    if (!gpu->adapter) refuse("no GPU adapter was found: %s", gpu->failure);
    wgpuAdapterGetLimits(gpu->adapter, &gpu->limits);
    WGPUDeviceDescriptor highest = {.requiredLimits = &gpu->limits};
    wgpuAdapterRequestDevice(gpu->adapter, &highest, (WGPURequestDeviceCallbackInfo){.mode = mode, .callback = on_device, .userdata1 = gpu});
    if (!gpu->device) refuse("the GPU cannot be opened: %s", gpu->failure);
}

static void make_buffer(Gpu* gpu, WGPUBuffer* buffer, size_t bytes, WGPUBufferUsage usage, const char* name) {
    WGPUBuffer made = wgpuDeviceCreateBuffer(gpu->device, &(WGPUBufferDescriptor){.usage = usage, .size = bytes});
    if (has_failed(gpu)) {
        if (made) wgpuBufferRelease(made);
        refuse("%s: %s", name, gpu->failure);
    }
    *buffer = made;
}

static void gpu_open(Gpu* gpu, const ShadeloomOptions* options) {
    if ((gpu->device = options->device)) wgpuDeviceAddRef(gpu->device); else open_own_device(gpu);
    gpu->queue = wgpuDeviceGetQueue(gpu->device);
    wgpuDeviceGetLimits(gpu->device, &gpu->limits);
    gpu_enter(gpu);
    make_buffer(gpu, &gpu->uniforms, UNIFORM_ROOM, WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst, "the parameters");
}

static const char* gpu_finish(Gpu* gpu) {
    wgpuDevicePoll(gpu->device, 1, NULL);
    return has_failed(gpu) ? gpu->failure : NULL;
}

static void gpu_enter_to_close(Gpu* gpu) { if (gpu->device) wgpuDevicePoll(gpu->device, 1, NULL); }

static void gpu_close(Gpu* gpu) {
    if (gpu->staging) wgpuBufferRelease(gpu->staging);
    if (gpu->uniforms) wgpuBufferRelease(gpu->uniforms);
    if (gpu->queue) wgpuQueueRelease(gpu->queue);
    if (gpu->device) wgpuDeviceRelease(gpu->device);
    if (gpu->adapter) wgpuAdapterRelease(gpu->adapter);
    if (gpu->instance) wgpuInstanceRelease(gpu->instance);
}

/* Code */

static void gpu_load(Gpu* gpu, Shader* shader, Program* program, const char* file, const char* extension, const char* code, size_t length) {
    const Json* bindings = get(program->code, "bindings");
    const char* entry = text_of(program->code, "entry");
    size_t count = 1, bytes = whole(get(program->code, "uniform_bytes"), 32, MOST_UNIFORM_BYTES);
    WGPUBindGroupLayoutEntry* slots = take(shader, (1 + bindings->count) * sizeof *slots);
    slots->visibility = WGPUShaderStage_Compute;
    slots->buffer = (WGPUBufferBindingLayout){.type = WGPUBufferBindingType_Uniform, .minBindingSize = bytes};
    EACH(binding, bindings) {
        slots[count] = (WGPUBindGroupLayoutEntry){.binding = (uint32_t)count, .visibility = WGPUShaderStage_Compute};
        slots[count++].buffer.type = get(binding, "writable")->number ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
    }
    WGPUShaderSourceWGSL source = {.chain.sType = WGPUSType_ShaderSourceWGSL, .code = {code, length}};
    WGPUShaderSourceSPIRV words = {.chain.sType = WGPUSType_ShaderSourceSPIRV, .codeSize = (uint32_t)(length / 4), .code = (const uint32_t*)code};
    int is_source = !strcmp(extension, SOURCE);
    if (!is_source && (length < 20 || length % 4 || *words.code != 0x07230203)) refuse("%s is damaged, or is not a .spv file", file);

    Pipeline* pipeline = program->pipeline;
    pipeline->layout = wgpuDeviceCreateBindGroupLayout(gpu->device, &(WGPUBindGroupLayoutDescriptor){.entryCount = count, .entries = slots});
    WGPUComputePipelineDescriptor parts = {
        .layout = wgpuDeviceCreatePipelineLayout(gpu->device, &(WGPUPipelineLayoutDescriptor){.bindGroupLayoutCount = 1, .bindGroupLayouts = &pipeline->layout}),
        .compute.module = wgpuDeviceCreateShaderModule(gpu->device, &(WGPUShaderModuleDescriptor){.nextInChain = is_source ? &source.chain : &words.chain}),
        .compute.entryPoint = VIEW(entry),
    };
    if (!has_failed(gpu)) pipeline->handle = wgpuDeviceCreateComputePipeline(gpu->device, &parts);
    wgpuShaderModuleRelease(parts.compute.module);
    wgpuPipelineLayoutRelease(parts.layout);
    if (has_failed(gpu)) refuse("%s does not compile, or does not match its manifest: %s", file, gpu->failure);
}

static void gpu_unload(Pipeline* pipeline) {
    if (pipeline->handle) wgpuComputePipelineRelease(pipeline->handle);
    if (pipeline->layout) wgpuBindGroupLayoutRelease(pipeline->layout);
}

/* Memory and work */

static const WGPUBufferUsage ARRAY_USAGE = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;

static WGPUCommandEncoder commands(Gpu* gpu) {
    if (!gpu->encoder) gpu->encoder = wgpuDeviceCreateCommandEncoder(gpu->device, NULL);
    return gpu->encoder;
}

static void gpu_submit(Gpu* gpu) {
    WGPUCommandBuffer finished = wgpuCommandEncoderFinish(commands(gpu), NULL);
    if (!has_failed(gpu)) wgpuQueueSubmit(gpu->queue, 1, &finished);
    wgpuCommandBufferRelease(finished);
    gpu_leave(gpu);
    if (*gpu->failure) refuse("the GPU refused the work: %s", gpu->failure);
    gpu_enter(gpu);
}

static void gpu_allocate(Gpu* gpu, Memory* memory, size_t bytes, const char* name) {
    unsigned long long most = gpu->limits.maxStorageBufferBindingSize;
    if (bytes > most) refuse("%s has %zu bytes, and this device allows %llu", name, bytes, most);
    make_buffer(gpu, memory, bytes, ARRAY_USAGE, name);
}

static void gpu_free(Memory memory) { wgpuBufferRelease(memory); }
static void gpu_clear(Gpu* gpu, Memory memory, size_t bytes) { wgpuCommandEncoderClearBuffer(commands(gpu), memory, 0, bytes); }
static int gpu_overlaps(Memory a, size_t a_bytes, Memory b, size_t b_bytes) { return (void)a_bytes, (void)b_bytes, a == b; }

static void gpu_copy(Gpu* gpu, Memory to, Memory from, size_t bytes) {
    if (to != from) wgpuCommandEncoderCopyBufferToBuffer(commands(gpu), from, 0, to, 0, bytes);
}

static void gpu_write(Gpu* gpu, Memory to, const void* from, size_t bytes) {
    if (gpu->encoder) gpu_submit(gpu); /* A write overtakes what is not yet submitted. */
    wgpuQueueWriteBuffer(gpu->queue, to, 0, from, bytes);
    check(gpu, "a write");
}

static void on_mapped(WGPUMapAsyncStatus status, WGPUStringView text, void* gpu, void* unused) {
    (void)unused;
    if (status != WGPUMapAsyncStatus_Success) note(gpu, text);
}

static void gpu_read(Gpu* gpu, void* to, Memory from, size_t bytes) {
    WGPUBufferMapCallbackInfo callback = {.mode = WGPUCallbackMode_AllowSpontaneous, .callback = on_mapped, .userdata1 = gpu};
    if (!gpu->staging) make_buffer(gpu, &gpu->staging, STAGING_BYTES, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst, "a read");
    for (size_t at = 0; at < bytes; at += STAGING_BYTES) {
        size_t part = bytes - at < STAGING_BYTES ? bytes - at : STAGING_BYTES;
        wgpuCommandEncoderCopyBufferToBuffer(commands(gpu), from, at, gpu->staging, 0, part);
        gpu_submit(gpu);
        wgpuBufferMapAsync(gpu->staging, WGPUMapMode_Read, 0, part, callback);
        if (gpu_finish(gpu)) refuse("a read: %s", gpu->failure);
        memcpy((char*)to + at, wgpuBufferGetConstMappedRange(gpu->staging, 0, part), part);
        wgpuBufferUnmap(gpu->staging);
    }
}

static void gpu_check_borrowed(Gpu* gpu, const Array* array, Memory buffer, size_t bytes) {
    if (!buffer || wgpuBufferGetSize(buffer) != bytes || (wgpuBufferGetUsage(buffer) & ARRAY_USAGE) != ARRAY_USAGE) {
        refuse("%s must be a buffer of %zu bytes, with the usages Storage, CopySrc and CopyDst", array->name, bytes);
    }
    /* Only binding it tells whether it is destroyed, or belongs to another device. */
    WGPUBindGroupLayoutEntry slot = {.visibility = WGPUShaderStage_Compute, .buffer.type = WGPUBufferBindingType_Storage};
    WGPUBindGroupLayout layout = wgpuDeviceCreateBindGroupLayout(gpu->device, &(WGPUBindGroupLayoutDescriptor){.entryCount = 1, .entries = &slot});
    WGPUBindGroupEntry bound = {.buffer = buffer, .size = WGPU_WHOLE_SIZE};
    wgpuBindGroupRelease(wgpuDeviceCreateBindGroup(gpu->device, &(WGPUBindGroupDescriptor){.layout = layout, .entryCount = 1, .entries = &bound}));
    wgpuBindGroupLayoutRelease(layout);
    check(gpu, array->name);
}

static void gpu_launch(Gpu* gpu, const Pipeline* pipeline, const Launch* launch) {
    double threads = 1;
    for (size_t axis = 0; axis < 3; axis++) threads *= (double)launch->groups[axis] * launch->group[axis];
    int is_full = gpu->uniform_bytes + launch->uniform_bytes > UNIFORM_ROOM || gpu->threads + threads > MOST_THREADS;
    if (gpu->threads && is_full) gpu_submit(gpu);
    WGPUBindGroupEntry slots[1 + MOST_BINDINGS];
    slots[0] = (WGPUBindGroupEntry){.buffer = gpu->uniforms, .offset = gpu->uniform_bytes, .size = launch->uniform_bytes};
    for (uint32_t slot = 1; slot <= launch->array_count; slot++) {
        slots[slot] = (WGPUBindGroupEntry){.binding = slot, .buffer = launch->arrays[slot - 1], .size = WGPU_WHOLE_SIZE};
    }
    wgpuQueueWriteBuffer(gpu->queue, gpu->uniforms, gpu->uniform_bytes, launch->uniforms, launch->uniform_bytes);
    size_t alignment = gpu->limits.minUniformBufferOffsetAlignment;
    gpu->uniform_bytes += (launch->uniform_bytes + alignment - 1) / alignment * alignment;
    gpu->threads += threads;
    WGPUBindGroupDescriptor bound = {.layout = pipeline->layout, .entryCount = 1 + launch->array_count, .entries = slots};
    WGPUBindGroup group = wgpuDeviceCreateBindGroup(gpu->device, &bound);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(commands(gpu), NULL);
    wgpuComputePassEncoderSetPipeline(pass, pipeline->handle);
    wgpuComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    wgpuComputePassEncoderDispatchWorkgroups(pass, launch->groups[0], launch->groups[1], launch->groups[2]);
    wgpuComputePassEncoderEnd(pass);
    wgpuComputePassEncoderRelease(pass);
    wgpuBindGroupRelease(group);
}
