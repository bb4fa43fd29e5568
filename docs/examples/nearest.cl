// Labels each point with the nearest of 32 centres, which the group first copies to local memory.
#define CENTRES 32

__kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void nearest(__global const float4 *centres, __global const float4 *points, __global int *labels, int count) {
    __local float4 tile[CENTRES];
    int me = get_local_id(0);
    if (me < CENTRES)
        tile[me] = centres[me];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = me; i < count; i += 256) {
        float4 point = points[i];
        float least = INFINITY;
        int label = 0;
#pragma unroll
        for (int c = 0; c < CENTRES; c++) {
            float4 centre = tile[c];
            float3 d = point.xyz - centre.xyz;
            float distance = d.x * d.x + d.y * d.y + d.z * d.z;
            label = distance < least ? c : label;
            least = fmin(distance, least);
        }
        labels[i] = label;
    }
}
