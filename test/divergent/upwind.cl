// One step of advection by second-order upwind differences, on a grid whose two outer layers are held fixed.
#include "gpu.h"

kernel GROUP(16, 4) void upwind(int width, int height, float step, global const float *u, global const float *v,
                                global const float *old, global float *next) {
  int x = get_group_id(0) * 16 + get_local_id(0), y = get_group_id(1) * 4 + get_local_id(1);
  if (x >= width || y >= height)
    return;
  int at = y * width + x;
  if (x < 2 || y < 2 || x >= width - 2 || y >= height - 2) {
    next[at] = old[at];
    return;
  }

  float along_x, along_y;
  if (u[at] > 0)
    along_x = 3 * old[at] - 4 * old[at - 1] + old[at - 2];
  else
    along_x = -3 * old[at] + 4 * old[at + 1] - old[at + 2];
  if (v[at] > 0)
    along_y = 3 * old[at] - 4 * old[at - width] + old[at - 2 * width];
  else
    along_y = -3 * old[at] + 4 * old[at + width] - old[at + 2 * width];
  next[at] = old[at] - 0.5f * step * (u[at] * along_x + v[at] * along_y);
}
