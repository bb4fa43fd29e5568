// The edit distance between a pattern and each of many words. A work-item keeps one row of its table in shared memory.
#include "gpu.h"

#define LONGEST 16

kernel GROUP(64, 1) void edit_distance(int count, int length, global const uchar *pattern,
                                       global const uchar *letters, global const int *starts,
                                       global int *distances) {
  local int table[LONGEST + 1][64];
  int id = get_local_id(0), word = get_group_id(0) * 64 + id;
  if (word >= count)
    return;
  for (int j = 0; j <= length; j++)
    table[j][id] = j;

  for (int i = starts[word]; i < starts[word + 1]; i++) {
    int diagonal = table[0][id]++;
    for (int j = 1; j <= length; j++) {
      int above = table[j][id];
      if (letters[i] == pattern[j - 1])
        table[j][id] = diagonal;
      else
        table[j][id] = 1 + min(diagonal, min(above, table[j - 1][id]));
      diagonal = above;
    }
  }
  distances[word] = table[length][id];
}
