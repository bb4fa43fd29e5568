// Loads saxpy.hsaco with HIP's module API, and launches its kernel.
#include <hip/hip_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, GROUP_SIZE = 256 };

static void check(hipError_t error) {
    if (error == hipSuccess) return;
    fprintf(stderr, "%s\n", hipGetErrorString(error));
    exit(1);
}

static void *upload(const float *values) {
    void *buffer;
    check(hipMalloc(&buffer, COUNT * sizeof(float)));
    check(hipMemcpy(buffer, values, COUNT * sizeof(float), hipMemcpyHostToDevice));
    return buffer;
}

int main(void) {
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; ++i) x[i] = y[i] = i;

    hipModule_t module;
    hipFunction_t saxpy;
    check(hipModuleLoad(&module, "saxpy.hsaco"));
    check(hipModuleGetFunction(&saxpy, module, "saxpy"));

    // kernel.func @saxpy(%n: index, %a: f32, %x: memref<?xf32>, %y: memref<?xf32>)
    struct { uint64_t n; float a; void *x, *y; } arguments = {COUNT, 2, upload(x), upload(y)};
    size_t size = sizeof arguments;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    unsigned groups = (COUNT + GROUP_SIZE - 1) / GROUP_SIZE, shared_bytes = 0;
    check(hipModuleLaunchKernel(saxpy, groups, 1, 1, GROUP_SIZE, 1, 1, shared_bytes, NULL, NULL, extra));
    check(hipMemcpy(y, arguments.y, sizeof y, hipMemcpyDeviceToHost));

    int wrong = 0;
    for (int i = 0; i < COUNT; ++i) wrong += y[i] != 3 * i;
    printf("%d of %d values are wrong\n", wrong, COUNT);
    return wrong != 0;
}
