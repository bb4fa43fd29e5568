#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include <assert.h>

struct Range {
  int first, step;
};
struct Twice {
  __device__ Twice(int half);
  int value;
};
struct Sums {
  int values[6];
};

__device__ int calls;
__device__ int table[4] = {10, 20, 30, 40};
__device__ int *cursor = &table[2];
__constant__ int factor = SCALE;

// Without optimisation, this constructor is called through an alias.
__device__ Twice::Twice(int half) : value(2 * half) {}

__device__ __noinline__ Sums doubled(Sums sums) {
  for (int &value : sums.values) value = Twice(value).value;
  return sums;
}

extern "C" __global__ void features(int *out, float *roots, double *sines, Range range) {
  extern __shared__ int dynamic[];
  const int id = threadIdx.x, size = blockDim.x;
  assert(size == 4 && __any(id == 3));
  asm volatile("" ::: "memory");
  if (range.step < 0) printf("a step of %d\n", range.step);

  dynamic[id] = range.first + id * range.step;
  atomicAdd(&calls, 1);
  __syncthreads();
  Sums sums = {};
  sums.values[id] = dynamic[size - 1 - id];

  out[id] = doubled(sums).values[id] * factor + *cursor;
  out[4 + id] = __shfl_xor(id, 1) + 10 * __popcll(__ballot(id < 3)) + 100 * atomicAdd(&calls, 0);
  roots[id] = powf(roots[id], 0.5f);
  sines[id] = sin(sines[id]);
}
