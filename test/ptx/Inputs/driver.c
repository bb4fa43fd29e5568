// A stand-in for libcuda, with the host's memory for the GPU's. It prints what a launch passes, and computes nothing,
// but for the kernel `scale`. A kernel named `faults` fails as one that left its buffers would.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };

static int has_faulted;

int cuInit(unsigned flags) { return getenv("NO_GPU") ? NO_DEVICE : SUCCESS; }
int cuGetErrorString(int error, const char **text) {
    *text = error == NO_DEVICE ? "no CUDA-capable device is detected" : "an illegal memory access was encountered";
    return SUCCESS;
}
int cuDeviceGet(int *device, int ordinal) { return *device = 0; }
int cuDeviceGetName(char *name, int length, int device) { return snprintf(name, length, "Stand-in") < 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = 9, SUCCESS; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &has_faulted, SUCCESS; }
int cuDevicePrimaryCtxRelease_v2(int device) { return SUCCESS; }
int cuCtxSetCurrent(void *context) { return SUCCESS; }

int cuModuleLoadData(char **module, const char *text) { return *module = strdup(text), SUCCESS; }
int cuModuleUnload(char *module) { return free(module), SUCCESS; }
int cuModuleGetFunction(char **function, char *module, const char *name) {
    return *function = strdup(name), strstr(module, name) ? SUCCESS : NOT_FOUND;
}
int cuFuncSetAttribute(char *function, int attribute, int value) { return SUCCESS; }

int cuMemAlloc_v2(void **address, size_t size) { return *address = malloc(size), size ? SUCCESS : INVALID_VALUE; }
int cuMemFree_v2(void *address) { return free(address), SUCCESS; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), SUCCESS; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), SUCCESS; }

int cuEventCreate(void **event, unsigned flags) { return *event = malloc(1), SUCCESS; }
int cuEventDestroy_v2(void *event) { return free(event), SUCCESS; }
int cuEventRecord(void *event, void *stream) { return SUCCESS; }
int cuEventSynchronize(void *event) { return has_faulted ? ILLEGAL_ADDRESS : SUCCESS; }
int cuEventElapsedTime(float *milliseconds, void *start, void *end) { return *milliseconds = 1.5f, SUCCESS; }

int cuLaunchKernel(char *function, unsigned width, unsigned height, unsigned depth, unsigned x, unsigned y, unsigned z,
                   unsigned shared, void *stream, void **parameters, void **extra) {
    if (parameters || extra && (extra[0] != (void *)1 || extra[2] != (void *)2 || extra[4])) return INVALID_VALUE;
    has_faulted |= strcmp(function, "faults") == 0;
    if (strcmp(function, "scale") != 0) return SUCCESS;
    struct { int8_t factor; int32_t *values; uint32_t first, second; } *arguments = extra[1];
    fprintf(stderr, "grid %u %u %u, block %u %u %u, %zu bytes of arguments, offsets %u and %u in %u bytes\n", width, height,
            depth, x, y, z, *(size_t *)extra[3], arguments->first, arguments->second, shared);
    for (unsigned index = 0; index < width * x; ++index) arguments->values[index] *= arguments->factor;
    return SUCCESS;
}
