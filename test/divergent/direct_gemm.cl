// C = alpha A B + beta C for row-major matrices of any size, straight from global memory. A work-item holds 4 x 4
// elements in registers, and guards each load and store against the edges.
#include "gpu.h"

#define SIDE 8
#define EACH 4

kernel GROUP(SIDE, SIDE) void direct_gemm(int m, int n, int k, double alpha, global const double *restrict a,
                                          global const double *restrict b, double beta, global double *restrict c) {
  int row = (get_group_id(1) * SIDE + get_local_id(1)) * EACH;
  int column = (get_group_id(0) * SIDE + get_local_id(0)) * EACH;
  double sum[EACH][EACH] = {0};

  for (int p = 0; p < k; p++) {
    double from_a[EACH], from_b[EACH];
    for (int i = 0; i < EACH; i++)
      from_a[i] = row + i < m ? a[(row + i) * k + p] : 0;
    for (int j = 0; j < EACH; j++)
      from_b[j] = column + j < n ? b[p * n + column + j] : 0;
    for (int i = 0; i < EACH; i++)
      for (int j = 0; j < EACH; j++)
        sum[i][j] += from_a[i] * from_b[j];
  }

#pragma unroll
  for (int i = 0; i < EACH; i++) {
#pragma unroll
    for (int j = 0; j < EACH; j++) {
      if (row + i < m && column + j < n) {
        int at = (row + i) * n + column + j;
        c[at] = beta == 0 ? alpha * sum[i][j] : alpha * sum[i][j] + beta * c[at];
      }
    }
  }
}
