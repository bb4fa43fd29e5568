// Three kernels, each with one cause of its registers. Each cause's line ends with its name.
#define KERNEL __kernel __attribute__((reqd_work_group_size(256, 1, 1)))

KERNEL void hoisted_table(__global const float *restrict tables, __global const float *restrict in,
                          __global float *restrict out, int count) {
    int id = get_global_id(0);
    float sum = 0;
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        float x = in[i * 4096 + id], y = 0;
#pragma unroll
        for (int k = 0; k < 80; k++) {
            float coefficient = tables[id * 80 + k]; // TABLE
            y = y * x + coefficient;
        }
        sum += y;
    }
    out[id] = sum;
}

KERNEL void wide_accumulator(__global const float *restrict weights, __global const float *restrict in,
                             __global float *restrict out, int count) {
    int id = get_global_id(0);
    float sums[80] = {0};
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        float x = in[i * 4096 + id];
#pragma unroll
        for (int k = 0; k < 80; k++)
            sums[k] += weights[i * 80 + k] * x; // ACCUMULATOR
    }
#pragma unroll
    for (int k = 0; k < 80; k++)
        out[k * 4096 + id] = sums[k];
}

KERNEL void long_lived_load(__global float *state, __global float *work, int count) {
    int id = get_global_id(0);
    float saved[80];
#pragma unroll
    for (int k = 0; k < 80; k++)
        saved[k] = state[id * 80 + k]; // LOAD
#pragma unroll 1
    for (int i = 0; i < count; i++)
        work[i * 4096 + id] *= 3;
#pragma unroll
    for (int k = 0; k < 80; k++)
        state[id * 80 + k] = saved[79 - k]; // USE
}
