// What HIP 5's headers expect of the device libraries, and later libraries no longer have.

#define FENCE(SCOPE)                                                                \
  switch (order) {                                                                  \
  case __ATOMIC_RELAXED: return;                                                    \
  case __ATOMIC_ACQUIRE: __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, SCOPE); return;   \
  case __ATOMIC_RELEASE: __builtin_amdgcn_fence(__ATOMIC_RELEASE, SCOPE); return;   \
  case __ATOMIC_ACQ_REL: __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, SCOPE); return;   \
  default: __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, SCOPE); return;                 \
  }

// It orders every address space, whatever the flags say.
__attribute__((always_inline)) void __atomic_work_item_fence(uint flags, int order, int scope) {
  switch (scope) {
  case __OPENCL_MEMORY_SCOPE_WORK_ITEM: return;
  case __OPENCL_MEMORY_SCOPE_SUB_GROUP: FENCE("wavefront")
  case __OPENCL_MEMORY_SCOPE_WORK_GROUP: FENCE("workgroup")
  case __OPENCL_MEMORY_SCOPE_DEVICE: FENCE("agent")
  default: FENCE("")
  }
}
