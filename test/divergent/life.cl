// One generation of Conway's game of life, on a board with nothing alive beyond its borders.
#include "gpu.h"

kernel GROUP(64, 1) void life(int width, int height, global const uchar *old, global uchar *next) {
  int x = get_group_id(0) * 64 + get_local_id(0), y = get_group_id(1);
  if (x >= width)
    return;
  int around = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++)
      if ((i || j) && x + i >= 0 && x + i < width && y + j >= 0 && y + j < height)
        around += old[(y + j) * width + x + i];
  next[y * width + x] = around == 3 || (around == 2 && old[y * width + x]);
}
