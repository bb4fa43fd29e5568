// The streaming step of a D2Q5 lattice Boltzmann method on a torus. What would come from a solid cell bounces back.
#include "gpu.h"

kernel GROUP(16, 4) void lattice(int width, int height, global const uchar *solid, global const float *old,
                                 global float *next) {
  const int along_x[5] = {0, 1, 0, -1, 0}, along_y[5] = {0, 0, 1, 0, -1}, opposite[5] = {0, 3, 4, 1, 2};
  int x = get_group_id(0) * 16 + get_local_id(0), y = get_group_id(1) * 4 + get_local_id(1);
  if (x >= width || y >= height)
    return;
  int at = y * width + x, cells = width * height;
  if (solid[at])
    return;

#pragma unroll
  for (int d = 0; d < 5; d++) {
    int from_x = x - along_x[d], from_y = y - along_y[d];
    if (from_x < 0)
      from_x += width;
    else if (from_x >= width)
      from_x -= width;
    if (from_y < 0)
      from_y += height;
    else if (from_y >= height)
      from_y -= height;
    int from = from_y * width + from_x;
    if (solid[from])
      next[d * cells + at] = old[opposite[d] * cells + at];
    else
      next[d * cells + at] = old[d * cells + from];
  }
}
