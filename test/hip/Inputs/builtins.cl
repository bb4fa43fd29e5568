#include "scale.h"

kernel void builtins(global int *out, global float *x, local int *tile) {
  size_t id = get_global_id(0), own = get_local_id(0);
  tile[own] = mul24((int)id, SCALE);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = tile[get_local_size(0) - 1 - own] + 100 * get_global_size(0) + 1000 * get_work_dim();
  x[id] = exp10(x[id]);
}
