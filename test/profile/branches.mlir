// Each decision follows the counts, on a kernel of the gpu dialect. The lanes below the first argument take the first arm.

// RUN: sed 's/LANES/64/' %S/Inputs/branches.launch.json > %t.whole.launch
// RUN: sed 's/LANES/32/' %S/Inputs/branches.launch.json > %t.half.launch
// RUN: sed 's/LANES/0/' %S/Inputs/branches.launch.json > %t.none.launch
// RUN: waveloom run %s --launch %t.whole.launch --write-profile %t.whole
// RUN: waveloom run %s --launch %t.half.launch --write-profile %t.half
// RUN: waveloom run %s --launch %t.none.launch --write-profile %t.none

// Where no wave parts, melding would only add selects.
// RUN: waveloom compile %s --emit cfg --remarks --profile %t.half 2>&1 | FileCheck %s --check-prefix=PARTED
// RUN: waveloom compile %s --emit cfg --remarks --profile %t.whole 2>&1 | FileCheck %s --check-prefixes=AGREED,FIRST
// RUN: waveloom compile %s --emit cfg --remarks --profile %t.none 2>&1 | FileCheck %s --check-prefixes=AGREED,SECOND
// PARTED: meld: fused the arms
// AGREED: meld: not melded

// The usual arm stands last.
// FIRST: arith.minnumf
// FIRST: arith.maxnumf
// SECOND: arith.maxnumf
// SECOND: arith.minnumf

gpu.module @kernels {
  gpu.func @branches(%lanes: index, %a: memref<64xf32>, %b: memref<64xf32>) kernel {
    %id = gpu.thread_id x
    %one = arith.constant 1.0 : f32
    %is_low = arith.cmpi ult, %id, %lanes : index
    scf.if %is_low {
      %x = memref.load %a[%id] : memref<64xf32>
      %y = arith.maxnumf %x, %one : f32
      memref.store %y, %b[%id] : memref<64xf32>
    } else {
      %x = memref.load %b[%id] : memref<64xf32>
      %y = arith.minnumf %x, %one : f32
      memref.store %y, %a[%id] : memref<64xf32>
    }
    gpu.return
  }
}
