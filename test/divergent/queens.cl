// Counts the ways to place n queens, by backtracking. Each work-item starts from its own choice for the first two rows.
#include "gpu.h"

#define MOST 12

kernel GROUP(64, 1) void queens(int n, global int *solutions) {
  local uint columns[MOST][64], rising[MOST][64], falling[MOST][64], untried[MOST][64];
  int id = get_local_id(0), start = get_group_id(0) * 64 + id;
  if (start >= n * n)
    return;
  uint board = (1u << n) - 1, first = 1u << start / n, second = 1u << start % n;
  int found = 0, row = 2;

  if (!(second & (first | first << 1 | first >> 1))) {
    columns[2][id] = first | second;
    rising[2][id] = first << 2 | second << 1;
    falling[2][id] = first >> 2 | second >> 1;
    untried[2][id] = board & ~(columns[2][id] | rising[2][id] | falling[2][id]);
    while (row >= 2) {
      uint choices = untried[row][id];
      if (choices == 0) {
        row--;
      } else if (row == n - 1) {
        found++;
        row--;
      } else {
        uint queen = choices & -choices;
        untried[row][id] = choices ^ queen;
        uint down = columns[row][id] | queen;
        uint up_left = (rising[row][id] | queen) << 1, up_right = (falling[row][id] | queen) >> 1;
        row++;
        columns[row][id] = down;
        rising[row][id] = up_left;
        falling[row][id] = up_right;
        untried[row][id] = board & ~(down | up_left | up_right);
      }
    }
  }
  solutions[start] = found;
}
