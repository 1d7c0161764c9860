/* Runs a bundle on CUDA, in this program's own context and, for inputs, its own memory.
 *
 *     cc -I hosts -I $CUDA/include examples/c/run_bundle.c hosts/shadeloom.c -lcuda -lm -o run_bundle
 *     shadeloom export rusty_paint -o rusty --artifact ptx
 *     ./run_bundle rusty --artifact ptx --trust --set wear 0.7 --out map:base_color colour.rgba
 *
 * After the bundle's folder come its options, and then steps, which are carried out in order:
 *
 *     --entry NAME   --artifact ptx|cubin|fatbin   --trust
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
static CUdeviceptr inputs[64];
static int input_count, frames = -1;

static void require(int is_good, const char* complaint) {
    if (is_good) return;
    fprintf(stderr, "error: %s\n", complaint);
    shadeloom_destroy(&host);
    exit(1);
}

static void check(int result) { require(result == 0, shadeloom_error()); }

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
    require(input_count < 64 && cuMemAlloc(&inputs[input_count], bytes) == CUDA_SUCCESS, "no GPU memory");
    require(cuMemcpyHtoD(inputs[input_count], data, bytes) == CUDA_SUCCESS, "an upload failed");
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
    CUdevice device;
    int at = 2;
    require(count > 1, "usage: run_bundle FOLDER [OPTION]... [STEP]...");
#define TAKES(flag, operands) (strcmp(words[at], flag) == 0 && at + operands < count && (at += operands + 1))
    while (at < count) {
        if (TAKES("--entry", 1)) options.entry = words[at - 1];
        else if (TAKES("--artifact", 1)) options.artifact = words[at - 1];
        else if (TAKES("--trust", 0)) options.trust = 1;
        else break;
    }
    require(cuInit(0) == CUDA_SUCCESS && cuDeviceGet(&device, 0) == CUDA_SUCCESS, "there is no NVIDIA GPU");
    require(cuDevicePrimaryCtxRetain(&options.context, device) == CUDA_SUCCESS, "there is no context");
    cuCtxSetCurrent(options.context);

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

    /* What was borrowed is still this program's to free. */
    while (input_count--) require(cuMemFree(inputs[input_count]) == CUDA_SUCCESS, "an input is gone");
    cuDevicePrimaryCtxRelease(device);
    return 0;
}
