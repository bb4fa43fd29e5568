// The few OpenCL built-in functions that the kernels use, from clang's own, so that no device library is needed.

typedef unsigned char uchar;
typedef unsigned int uint;

#define GROUP(x, y) __attribute__((reqd_work_group_size(x, y, 1)))

#define get_local_id(d) ((int)((d) ? __builtin_amdgcn_workitem_id_y() : __builtin_amdgcn_workitem_id_x()))
#define get_group_id(d) ((int)((d) ? __builtin_amdgcn_workgroup_id_y() : __builtin_amdgcn_workgroup_id_x()))
#define min(a, b) __builtin_elementwise_min(a, b)
#define max(a, b) __builtin_elementwise_max(a, b)

static inline void group_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
