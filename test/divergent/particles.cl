// Moves particles under gravity in a box, off whose walls they bounce, and adds up the impulse that each gives them.
#include "gpu.h"

kernel GROUP(64, 1) void particles(int count, int steps, float dt, float size, float restitution, global float *xs,
                                   global float *ys, global float *us, global float *vs, global float *impulses) {
  int id = get_group_id(0) * 64 + get_local_id(0);
  if (id >= count)
    return;
  float x = xs[id], y = ys[id], u = us[id], v = vs[id], impulse = 0;
  for (int step = 0; step < steps; step++) {
    v -= 10 * dt;
    x += u * dt;
    y += v * dt;
    if (x < 0) {
      x = -x * restitution;
      impulse -= (1 + restitution) * u;
      u *= -restitution;
    } else if (x > size) {
      x = size - (x - size) * restitution;
      impulse += (1 + restitution) * u;
      u *= -restitution;
    }
    if (y < 0) {
      y = -y * restitution;
      impulse -= (1 + restitution) * v;
      v *= -restitution;
    } else if (y > size) {
      y = size - (y - size) * restitution;
      impulse += (1 + restitution) * v;
      v *= -restitution;
    }
  }
  xs[id] = x;
  ys[id] = y;
  us[id] = u;
  vs[id] = v;
  impulses[id] = impulse;
}
