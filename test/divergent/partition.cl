// The partition step of a quicksort by key: each work-item splits one segment about a pivot, from both ends inwards.
#include "gpu.h"

kernel GROUP(64, 1) void partition(int segments, global const int *starts, global const int *keys,
                                   global const float *values, global int *split_keys, global float *split_values,
                                   global int *boundaries) {
  int segment = get_group_id(0) * 64 + get_local_id(0);
  if (segment >= segments)
    return;
  int start = starts[segment], end = starts[segment + 1];
  int pivot = keys[(start + end) / 2], low = start, high = end;
  for (int i = start; i < end; i++) {
    int key = keys[i];
    if (key < pivot) {
      split_keys[low] = key;
      split_values[low] = values[i];
      low++;
    } else {
      high--;
      split_keys[high] = key;
      split_values[high] = values[i];
    }
  }
  boundaries[segment] = low;
}
