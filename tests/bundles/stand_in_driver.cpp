// As much of libcuda as the hosts use, for a machine without a GPU. Memory is the CPU's, and a
// kernel is the library of its name in the folder STAND_IN_KERNELS, built from the same source.
// It shows that a host asks for the right things, and cannot show how a real driver answers.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

struct CUfunc_st {
    bool (*launch)(const unsigned* blocks, const unsigned* block, void** arguments);
    std::vector<size_t> sizes;
};
struct CUmod_st { std::map<std::string, CUfunc_st> functions; };
struct CUctx_st {} primary;

static std::map<CUdeviceptr, size_t> memory;
static std::vector<CUcontext> contexts;
static int modules, retained;

static struct Leaks {
    ~Leaks() {
        if (getenv("STAND_IN_TELLS_LEAKS") && (memory.size() || modules || retained || contexts.size() > 1)) {
            fprintf(stderr, "left: %zu buffers, %d modules, %d contexts\n", memory.size(), modules, retained);
        }
    }
} leaks;

static bool holds(CUdeviceptr address, size_t bytes) {
    auto after = memory.upper_bound(address);
    return after != memory.begin() && (--after, address + bytes <= after->first + after->second);
}

#define OK CUDA_SUCCESS
#define NEEDS(condition) \
    if (contexts.empty()) return CUDA_ERROR_INVALID_CONTEXT; \
    if (!(condition)) return CUDA_ERROR_INVALID_VALUE

extern "C" {
CUresult cuInit(unsigned) { return OK; }
CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, OK; }
CUresult cuGetErrorName(CUresult, const char** name) { return *name = "an error of the stand-in", OK; }
CUresult cuGetErrorString(CUresult result, const char** name) { return cuGetErrorName(result, name); }
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }  // NVRTC asks
CUresult cuDeviceGetCount(int* count) { return *count = 1, OK; }
CUresult cuDeviceGet(CUdevice* device, int) { return *device = 0, OK; }
CUresult cuDeviceGetName(char* name, int, CUdevice) { return strcpy(name, "Stand-in"), OK; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = 1 << 30, OK; }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute what, CUdevice) {
    *value = what == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 65535;
    return *value *= what != CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, OK;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return retained++, *context = &primary, OK; }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return retained--, OK; }
CUresult cuCtxSetCurrent(CUcontext context) { return contexts = {context}, OK; }
CUresult cuCtxGetCurrent(CUcontext* context) { return *context = contexts.empty() ? nullptr : &primary, OK; }
CUresult cuCtxPushCurrent(CUcontext context) { return contexts.push_back(context), OK; }
CUresult cuCtxPopCurrent(CUcontext*) { NEEDS(true); return contexts.pop_back(), OK; }
CUresult cuCtxGetDevice(CUdevice* device) { NEEDS(true); return *device = 0, OK; }
CUresult cuStreamSynchronize(CUstream) { NEEDS(true); return OK; }
CUresult cuEventCreate(CUevent* event, unsigned) { NEEDS(true); return *event = CUevent(&primary), OK; }
CUresult cuEventRecord(CUevent, CUstream) { NEEDS(true); return OK; }
CUresult cuEventSynchronize(CUevent) { return OK; }
CUresult cuEventDestroy(CUevent) { return OK; }
CUresult cuMemHostRegister(void*, size_t, unsigned) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
    NEEDS(bytes);
    return memory[*address = CUdeviceptr(memset(malloc(bytes), 0xAB, bytes))] = bytes, OK;
}
CUresult cuMemFree(CUdeviceptr address) { NEEDS(memory.erase(address)); return free((void*)address), OK; }
CUresult cuMemGetAddressRange(CUdeviceptr*, size_t*, CUdeviceptr address) { NEEDS(holds(address, 1)); return OK; }
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count, CUstream) {
    NEEDS(holds(to, 4 * count) && !word);
    return memset((void*)to, 0, 4 * count), OK;
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t n) { NEEDS(holds(to, n)); return memcpy((void*)to, from, n), OK; }
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t n) { NEEDS(holds(from, n)); return memcpy(to, (void*)from, n), OK; }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t n, CUstream) { return cuMemcpyHtoD(to, from, n); }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t n, CUstream) { return cuMemcpyDtoH(to, from, n); }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t n, CUstream) {
    NEEDS(holds(to, n));
    return cuMemcpyDtoH((void*)to, from, n);
}

CUresult cuModuleLoadData(CUmodule* module, const void*) { NEEDS(true); return modules++, *module = new CUmod_st, OK; }
CUresult cuModuleUnload(CUmodule module) { NEEDS(true); return modules--, delete module, OK; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
    std::string stem = std::string(getenv("STAND_IN_KERNELS")) + "/" + name;
    void* library = dlopen((stem + ".so").c_str(), RTLD_NOW);
    if (!library) return CUDA_ERROR_NOT_FOUND;
    *function = &module->functions[name];
    (*function)->launch = decltype(CUfunc_st::launch)(dlsym(library, "launch"));
    std::ifstream sizes(stem + ".sizes");
    for (size_t size; sizes >> size;) (*function)->sizes.push_back(size);
    return OK;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute, CUfunction) { return *value = 256, OK; }
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size) {
    NEEDS(index < function->sizes.size());
    return *offset = 0, *size = function->sizes[index], OK;
}
CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned across, unsigned up,
                        unsigned deep, unsigned, CUstream, void** arguments, void**) {
    const unsigned blocks[] = {x, y, z}, block[] = {across, up, deep};
    NEEDS(x && y && z && y < 65536 && z < 65536);
    std::vector<void*> given = {arguments[0]};
    for (size_t index = 1; index < function->sizes.size(); index++) {
        NEEDS(holds(*(CUdeviceptr*)arguments[index], 4));
        given.push_back(*(void**)arguments[index]);
    }
    return function->launch(blocks, block, given.data()) ? OK : CUDA_ERROR_LAUNCH_FAILED;
}

CUresult cuGetProcAddress(const char* name, void** found, int, cuuint64_t, CUdriverProcAddressQueryResult*) {
    void* self = dlopen("libcuda.so.1", RTLD_NOW);
    *found = dlsym(self, name);
    if (!*found) *found = dlsym(self, (std::string(name) + "_v2").c_str());
    return *found ? OK : CUDA_ERROR_NOT_FOUND;
}
}
