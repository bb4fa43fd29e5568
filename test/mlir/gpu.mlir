// MLIR reads both of our forms as it reads the source, and we read both of its forms as we read the source.
// REQUIRES: mlir-opt-22
// DEFINE: %{mlir} = mlir-opt-22 --allow-unregistered-dialect
// DEFINE: %{ours} = waveloom opt --allow-unregistered-dialect
// RUN: %{mlir} %s --mlir-print-op-generic -o %t.generic
// RUN: %{ours} %s -o %t.ours
// RUN: %{mlir} %t.ours --mlir-print-op-generic | diff - %t.generic
// RUN: %{ours} %t.generic --mlir-print-op-generic | %{mlir} --mlir-print-op-generic | diff - %t.generic
// RUN: %{mlir} %s -o %t.theirs
// RUN: %{ours} %t.theirs | diff - %t.ours
// RUN: %{ours} %t.generic | diff - %t.ours
// But for the names of values, the custom forms are the same text.
// DEFINE: %{unnamed} = sed -E -e 's/%%[A-Za-z0-9_-]+(#[0-9]+|:[0-9]+)?/V/g' -e 's/^( *)[V, ]+ = /\1/' -e 's| *//.*||' -e 's/ +/ /g' -e 's/ $//' -e '/^$/d'
// RUN: %{unnamed} %t.ours > %t.unnamed
// RUN: %{unnamed} %t.theirs | diff - %t.unnamed

module attributes {gpu.container_module} {
  gpu.module @kernels [#rocdl.target<chip = "gfx942">] {
    builtin.module {
    }
    gpu.func @k(%out: memref<?xf32>, %x: f32) workgroup(%tile : memref<8xf32, #gpu.address_space<workgroup>>)
        private(%own : memref<2xi32, #gpu.address_space<private>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>} {
      %t = gpu.thread_id x upper_bound 64
      %b = gpu.block_id y
      %g = gpu.global_id z
      %d = gpu.block_dim x
      %n = gpu.grid_dim x
      %l = gpu.lane_id
      %s = gpu.subgroup_size : index
      %one = arith.constant 1 : i32
      %other, %valid = gpu.shuffle xor %x, %one, %one : f32
      %first = gpu.subgroup_broadcast %x, first_active_lane : f32
      %part = gpu.subgroup_reduce add %x cluster(size = 4, stride = 2) : (f32) -> f32
      %most = gpu.subgroup_reduce maxnumf %x uniform : (f32) -> f32
      %all = gpu.all_reduce mul %x {} : (f32) -> f32
      %any = gpu.all_reduce %x uniform {
      ^bb0(%left: f32, %right: f32):
        gpu.yield %left : f32
      } : (f32) -> f32
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.barrier
      gpu.printf "%f\0A", %x : f32
      gpu.return
    }
  }

  func.func @host(%n: index, %wide: i64, %size: i32, %x: f32, %host: memref<?xf32>) {
    %start = gpu.wait async
    %buffer, %made = gpu.alloc async [%start] host_shared (%n) : memref<?xf32>
    gpu.memcpy %buffer, %host : memref<?xf32>, memref<?xf32>
    %filled = gpu.memset async [%made] %buffer, %x : memref<?xf32>, f32
    %done = gpu.launch_func async [%filled] @kernels::@k blocks in (%n, %n, %n) threads in (%n, %n, %n)
        dynamic_shared_memory_size %size args(%buffer : memref<?xf32>, %x : f32)
    gpu.launch_func @kernels::@k clusters in (%wide, %wide, %wide) blocks in (%wide, %wide, %wide)
        threads in (%wide, %wide, %wide) : i64 args(%buffer : memref<?xf32>, %x : f32)
    gpu.wait [%done]
    gpu.launch clusters(%c0, %c1, %c2) in (%e0 = %n, %e1 = %n, %e2 = %n)
        blocks(%b0, %b1, %b2) in (%g0 = %n, %g1 = %n, %g2 = %n)
        threads(%t0, %t1, %t2) in (%s0 = %n, %s1 = %n, %s2 = %n)
        workgroup(%tile : memref<8xf32, #gpu.address_space<workgroup>>) {
      "foo.use"(%c0, %e1, %b2, %g0, %t1, %s2) : (index, index, index, index, index, index) -> ()
      gpu.terminator
    }
    gpu.dealloc %buffer : memref<?xf32>
    return
  }
}
