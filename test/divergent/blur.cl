// The row pass of a separable blur. A group reads four stretches of a row and a halo on each side into shared memory,
// with zeros beyond the image.
#include "gpu.h"

#define SIDE 16
#define STEPS 4
#define RADIUS 4

kernel GROUP(SIDE, 4) void blur(int width, int height, constant float *weights, global const float *image,
                                global float *out) {
  local float tile[4][(STEPS + 2) * SIDE];
  int i = get_local_id(0), j = get_local_id(1);
  int x = (get_group_id(0) * STEPS - 1) * SIDE + i, y = get_group_id(1) * 4 + j;

  for (int step = 0; step < STEPS + 2; step++) {
    int from = x + step * SIDE;
    tile[j][i + step * SIDE] = y < height && from >= 0 && from < width ? image[y * width + from] : 0;
  }
  group_barrier();

  for (int step = 1; step <= STEPS; step++) {
    float sum = 0;
    for (int d = -RADIUS; d <= RADIUS; d++)
      sum += weights[RADIUS + d] * tile[j][i + step * SIDE + d];
    if (y < height && x + step * SIDE < width)
      out[y * width + x + step * SIDE] = sum;
  }
}
