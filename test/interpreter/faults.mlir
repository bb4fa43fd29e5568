// Each fault names its op, and the first work-item that meets it.

// DEFINE: %{kernel} = absent
// DEFINE: %{run} = echo '{"kernel": "%{kernel}", "grid": [1, 1, 1], "block": [2, 1, 1],' \
// DEFINE:   '"args": [{"type": "i32", "count": 1}]}' > %t && not waveloom run %s --launch %t --on interpreter
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix ABSENT
// ABSENT: error: no kernel is named 'absent'; the module has: wrong_kind, wrong_size, poison_branch,

// REDEFINE: %{kernel} = wrong_kind
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix WRONG-KIND
// WRONG-KIND: error: the launch must give a value of 4 bytes for argument 0
kernel.func @wrong_kind(%a: f32) {
  kernel.return
}

// REDEFINE: %{kernel} = wrong_size
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix WRONG-SIZE
// WRONG-SIZE: error: the kernel requires groups of [1, 2, 1], but the launch's block is [2, 1, 1]
kernel.func @wrong_size(%a: memref<i32>) attributes {group_size = array<i32: 1, 2, 1>} {
  kernel.return
}

// REDEFINE: %{kernel} = poison_branch
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix POISON-BRANCH
cfg.func @poison_branch(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %greatest = arith.constant 0x7fffffff : i32
  %sum = arith.addi %greatest, %id overflow<nsw> : i32
  %is_odd = arith.trunci %sum : i32 to i1
  // POISON-BRANCH: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the condition is poison (in kernel 'poison_branch', group (0, 0, 0), work-item (1, 0, 0))
  cfg.cond_br %is_odd, ^next, ^next
^next:
  cfg.return
}

// REDEFINE: %{kernel} = poison_address
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix POISON-ADDRESS
cfg.func @poison_address(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %greatest = arith.constant 0x7fffffff : i32
  %sum = arith.addi %greatest, %id overflow<nsw> : i32
  %none = arith.subi %sum, %sum : i32
  %place = cfg.ptr_add %out, %none * 4 : !cfg.ptr<global>, i32
  // POISON-ADDRESS: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the address is poison (in kernel 'poison_address', group (0, 0, 0), work-item (1, 0, 0))
  cfg.store %id, %place {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
// RUN: waveloom run %s --launch %t --on interpreter --ignore-poison

// REDEFINE: %{kernel} = division
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix DIVISION
cfg.func @division(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  // DIVISION: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: division by zero (in kernel 'division', group (0, 0, 0), work-item (0, 0, 0))
  %quotient = arith.divui %id, %id : i32
  cfg.return
}

// REDEFINE: %{kernel} = past_global
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix PAST-GLOBAL
cfg.func @past_global(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %place = cfg.ptr_add %out, %id * 4 : !cfg.ptr<global>, i32
  // PAST-GLOBAL: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: 4-byte access at {{.*}} is out of bounds: offset 4 in argument 0, of 4 bytes (in kernel 'past_global', group (0, 0, 0), work-item (1, 0, 0))
  cfg.store %id, %place {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}

// REDEFINE: %{kernel} = past_private
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix PAST-PRIVATE
cfg.func @past_private(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %first = cfg.alloca {size = 4, align = 4} : !cfg.ptr<private>
  %second = cfg.alloca {size = 4, align = 4} : !cfg.ptr<private>
  %place = cfg.ptr_add %first, %id * 4 : !cfg.ptr<private>, i32
  // PAST-PRIVATE: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: 4-byte access is out of bounds: offset 4 in 4 bytes of private memory (in kernel 'past_private', group (0, 0, 0), work-item (1, 0, 0))
  cfg.store %id, %place {align = 4} : i32, !cfg.ptr<private>
  cfg.return
}

// REDEFINE: %{kernel} = past_dimension
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix PAST-DIMENSION
kernel.func @past_dimension(%out: memref<?x1xi8>) {
  %c0 = arith.constant 0 : index
  %id = kernel.local_id x
  // PAST-DIMENSION: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: index 1 is out of bounds in dimension 1, of size 1 (in kernel 'past_dimension', group (0, 0, 0), work-item (1, 0, 0))
  %value = kernel.load %out[%c0, %id] : memref<?x1xi8>
  kernel.return
}

// REDEFINE: %{kernel} = misaligned
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix MISALIGNED
cfg.func @misaligned(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %place = cfg.ptr_add %out, %id * 1 : !cfg.ptr<global>, i32
  // MISALIGNED: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the address {{.*}} lacks the stated alignment of 2 (in kernel 'misaligned', group (0, 0, 0), work-item (1, 0, 0))
  %value = cfg.load %place {align = 2} : !cfg.ptr<global> -> i16
  cfg.return
}

// REDEFINE: %{kernel} = disagreement
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix DISAGREEMENT
cfg.func @disagreement(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  // DISAGREEMENT: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the active lanes disagree on which lane to read (in kernel 'disagreement', group (0, 0, 0), work-item (1, 0, 0))
  %value = cfg.read_lane %id, %id : i32
  cfg.return
}

// REDEFINE: %{kernel} = no_way
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix NO-WAY
cfg.func @no_way(%out: !cfg.ptr<global>) attributes {kernel} {
  // NO-WAY: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: an unreachable op is reached (in kernel 'no_way', group (0, 0, 0), work-item (0, 0, 0))
  cfg.unreachable
}

// REDEFINE: %{kernel} = endless
// RUN: %{run} --max-steps 1000 2>&1 | FileCheck %s --check-prefix ENDLESS
cfg.func @endless(%out: !cfg.ptr<global>) attributes {kernel} {
  // ENDLESS: error: the group is still running after 1000 steps
  cfg.br ^loop
^loop:
  cfg.br ^loop
}

// REDEFINE: %{kernel} = bottomless
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix BOTTOMLESS
cfg.func @descend() {
  cfg.call @descend() : () -> ()
  cfg.return
}
cfg.func @bottomless(%out: !cfg.ptr<global>) attributes {kernel} {
  // BOTTOMLESS: error: calls nest more than 1024 deep (in kernel 'bottomless', group (0, 0, 0), work-item (0, 0, 0))
  cfg.call @descend() : () -> ()
  cfg.return
}

// REDEFINE: %{kernel} = huge
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix HUGE
cfg.func @huge(%out: !cfg.ptr<global>) attributes {kernel} {
  // HUGE: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the interpreter has room for 1048576 bytes of shared memory
  %all = cfg.alloca {size = 4000000000, align = 4} : !cfg.ptr<shared>
  cfg.return
}

// REDEFINE: %{kernel} = wide
// RUN: %{run} 2>&1 | FileCheck %s --check-prefix WIDE
cfg.func @wide(%out: !cfg.ptr<global>) attributes {kernel} {
  // WIDE: faults.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the interpreter has no integers of more than 128 bits
  %value = cfg.undef : i256
  cfg.return
}
