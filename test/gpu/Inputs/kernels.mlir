// Each kernel takes 64 threads. check.py gives its launch, and what it must compute.

!shared = memref<64xi32, #gpu.address_space<workgroup>>
!strided = memref<?x?xi32, strided<[?, ?], offset: ?>>

module attributes {gpu.container_module} {
  func.func @host(%in: memref<64xi32>, %out: memref<64x8xi32>) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @kernels::@indices blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%in : memref<64xi32>, %out : memref<64x8xi32>)
    return
  }

  gpu.module @kernels {
    memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>

    func.func @put(%out: memref<64x8xi32>, %column: index, %value: i32) {
      %t = gpu.thread_id x
      memref.store %value, %out[%t, %column] : memref<64x8xi32>
      return
    }

    func.func @put_all(%out: memref<64x8xi32>, %values: vector<2x4xi32>) {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %row = vector.shape_cast %values : vector<2x4xi32> to vector<8xi32>
      vector.store %row, %out[%t, %c0] : memref<64x8xi32>, vector<8xi32>
      return
    }

    func.func @own(%in: memref<64xi32>) -> i32 {
      %t = gpu.thread_id x
      %x = memref.load %in[%t] : memref<64xi32>
      return %x : i32
    }

    // No kernel calls it, so it need not be supported.
    func.func @unused() {
      gpu.printf "hello"
      return
    }

    gpu.func @indices(%in: memref<64xi32>, %out: memref<64x8xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %i = index.casts %x : i32 to index
      %n = gpu.block_dim x
      %c3 = index.constant 3
      %0 = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%i)
      %1 = affine.apply affine_map<(d0) -> (d0 ceildiv 4 + d0 floordiv 8)>(%i)
      %2 = affine.apply affine_map<(d0) -> (d0 mod 5 - (d0 mod 8) * 10)>(%i)
      %3 = affine.min affine_map<(d0)[s0] -> (d0, -d0 + s0 - 60, 3)>(%i)[%n]
      %4 = affine.max affine_map<(d0) -> (d0 * 2, -4)>(%i)
      %5 = index.ceildivs %i, %c3
      %less = index.cmp slt(%i, %c3)
      %6 = arith.select %less, %n, %c3 : index
      %bits = index.sizeof
      %7 = index.sub %bits, %i
      %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<2x4xindex>
      %narrow = arith.index_cast %all : vector<2x4xindex> to vector<2x4xi32>
      func.call @put_all(%out, %narrow) : (memref<64x8xi32>, vector<2x4xi32>) -> ()
      gpu.return
    }

    gpu.func @exact(%in: memref<64xi32>, %out: memref<64x8xi32>) kernel {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %c = arith.constant -3 : i32
      %big = arith.constant 2000000000 : i32
      %0 = math.ipowi %c, %x : i32
      %1 = arith.floordivsi %x, %c : i32
      %2 = arith.ceildivui %x, %big : i32
      %low, %3 = arith.mulsi_extended %x, %big : i32
      %sum, %carry = arith.addui_extended %x, %big : i32, i1
      %4 = arith.extui %carry : i1 to i32
      %f = arith.sitofp %x : i32 to f32
      %two = arith.constant -2.0 : f32
      %top = arith.constant 1000.0 : f32
      %bottom = arith.constant -1000.0 : f32
      %power = math.fpowi %two, %x : f32, i32
      %clamped = math.clampf %power to [%bottom, %top] : f32
      %5 = arith.fptosi %clamped : f32 to i32
      %root = math.sqrt %f : f32
      %nan = math.isnan %root : f32
      %6 = arith.extui %nan : i1 to i32
      %sin, %cos = math.sincos %f : f32
      %above = arith.cmpf ogt, %sin, %cos : f32
      %7 = arith.extui %above : i1 to i32
      %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<2x4xi32>
      func.call @put_all(%out, %all) : (memref<64x8xi32>, vector<2x4xi32>) -> ()
      gpu.return
    }

    gpu.func @together(%in: memref<64xi32>, %out: memref<64x8xi32>) workgroup(%tile: !shared) kernel {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %t = gpu.thread_id x
      %c3 = arith.constant 3 : i32
      %c32 = arith.constant 32 : i32
      %0, %always = gpu.shuffle xor %x, %c3, %c32 : i32
      %moved, %valid = gpu.shuffle down %x, %c3, %c32 : i32
      %1 = arith.select %valid, %moved, %c32 : i32
      %2, %too = gpu.shuffle idx %x, %c3, %c32 : i32
      %3 = gpu.all_reduce add %x uniform {} : (i32) -> i32
      %4 = gpu.all_reduce %x uniform {
      ^bb0(%a: i32, %b: i32):
        %c = arith.xori %a, %b : i32
        gpu.yield %c : i32
      } : (i32) -> i32
      %5 = gpu.subgroup_reduce maxsi %x cluster(size = 4, stride = 2) : (i32) -> i32
      %greatest = gpu.subgroup_reduce maxsi %x : (i32) -> i32
      %6 = gpu.all_reduce maxsi %greatest {} : (i32) -> i32

      // The bounds depend on the thread, but each goes round twice.
      %c64 = arith.constant 64 : index
      %c128 = arith.constant 128 : index
      %7 = scf.for %i = %t to %c128 step %c64 iter_args(%so_far = %x) -> i32 {
        memref.store %so_far, %tile[%t] : !shared
        gpu.barrier
        %next = affine.apply affine_map<(d0) -> ((d0 + 1) mod 64)>(%i)
        %other = memref.load %tile[%next] : !shared
        gpu.barrier
        scf.yield %other : i32
      }
      %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<2x4xi32>
      func.call @put_all(%out, %all) : (memref<64x8xi32>, vector<2x4xi32>) -> ()
      gpu.return
    }

    // %in is 4 by 8, with strides 2 and 8 from element 1.
    gpu.func @views(%in: !strided, %out: memref<64x8xi32>) private(%own: memref<2x2xi32, #gpu.address_space<private>>) kernel {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %i = affine.apply affine_map<(d0) -> (d0 mod 3)>(%t)
      %j = affine.apply affine_map<(d0) -> (d0 mod 4)>(%t)
      %0 = memref.load %in[%i, %j] : !strided
      %row = memref.subview %in[%i, 1] [1, 4] [1, 2] : !strided to memref<4xi32, strided<[?], offset: ?>>
      %1 = memref.load %row[%j] : memref<4xi32, strided<[?], offset: ?>>
      %base, %offset, %size, %stride = memref.extract_strided_metadata %row
          : memref<4xi32, strided<[?], offset: ?>> -> memref<i32>, index, index, index
      %columns = memref.dim %in, %c1 : !strided
      %facts = affine.apply affine_map<(d0, d1, d2) -> (d0 * 10000 + d1 * 100 + d2)>(%offset, %stride, %columns)
      %2 = arith.index_cast %facts : index to i32
      %whole = memref.reinterpret_cast %row to offset: [0], sizes: [8, 8], strides: [8, 1]
          : memref<4xi32, strided<[?], offset: ?>> to memref<8x8xi32>
      %flat = memref.collapse_shape %whole [[0, 1]] : memref<8x8xi32> into memref<64xi32>
      %3 = memref.load %flat[%t] : memref<64xi32>
      %split = memref.expand_shape %row [[0, 1]] output_shape [2, 2]
          : memref<4xi32, strided<[?], offset: ?>> into memref<2x2xi32, strided<[?, ?], offset: ?>>
      memref.copy %split, %own : memref<2x2xi32, strided<[?, ?], offset: ?>> to memref<2x2xi32, #gpu.address_space<private>>
      %4 = memref.load %own[%c1, %c0] : memref<2x2xi32, #gpu.address_space<private>>
      %table = memref.get_global @primes : memref<4xi32>
      %5 = memref.load %table[%j] : memref<4xi32>
      %any = memref.cast %table : memref<4xi32> to memref<4xi32, strided<[?], offset: ?>>
      %odd = arith.index_cast %t : index to i1
      %either = scf.if %odd -> memref<4xi32, strided<[?], offset: ?>> {
        scf.yield %any : memref<4xi32, strided<[?], offset: ?>>
      } else {
        scf.yield %row : memref<4xi32, strided<[?], offset: ?>>
      }
      %6 = memref.load %either[%c1] : memref<4xi32, strided<[?], offset: ?>>
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %c16 = arith.constant 16 : index
      %words = memref.view %bytes[%c16][] : memref<?xi8, #gpu.address_space<workgroup>> to !shared
      memref.store %3, %words[%t] : !shared
      gpu.barrier
      %7 = memref.load %words[%i] : !shared
      %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7 : vector<2x4xi32>
      func.call @put_all(%out, %all) : (memref<64x8xi32>, vector<2x4xi32>) -> ()
      gpu.return
    }

    gpu.func @transfers(%in: memref<8x8xi32>, %out: memref<64x8xi32>) kernel {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %pad = arith.constant 99 : i32
      %i = affine.apply affine_map<(d0) -> (d0 floordiv 8)>(%t)
      %j = affine.apply affine_map<(d0) -> (d0 mod 8)>(%t)
      %turned = vector.transfer_read %in[%i, %j], %pad {permutation_map = affine_map<(d0, d1) -> (d1, d0)>}
          : memref<8x8xi32>, vector<2x4xi32>
      %mask = vector.create_mask %j : vector<4xi1>
      %repeated = vector.transfer_read %in[%i, %c3], %pad, %mask
          {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (0, d1)>} : memref<8x8xi32>, vector<2x4xi32>
      %sum = arith.addi %turned, %repeated : vector<2x4xi32>
      %row = memref.subview %out[%t, 0] [1, 8] [1, 1] : memref<64x8xi32> to memref<8xi32, strided<[1], offset: ?>>
      %block = memref.expand_shape %row [[0, 1]] output_shape [4, 2]
          : memref<8xi32, strided<[1], offset: ?>> into memref<4x2xi32, strided<[2, 1], offset: ?>>
      %c1 = arith.constant 1 : index
      vector.transfer_write %sum, %block[%c1, %c0] {permutation_map = affine_map<(d0, d1) -> (d1, d0)>}
          : vector<2x4xi32>, memref<4x2xi32, strided<[2, 1], offset: ?>>
      %first = vector.constant_mask [1] : vector<2xi1>
      %distances = arith.constant dense<[9, 0]> : vector<2xi32>
      %pads = vector.broadcast %pad : i32 to vector<2xi32>
      %found = vector.gather %in[%c0, %j][%distances], %first, %pads
          : memref<8x8xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
      vector.maskedstore %row[%c0], %first, %found : memref<8xi32, strided<[1], offset: ?>>, vector<2xi1>, vector<2xi32>
      gpu.return
    }

    gpu.func @vectors(%in: memref<64xi32>, %out: memref<64x8xi32>) kernel {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %t = gpu.thread_id x
      %odd = affine.apply affine_map<(d0) -> (d0 mod 2)>(%t)
      %numbers = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
      %xs = vector.broadcast %x : i32 to vector<2x3xi32>
      %m = arith.muli %numbers, %xs : vector<2x3xi32>
      %turned = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
      %ones = arith.constant dense<1> : vector<2xi32>
      %sums = vector.multi_reduction <add>, %turned, %ones [0] : vector<3x2xi32> to vector<2xi32>
      %row = vector.extract %m[%odd] : vector<3xi32> from vector<2x3xi32>
      %least = vector.reduction <minsi>, %row : vector<3xi32> into i32
      %mixed = vector.shuffle %sums, %row [0, 1, 4, 2] : vector<2xi32>, vector<3xi32>
      %zeros = arith.constant dense<0> : vector<2x4xi32>
      %first = vector.insert %mixed, %zeros[0] : vector<4xi32> into vector<2x4xi32>
      %slice = vector.extract_strided_slice %m {offsets = [1, 1], sizes = [1, 2], strides = [1, 1]}
          : vector<2x3xi32> to vector<1x2xi32>
      %bytes = vector.bitcast %slice : vector<1x2xi32> to vector<1x8xi8>
      %words = vector.bitcast %bytes : vector<1x8xi8> to vector<1x2xi32>
      %second = vector.insert_strided_slice %words, %first {offsets = [1, 2], strides = [1, 1]}
          : vector<1x2xi32> into vector<2x4xi32>
      %all = vector.insert %least, %second[1, %odd] : i32 into vector<2x4xi32>
      func.call @put_all(%out, %all) : (memref<64x8xi32>, vector<2x4xi32>) -> ()
      gpu.return
    }

    func.func @sign(%x: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %below = arith.cmpi slt, %x, %zero : i32
      cf.cond_br %below, ^negative, ^other
    ^negative:
      %minus = arith.constant -1 : i32
      return %minus : i32
    ^other:
      %one = arith.constant 1 : i32
      cf.switch %x : i32, [default: ^end(%one : i32), 0: ^end(%zero : i32)]
    ^end(%sign: i32):
      return %sign : i32
    }

    gpu.func @branches(%in: memref<64xi32>, %out: memref<64x8xi32>) kernel {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %sign = func.call @sign(%x) : (i32) -> i32
      func.call @put(%out, %c0, %sign) : (memref<64x8xi32>, index, i32) -> ()
      %i = arith.index_cast %sign : i32 to index
      %picked = scf.index_switch %i -> i32
      case -1 {
        %ten = arith.constant 10 : i32
        scf.yield %ten : i32
      }
      default {
        scf.yield %x : i32
      }
      func.call @put(%out, %c1, %picked) : (memref<64x8xi32>, index, i32) -> ()
      %one = arith.constant 1 : i32
      %is_positive = arith.cmpi eq, %sign, %one : i32
      scf.if %is_positive {
        %count = gpu.subgroup_reduce minsi %x : (i32) -> i32
        func.call @put(%out, %c2, %count) : (memref<64x8xi32>, index, i32) -> ()
      }
      gpu.return
    }

    gpu.func @atomics(%in: memref<64xi32>, %out: memref<64x8xi32>) kernel {
      %x = func.call @own(%in) : (memref<64xi32>) -> i32
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      %three = arith.constant 3 : i32
      %power = scf.while (%p = %one) : (i32) -> i32 {
        %below = arith.cmpi slt, %p, %x : i32
        scf.condition(%below) %p : i32
      } do {
      ^bb0(%p: i32):
        %twice = arith.addi %p, %p : i32
        scf.yield %twice : i32
      }
      %0 = memref.atomic_rmw addi %power, %out[%c0, %c0] : (i32, memref<64x8xi32>) -> i32
      %1 = memref.atomic_rmw maxs %x, %out[%c0, %c1] : (i32, memref<64x8xi32>) -> i32
      gpu.barrier
      %2 = memref.atomic_rmw muli %three, %out[%c0, %c1] : (i32, memref<64x8xi32>) -> i32
      gpu.return
    }
  }
}
