// Loads saxpy.ptx with CUDA's driver API, and launches its kernel.
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, GROUP_SIZE = 256 };

static void check(CUresult error) {
    if (error == CUDA_SUCCESS) return;
    const char *text;
    fprintf(stderr, "%s\n", cuGetErrorString(error, &text) == CUDA_SUCCESS ? text : "unknown error");
    exit(1);
}

static CUdeviceptr upload(const float *values) {
    CUdeviceptr buffer;
    check(cuMemAlloc(&buffer, COUNT * sizeof(float)));
    check(cuMemcpyHtoD(buffer, values, COUNT * sizeof(float)));
    return buffer;
}

int main(void) {
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; ++i) x[i] = y[i] = i;

    CUdevice device;
    CUcontext context;
    check(cuInit(0));
    check(cuDeviceGet(&device, 0));
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));

    CUmodule module;
    CUfunction saxpy;
    check(cuModuleLoad(&module, "saxpy.ptx"));
    check(cuModuleGetFunction(&saxpy, module, "saxpy"));

    // kernel.func @saxpy(%n: index, %a: f32, %x: memref<?xf32>, %y: memref<?xf32>)
    struct { uint64_t n; float a; CUdeviceptr x, y; } arguments = {COUNT, 2, upload(x), upload(y)};
    size_t size = sizeof arguments;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    unsigned groups = (COUNT + GROUP_SIZE - 1) / GROUP_SIZE, shared_bytes = 0;
    check(cuLaunchKernel(saxpy, groups, 1, 1, GROUP_SIZE, 1, 1, shared_bytes, NULL, NULL, extra));
    check(cuMemcpyDtoH(y, arguments.y, sizeof y));

    int wrong = 0;
    for (int i = 0; i < COUNT; ++i) wrong += y[i] != 3 * i;
    printf("%d of %d values are wrong\n", wrong, COUNT);
    return wrong != 0;
}
