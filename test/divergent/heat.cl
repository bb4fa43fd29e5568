// One step of heat diffusion on a plate with insulated borders: a five-point stencil on a tile with a halo.
#include "gpu.h"

#define TILE 16

kernel GROUP(TILE, TILE) void heat(int width, int height, float rate, global const float *old, global float *next) {
  local float tile[TILE + 2][TILE + 2];
  int i = get_local_id(0), j = get_local_id(1);
  int x = get_group_id(0) * TILE + i, y = get_group_id(1) * TILE + j;
  int at = y * width + x;
  bool inside = x < width && y < height;

  if (inside) {
    float here = old[at];
    tile[j + 1][i + 1] = here;
    if (i == 0)
      tile[j + 1][0] = x > 0 ? old[at - 1] : here;
    else if (i == TILE - 1 || x == width - 1)
      tile[j + 1][i + 2] = x < width - 1 ? old[at + 1] : here;
    if (j == 0)
      tile[0][i + 1] = y > 0 ? old[at - width] : here;
    else if (j == TILE - 1 || y == height - 1)
      tile[j + 2][i + 1] = y < height - 1 ? old[at + width] : here;
  }
  group_barrier();

  if (inside) {
    float here = tile[j + 1][i + 1];
    float around = tile[j + 1][i] + tile[j + 1][i + 2] + tile[j][i + 1] + tile[j + 2][i + 1];
    next[at] = here + rate * (around - 4 * here);
  }
}
