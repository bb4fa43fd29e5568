#define ID __builtin_amdgcn_workitem_id_x()
static float square(float side) { return side * side; }
kernel void sums(global float *out, global const float *in, int count) {
  float sum[2] = {0, 0};
  float kept = in[ID];
  for (int i = 0; i < count; i++) {
    sum[0] += square(in[i + ID]);
    if (in[i] > 3) sum[1] += kept;
  }
  out[ID] = sum[0] * kept + sum[1];
}
