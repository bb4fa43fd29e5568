// The kernels that `waveloom-bench cuda` times. nvcc reads this as it is, and clang with no CUDA headers.
// Each takes an input and an output of `n` words. All results are exact, so every compiler must give the same.

#ifdef __clang__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __shfl_down_sync(members, value, distance) __nvvm_shfl_sync_down_i32(members, value, distance, 31)
#endif

#define KERNEL(name) extern "C" __global__ void name(const unsigned *in, unsigned *out, unsigned n)
#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(stream) {
    unsigned i = GLOBAL_ID;
    if (i < n) out[i] = 3 * in[i] + 1;
}

KERNEL(reduce) {
    __shared__ unsigned partial[8];
    unsigned sum = in[GLOBAL_ID];
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int warp = 1; warp < 8; ++warp) sum += partial[warp];
        out[blockIdx.x] = sum;
    }
}

// A product in tiles of 16 by 16, over 256 columns, of numbers that are small enough for a float to hold each sum.
KERNEL(matmul) {
    __shared__ float a[16][16], b[16][16];
    unsigned x = threadIdx.x % 16, y = threadIdx.x / 16;
    unsigned row = blockIdx.x / 16 * 16 + y, column = blockIdx.x % 16 * 16 + x;
    float sum = 0;
    for (unsigned tile = 0; tile < 256; tile += 16) {
        a[y][x] = in[row * 256 + tile + x] % 16;
        b[y][x] = in[(tile + y) * 256 + column] % 16;
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += a[y][k] * b[k][x];
        __syncthreads();
    }
    out[row * 256 + column] = sum;
}

// Neighbours leave the loop at different times.
KERNEL(collatz) {
    unsigned value = in[GLOBAL_ID] % 100000 + 1, steps = 0;
    for (; value > 1 && steps < 200; ++steps) value = value % 2 ? 3 * value + 1 : value / 2;
    out[GLOBAL_ID] = steps;
}

// One condition guards several steps, which is what merge-cfg looks for.
KERNEL(guards) {
    unsigned i = GLOBAL_ID, sum = in[i];
    bool is_inside = sum % 4 != 0;
#pragma unroll
    for (unsigned k = 1; k <= 8; ++k) {
        if (is_inside) sum += in[(i + 256 * k) & (n - 1)];
        sum = sum * 5 + k;
    }
    out[i] = sum;
}

// Two arms of a divergent branch do the same work on different data, which is what meld looks for.
KERNEL(twins) {
    __shared__ unsigned even[256], odd[256];
    unsigned me = threadIdx.x, value = in[GLOBAL_ID];
    even[me] = value, odd[me] = ~value;
    for (unsigned round = 0; round < 32; ++round) {
        if (value >> round & 1) {
            unsigned old = odd[me];
            odd[me] = (old ^ old >> 15) * 0x2c1b3c6d + round;
        } else {
            unsigned old = even[me];
            even[me] = (old ^ old >> 13) * 0x297a2d39 + value;
        }
    }
    __syncthreads();
    out[GLOBAL_ID] = even[255 - me] ^ odd[me];
}
