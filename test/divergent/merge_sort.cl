// One pass of a bottom-up merge sort by key: each work-item merges two sorted runs of `width` records.
#include "gpu.h"

kernel GROUP(64, 1) void merge_sort(int count, int width, global const int *keys, global const float *values,
                                    global int *merged_keys, global float *merged_values) {
  int start = (get_group_id(0) * 64 + get_local_id(0)) * 2 * width;
  if (start >= count)
    return;
  int middle = min(start + width, count), end = min(start + 2 * width, count);
  int left = start, right = middle;
  for (int out = start; out < end; out++) {
    if (left < middle && (right >= end || keys[left] <= keys[right])) {
      merged_keys[out] = keys[left];
      merged_values[out] = values[left];
      left++;
    } else {
      merged_keys[out] = keys[right];
      merged_values[out] = values[right];
      right++;
    }
  }
}
