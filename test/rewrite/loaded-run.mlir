// A loaded dialect runs by its meaning, and gives the same once it is compiled.
// DEFINE: %{run} = waveloom run %s --rules %S/Inputs/fixed.loom --launch %S/Inputs/fixed.launch.json
// RUN: %{run} --on interpreter --lower-with fx-effects | FileCheck %s
// RUN: %{run} --lower-with lower-fx | FileCheck %s
// CHECK: k: ok, 8 values match

// RUN: waveloom compile --rules %S/Inputs/fixed.loom --lower-with 'kernel.func(fx-effects,fx-arithmetic)' --print-pipeline | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: builtin.module(kernel.func(fx-effects{analysis-only=false},fx-arithmetic{analysis-only=false}),
// RUN: not waveloom compile %s --rules %S/Inputs/fixed.loom -o %t 2>&1 | FileCheck %s --check-prefix=UNLOWERED
// UNLOWERED: error: {{.*}}'fx.

// out[i] = rotate(floor(i * i / 2), 29)
kernel.func @k(%out: memref<?xi32>) {
  %i = fx.id x
  %n = arith.index_cast %i : index to i32
  %x = fx.from_int %n
  %half = fx.halve %x
  %product = fx.mul %x, %half
  %whole = fx.floor %product
  %rotated = fx.rotate %whole, 29 : i32
  fx.put %rotated, %out[%i] : memref<?xi32>
  kernel.return
}
