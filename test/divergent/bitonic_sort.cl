// Each group sorts its keys in shared memory with a bitonic network.
#include "gpu.h"

#define SIZE 256

kernel GROUP(SIZE, 1) void bitonic_sort(global int *keys) {
  local int tile[SIZE];
  int id = get_local_id(0);
  keys += get_group_id(0) * SIZE;
  tile[id] = keys[id];
  group_barrier();

  for (int run = 2; run <= SIZE; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      int partner = id ^ distance;
      if (partner > id) {
        if ((id & run) == 0) {
          if (tile[id] > tile[partner]) {
            int larger = tile[id];
            tile[id] = tile[partner];
            tile[partner] = larger;
          }
        } else {
          if (tile[id] < tile[partner]) {
            int smaller = tile[id];
            tile[id] = tile[partner];
            tile[partner] = smaller;
          }
        }
      }
      group_barrier();
    }
  }
  keys[id] = tile[id];
}
