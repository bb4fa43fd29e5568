// For each query, counts the keys below it in a binary search tree whose nodes know the size of their left subtree.
#include "gpu.h"

kernel GROUP(64, 1) void tree_rank(int count, global const int *keys, global const int *left,
                                   global const int *right, global const int *left_size,
                                   global const int *queries, global int *ranks) {
  int id = get_group_id(0) * 64 + get_local_id(0);
  if (id >= count)
    return;
  int query = queries[id], rank = 0;
  for (int node = 0; node >= 0;) {
    if (query <= keys[node]) {
      node = left[node];
    } else {
      rank += left_size[node] + 1;
      node = right[node];
    }
  }
  ranks[id] = rank;
}
