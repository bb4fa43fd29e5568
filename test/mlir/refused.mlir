// What arith and math can say, but the back end cannot compile, is refused where it stands.
// DEFINE: %{with} = not waveloom compile - -o %t.o 2>&1 | FileCheck %s -DWHAT=
// RUN: sed 's/^ *OP$/%%r = arith.truncf %%d upward : f64 to f32/' %s | %{with}"only if it rounds to nearest even"
// RUN: sed 's/^ *OP$/%%q = arith.constant 1.0 : f8E5M2 %%r = arith.extf %%q : f8E5M2 to f32/' %s | %{with}"the type f8E5M2"
// RUN: sed 's/^ *OP$/%%q = arith.constant -1 : i256 %%r = arith.sitofp %%q : i256 to f32/' %s | %{with}"at most 128 bits"

// CHECK: :[[@LINE+3]]:{{[0-9]+}}: error: {{.*}}[[WHAT]]
kernel.func @k(%out: memref<1xf32>, %x: f32, %d: f64) {
  %zero = arith.constant 0 : index
  OP
  kernel.store %r, %out[%zero] : memref<1xf32>
  kernel.return
}
