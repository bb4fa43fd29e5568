// The panel step of a blocked LU factorisation, whose top left block is already factorised. Half of a group solves for
// columns of U to the right of that block, and the other half for rows of L below it.
#include "gpu.h"

#define BLOCK 32

kernel GROUP(2 * BLOCK, 1) void lu(int n, global float *a) {
  local float corner[BLOCK][BLOCK + 1], upper[BLOCK][BLOCK + 1], lower[BLOCK][BLOCK + 1];
  int id = get_local_id(0), lane = id % BLOCK;
  int offset = (get_group_id(0) + 1) * BLOCK;

  for (int i = id / BLOCK; i < BLOCK; i += 2)
    corner[i][lane] = a[i * n + lane];
  if (id < BLOCK) {
    for (int i = 0; i < BLOCK; i++)
      upper[i][lane] = a[i * n + offset + lane];
  } else {
    for (int i = 0; i < BLOCK; i++)
      lower[i][lane] = a[(offset + i) * n + lane];
  }
  group_barrier();

  if (id < BLOCK) {
    for (int i = 1; i < BLOCK; i++) {
      float value = upper[i][lane];
      for (int j = 0; j < i; j++)
        value -= corner[i][j] * upper[j][lane];
      upper[i][lane] = value;
    }
  } else {
    for (int i = 0; i < BLOCK; i++) {
      float value = lower[lane][i];
      for (int j = 0; j < i; j++)
        value -= lower[lane][j] * corner[j][i];
      lower[lane][i] = value / corner[i][i];
    }
  }
  group_barrier();

  if (id < BLOCK) {
    for (int i = 0; i < BLOCK; i++)
      a[i * n + offset + lane] = upper[i][lane];
  } else {
    for (int i = 0; i < BLOCK; i++)
      a[(offset + i) * n + lane] = lower[i][lane];
  }
}
