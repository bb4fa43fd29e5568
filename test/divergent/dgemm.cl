// C = alpha A B + beta C for row-major matrices of any size. A work-item holds 4 x 4 elements of a 32 x 32 tile.
#include "gpu.h"

#define SIDE 8
#define EACH 4
#define TILE (SIDE * EACH)

kernel GROUP(SIDE, SIDE) void dgemm(int m, int n, int k, double alpha, global const double *a,
                                    global const double *b, double beta, global double *c) {
  local double tile_a[TILE][SIDE], tile_b[SIDE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int row = get_group_id(1) * TILE + y, column = get_group_id(0) * TILE + x;
  double sum[EACH][EACH] = {0};

  for (int base = 0; base < k; base += SIDE) {
    for (int i = 0; i < EACH; i++) {
      int r = row + i * SIDE;
      tile_a[y + i * SIDE][x] = r < m && base + x < k ? a[r * k + base + x] : 0;
    }
    for (int j = 0; j < EACH; j++) {
      int s = column + j * SIDE;
      tile_b[y][x + j * SIDE] = s < n && base + y < k ? b[(base + y) * n + s] : 0;
    }
    group_barrier();
    for (int p = 0; p < SIDE; p++)
      for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
          sum[i][j] += tile_a[y + i * SIDE][p] * tile_b[p][x + j * SIDE];
    group_barrier();
  }

#pragma unroll
  for (int i = 0; i < EACH; i++) {
#pragma unroll
    for (int j = 0; j < EACH; j++) {
      int r = row + i * SIDE, s = column + j * SIDE;
      if (r < m && s < n) {
        if (beta == 0)
          c[r * n + s] = alpha * sum[i][j];
        else
          c[r * n + s] = alpha * sum[i][j] + beta * c[r * n + s];
      }
    }
  }
}
