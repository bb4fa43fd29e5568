typedef struct { char tag; int3 sides; } Box;

static int volume(Box box) { return box.sides.x * box.sides.y * box.sides.z + box.tag; }

constant int SCALE[4] = {1, 10, 100, 1000};

kernel void k(global int *data) {
  int id = __builtin_amdgcn_workitem_id_x();
  int history[4] = {0};
  for (int i = 0; i <= id; i++)
    history[i] = data[id] + i;
  Box box = {1, (int3)(history[id], history[3 - id] + 1, SCALE[id])};
  data[id] = volume(box);
}
