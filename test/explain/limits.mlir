// What limits occupancy, and how far off the next wave is. A compute unit has 64 KiB of LDS and 32 slots.
// RUN: waveloom explain %s --kernel shared | FileCheck %s --check-prefix=SHARED
// RUN: waveloom explain %s --kernel odd_groups | FileCheck %s --check-prefix=GROUPS
// RUN: waveloom explain %s --kernel capped | FileCheck %s --check-prefix=CAPPED
// RUN: waveloom explain %s --kernel 'ns::scale' | FileCheck %s --check-prefix=DEMANGLED
// RUN: waveloom explain %s --kernel 'ns::scale<4>' | FileCheck %s --check-prefix=DEMANGLED
// RUN: waveloom explain %s --json | FileCheck %s --check-prefix=JSON

// JSON: "limited_by": "lds"
// JSON: "limited_by": "group_size"
// JSON: "limited_by": "max_waves"
// JSON: "kernel": "_ZN2ns5scaleILi4EEEvPf"
// JSON: "limited_by": "hardware"

// SHARED:      shared: 3 of 8 waves per SIMD on gfx942, limited by LDS
// SHARED-NEXT: 20000 bytes of LDS
// SHARED-NEXT: 4 waves need at most 16384 bytes of LDS (3616 fewer), in groups of 256
kernel.func @shared(%out: memref<?xf32>, %from: index) attributes {group_size = array<i32: 256, 1, 1>} {
  %tile = kernel.alloc : memref<5000xf32, #kernel.shared>
  %id = kernel.local_id x
  %x = kernel.load %out[%id] : memref<?xf32>
  kernel.store %x, %tile[%id] : memref<5000xf32, #kernel.shared>
  kernel.barrier
  %y = kernel.load %tile[%from] : memref<5000xf32, #kernel.shared>
  kernel.store %y, %out[%id] : memref<?xf32>
  kernel.return
}

// Two groups of 12 waves fit, and a third does not.
// GROUPS: odd_groups: 6 of 8 waves per SIMD on gfx942, limited by the group size
// GROUPS: Whole groups of 768 do not fill the other slots
kernel.func @odd_groups() attributes {group_size = array<i32: 768, 1, 1>} {
  kernel.return
}

// CAPPED: capped: 2 of 8 waves per SIMD on gfx942, limited by its own max_waves
kernel.func @capped() attributes {group_size = array<i32: 64, 1, 1>, max_waves = 2} {
  kernel.return
}

// DEMANGLED: ns::scale<4>(float*): 8 of 8 waves
kernel.func @_ZN2ns5scaleILi4EEEvPf(%out: memref<?xf32>) {
  kernel.return
}
