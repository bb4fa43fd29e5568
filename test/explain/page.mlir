// The page, in a browser. Inputs/probe.js uses it as a reader would, and writes what it sees.
// REQUIRES: chromium
// RUN: waveloom explain %s --html page.html
// RUN: cp page.html probed.html && echo '<script>' >> probed.html && cat %S/Inputs/probe.js >> probed.html && echo '</script>' >> probed.html
// RUN: %S/Inputs/browse --window-size=1400,1200 --dump-dom probed.html | FileCheck %s --match-full-lines

// CHECK:      kernels: 2
// CHECK-NEXT: name: </script><img src=x onerror=alert(1)>
// CHECK-NEXT: elements from the input: 0
// CHECK-NEXT: requests: 0
// CHECK-NEXT: clicked source: %square = arith.mulf {{.*}} // </script><img src=x onerror=alert(2)><!--
// CHECK-NEXT: clicked ir: {{.*}} gcn.v_mul_f32 {{.*}}
// CHECK-NEXT: clicked assembly: {{.*}} v_mul_f32_e32 {{.*}}
// CHECK-NEXT: clicked node: {{.*}} v_mul_f32
// CHECK-NEXT: at cfg: {{.*}} arith.mulf {{.*}}
// CHECK-NEXT: from assembly: kernel.store %square{{.*}}
// CHECK-NEXT: by key: %square = arith.mulf {{.*}}
// CHECK-NEXT: divergent blocks: 1, in a region: 1
// CHECK-NEXT: edges: chain data glue
// CHECK-NEXT: plotted: true
// CHECK-NEXT: themes differ: true
// CHECK-NEXT: second kernel: second
// CHECK-NEXT: errors: 0
kernel.func @"</script><img src=x onerror=alert(1)>"(%data: memref<?xf32>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %id = kernel.global_id x
  kernel.for %turn = %c0 to %count step %c1 {
    %x = kernel.load %data[%id] : memref<?xf32>
    %is_below = arith.cmpi ult, %id, %turn : index
    kernel.if %is_below {
      %square = arith.mulf %x, %x : f32 // </script><img src=x onerror=alert(2)><!--
      kernel.store %square, %data[%turn] : memref<?xf32>
    }
  } {unroll = 1}
  kernel.return
}

kernel.func @second() {
  kernel.return
}
