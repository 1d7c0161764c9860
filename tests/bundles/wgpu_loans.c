/* Prints the C host's answer to each way of lending it a buffer. It takes the bundle `sums`. */
#define main example_main
#include "run_bundle.c"
#undef main

static void tell(const char* what, int result) { printf("%s: %s\f", what, result ? shadeloom_error() : "done"); }

static WGPUBuffer buffer_of(size_t bytes, WGPUBufferUsage more) {
    WGPUBufferDescriptor wanted = {.usage = WGPUBufferUsage_Storage | more, .size = bytes};
    return wgpuDeviceCreateBuffer(device, &wanted);
}

int main(int count, char** words) {
    const WGPUBufferUsage copies = WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    int values[4] = {1, 2, 3, 4}, running[4];
    ShadeloomOptions options = {0};
    (void)count;

    check(shadeloom_create(&host, words[1], NULL));
    check(shadeloom_size(host, "values", 1 << 30, 1));
    tell("huge", shadeloom_init(host));
    check(shadeloom_shutdown(host));
    check(shadeloom_size(host, "values", 4, 1));
    check(shadeloom_init(host));
    check(shadeloom_write(host, "values", values, sizeof values));
    check(shadeloom_frame(host));
    check(shadeloom_read(host, "running", running, sizeof running));
    printf("own device: %d %d %d %d\f", running[0], running[1], running[2], running[3]);
    shadeloom_destroy(&host);

    open_device(&options);
    check(shadeloom_create(&host, words[1], &options));
    WGPUBuffer good = buffer_of(16, copies);
    tell("null", shadeloom_borrow(host, "values", NULL, 4, 1));
    tell("short", shadeloom_borrow(host, "values", buffer_of(12, copies), 4, 1));
    tell("usage", shadeloom_borrow(host, "values", buffer_of(16, 0), 4, 1));
    tell("good", shadeloom_borrow(host, "values", good, 4, 1));
    tell("twice", shadeloom_borrow(host, "running", good, 4, 1));
    check(shadeloom_init(host));
    tell("frame", shadeloom_frame(host));
    wgpuBufferDestroy(good);
    tell("destroyed", shadeloom_frame(host));
    tell("after", shadeloom_read(host, "running", running, sizeof running));
    shadeloom_destroy(&host);
    return 0;
}
