/* Runs a bundle on this program's own device and, for inputs, in its own memory.
 *
 * On any GPU, where $WGPU is a folder with wgpu-native's headers and library:
 *
 *     cc -DSHADELOOM_WGPU -I hosts -I $WGPU examples/c/run_bundle.c hosts/shadeloom.c \
 *         $WGPU/libwgpu_native*.so -lm -o run_bundle
 *     shadeloom export rusty_paint -o rusty
 *     ./run_bundle rusty --set wear 0.7 --out map:base_color colour.rgba
 *
 * On CUDA:
 *
 *     cc -I hosts -I $CUDA/include examples/c/run_bundle.c hosts/shadeloom.c -lcuda -lm -o run_bundle
 *     shadeloom export rusty_paint -o rusty --artifact ptx
 *     ./run_bundle rusty --artifact ptx --trust --set wear 0.7 --out map:base_color colour.rgba
 *
 * After the bundle's folder come its options, and then steps, which are carried out in order:
 *
 *     --entry NAME   --artifact spv|ptx|cubin|fatbin   --trust
 *     --set NAME X,Y,...   --in NAME WIDTH HEIGHT FILE   --size NAME WIDTH HEIGHT
 *     --frames COUNT   --swap FOLDER   --out NAME FILE
 *
 * Files hold raw elements. The first --out runs a frame if none has been run.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shadeloom.h"

static ShadeloomHost* host;
static ShadeloomMemory inputs[64];
static int input_count, frames = -1;

static void require(int is_good, const char* complaint) {
    if (is_good) return;
    fprintf(stderr, "error: %s\n", complaint);
    shadeloom_destroy(&host);
    exit(1);
}

static void check(int result) { require(result == 0, shadeloom_error()); }

#ifdef SHADELOOM_WGPU

static WGPUInstance instance;
static WGPUAdapter adapter;
static WGPUDevice device;

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter found, WGPUStringView why, void* a, void* b) {
    (void)why, (void)a, (void)b;
    if (status == WGPURequestAdapterStatus_Success) adapter = found;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice opened, WGPUStringView why, void* a, void* b) {
    (void)why, (void)a, (void)b;
    if (status == WGPURequestDeviceStatus_Success) device = opened;
}

static void open_device(ShadeloomOptions* options) {
    const WGPUCallbackMode mode = WGPUCallbackMode_AllowSpontaneous;
    WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras, .backends = WGPUInstanceBackend_Primary};
    WGPURequestAdapterOptions fastest = {.powerPreference = WGPUPowerPreference_HighPerformance};
    instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    wgpuInstanceRequestAdapter(instance, &fastest, (WGPURequestAdapterCallbackInfo){.mode = mode, .callback = on_adapter});
    require(adapter != NULL, "there is no GPU adapter");
    wgpuAdapterRequestDevice(adapter, NULL, (WGPURequestDeviceCallbackInfo){.mode = mode, .callback = on_device});
    require((options->device = device) != NULL, "there is no device");
}

static ShadeloomMemory upload(const void* data, size_t bytes) {
    WGPUBufferUsage usage = WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    WGPUBuffer buffer = wgpuDeviceCreateBuffer(device, &(WGPUBufferDescriptor){.usage = usage, .size = bytes});
    WGPUQueue queue = wgpuDeviceGetQueue(device);
    wgpuQueueWriteBuffer(queue, buffer, 0, data, bytes);
    wgpuQueueRelease(queue);
    return buffer;
}

static void close_device(void) {
    while (input_count--) wgpuBufferRelease(inputs[input_count]);
    wgpuDeviceRelease(device);
    wgpuAdapterRelease(adapter);
    wgpuInstanceRelease(instance);
}

#else

static CUdevice device;

static void open_device(ShadeloomOptions* options) {
    require(cuInit(0) == CUDA_SUCCESS && cuDeviceGet(&device, 0) == CUDA_SUCCESS, "there is no NVIDIA GPU");
    require(cuDevicePrimaryCtxRetain(&options->context, device) == CUDA_SUCCESS, "there is no context");
    cuCtxSetCurrent(options->context);
}

static ShadeloomMemory upload(const void* data, size_t bytes) {
    CUdeviceptr address;
    require(cuMemAlloc(&address, bytes) == CUDA_SUCCESS, "no GPU memory");
    require(cuMemcpyHtoD(address, data, bytes) == CUDA_SUCCESS, "an upload failed");
    return address;
}

static void close_device(void) {
    while (input_count--) require(cuMemFree(inputs[input_count]) == CUDA_SUCCESS, "an input is gone");
    cuDevicePrimaryCtxRelease(device);
}

#endif

static ShadeloomArray array_named(const char* name) {
    ShadeloomArray array;
    for (size_t index = 0; shadeloom_array(host, index, &array) == 0; index++) {
        if (strcmp(array.name, name) == 0) return array;
    }
    require(0, "the bundle has no such array");
    return array;
}

static void set(const char* name, char* list) {
    double scalars[256];
    size_t count = 0;
    for (char* part = strtok(list, ","); part && count < 256; part = strtok(NULL, ",")) {
        char* end;
        scalars[count++] = strtod(part, &end);
        require(*end == 0, "a value is numbers between commas");
    }
    check(shadeloom_set(host, name, scalars, count));
}

static void lend(const char* name, int width, int height, const char* path) {
    size_t bytes = (size_t)width * (size_t)height * array_named(name).element_bytes;
    void* data = width > 0 && height > 0 ? malloc(bytes) : NULL;
    FILE* file = fopen(path, "rb");
    require(data && file && fread(data, 1, bytes, file) == bytes, "an input is missing or too short");
    fclose(file);
    require(input_count < 64, "there are too many inputs");
    inputs[input_count] = upload(data, bytes);
    free(data);
    check(shadeloom_borrow(host, name, inputs[input_count++], width, height));
}

static void run(int count) {
    if (frames < 0) check(shadeloom_init(host));
    for (frames = 0; frames < count; frames++) check(shadeloom_frame(host));
}

static void save(const char* name, const char* path) {
    if (frames < 0) run(1);
    ShadeloomArray array = array_named(name);
    size_t bytes = (size_t)array.width * (size_t)array.height * array.element_bytes;
    void* data = malloc(bytes + 1);
    check(shadeloom_read(host, name, data, bytes));
    FILE* file = fopen(path, "wb");
    require(file && fwrite(data, 1, bytes, file) == bytes && fclose(file) == 0, "cannot write a file");
    free(data);
    printf("%s: %d x %d elements of %zu bytes\n", name, array.width, array.height, array.element_bytes);
}

int main(int count, char** words) {
    ShadeloomOptions options = {0};
    int at = 2;
    require(count > 1, "usage: run_bundle FOLDER [OPTION]... [STEP]...");
#define TAKES(flag, operands) (strcmp(words[at], flag) == 0 && at + operands < count && (at += operands + 1))
    while (at < count) {
        if (TAKES("--entry", 1)) options.entry = words[at - 1];
        else if (TAKES("--artifact", 1)) options.artifact = words[at - 1];
        else if (TAKES("--trust", 0)) options.trust = 1;
        else break;
    }
    open_device(&options);
    check(shadeloom_create(&host, words[1], &options));
    while (at < count) {
        if (TAKES("--set", 2)) set(words[at - 2], words[at - 1]);
        else if (TAKES("--in", 4)) lend(words[at - 4], atoi(words[at - 3]), atoi(words[at - 2]), words[at - 1]);
        else if (TAKES("--size", 3)) check(shadeloom_size(host, words[at - 3], atoi(words[at - 2]), atoi(words[at - 1])));
        else if (TAKES("--frames", 1)) run(atoi(words[at - 1]));
        else if (TAKES("--swap", 1)) check(shadeloom_swap(host, words[at - 1]));
        else if (TAKES("--out", 2)) save(words[at - 2], words[at - 1]);
        else require(0, "a step is unknown, or lacks an operand");
    }
    check(shadeloom_shutdown(host));
    shadeloom_destroy(&host);
    close_device(); /* What was borrowed is still this program's to free. */
    return 0;
}
