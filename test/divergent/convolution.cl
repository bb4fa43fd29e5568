// A 3 x 3 convolution of an image that is taken to be zero outside its borders.
#include "gpu.h"

kernel GROUP(16, 4) void convolution(int width, int height, global const float *restrict weights,
                                     global const float *restrict image, global float *restrict out) {
  int x = get_group_id(0) * 16 + get_local_id(0), y = get_group_id(1) * 4 + get_local_id(1);
  if (x >= width || y >= height)
    return;
  float sum = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++)
      if (y + j >= 0 && y + j < height && x + i >= 0 && x + i < width)
        sum += weights[(j + 1) * 3 + i + 1] * image[(y + j) * width + x + i];
  out[y * width + x] = sum;
}
