/* Runs Shadeloom bundles on wgpu-native or on the CUDA driver API. C11, or C++ for this header.
 *
 *     cc -c -DSHADELOOM_WGPU shadeloom.c      loads .wgsl and .spv; link -lwgpu_native -lm
 *     cc -c shadeloom.c                       loads .ptx, .cubin and .fatbin; link -lcuda -lm
 *     cc -c -DSHADELOOM_NVRTC shadeloom.c     also compiles .cu; link -lnvrtc too
 *
 * Define SHADELOOM_WGPU wherever this header is included, or nowhere.
 * A call gives 0, or else -1 with a message in shadeloom_error(). A call with a wrong name, count
 * or kind is refused before any GPU work. Use a host from one thread at a time.
 */
#ifndef SHADELOOM_H
#define SHADELOOM_H

#include <stddef.h>

#ifdef SHADELOOM_WGPU
#include <wgpu.h>
typedef WGPUBuffer ShadeloomMemory;
#else
#include <cuda.h>
typedef CUdeviceptr ShadeloomMemory;
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ShadeloomHost ShadeloomHost;

/* Start from all zeros. */
typedef struct {
    const char* entry;    /* by default the first */
    const char* artifact; /* "spv", or "ptx", "cubin" or "fatbin", to load in place of the source */
    int trust;            /* artifacts are native code, and load only if this is set */
#ifdef SHADELOOM_WGPU
    WGPUDevice device;    /* borrowed; by default the host opens the fastest adapter */
#else
    CUcontext context;    /* borrowed; by default the host retains device 0's primary context */
    CUstream stream;      /* borrowed; by default the null stream */
#endif
} ShadeloomOptions;

typedef struct {
    const char* name;
    int is_output;
    int dimensions;      /* 1 for a buffer; 2 for an image, whose bottom row comes first */
    size_t element_bytes;
    int width, height;   /* a buffer has its count, and 1 */
    ShadeloomMemory address; /* the last three are 0 until shadeloom_init */
} ShadeloomArray;

/* Why this thread's last call failed. */
const char* shadeloom_error(void);

/* Reads a bundle's folder, checks its files, and loads its code. `options` may be NULL. */
int shadeloom_create(ShadeloomHost** host, const char* folder, const ShadeloomOptions* options);

/* Sets a parameter for all later frames. Its scalars are in C order; a Bool is 0 or 1. */
int shadeloom_set(ShadeloomHost* host, const char* name, const double* scalars, size_t count);

/* Before shadeloom_init, each input needs one of these two. An output may have one, or else has
 * the size that follows from the inputs. Borrowed memory is never freed. A WGPUBuffer has exactly
 * the array's size and the usages Storage, CopySrc and CopyDst, and is not mapped during a call. */
int shadeloom_size(ShadeloomHost* host, const char* name, int width, int height);
int shadeloom_borrow(ShadeloomHost* host, const char* name, ShadeloomMemory address, int width, int height);

/* Allocates the arrays that are not borrowed, as zeros. */
int shadeloom_init(ShadeloomHost* host);

/* The inputs and outputs, from index 0 until it fails. Names last until a swap. */
int shadeloom_array(ShadeloomHost* host, size_t index, ShadeloomArray* array);

/* Both come after all frames so far, and take the whole array. */
int shadeloom_write(ShadeloomHost* host, const char* name, const void* data, size_t bytes);
int shadeloom_read(ShadeloomHost* host, const char* name, void* data, size_t bytes);

/* Queues one run. Outputs keep their contents from frame to frame. */
int shadeloom_frame(ShadeloomHost* host);

/* Goes on with another bundle, keeping each array and value whose name and type it shares. If
 * that is refused, as it is for a new input, the old bundle stays. */
int shadeloom_swap(ShadeloomHost* host, const char* folder);

/* Waits, frees the host's own arrays, and forgets all sizes and loans. shadeloom_init may follow. */
int shadeloom_shutdown(ShadeloomHost* host);

/* Shuts down, unloads the code, and releases the device or context unless it is borrowed. It sets
 * `*host` to NULL, which every call refuses. */
void shadeloom_destroy(ShadeloomHost** host);

#ifdef __cplusplus
}
#endif

#endif
