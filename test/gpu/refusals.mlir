// RUN: waveloom opt %s --convert-gpu-to-kernel --split-input-file --verify-diagnostics

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{'gpu.printf' is not supported in a kernel}}
    gpu.printf "hello"
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%c: i1) kernel {
    // expected-error @+1 {{'cf.assert' is not supported in a kernel}}
    cf.assert %c, "holds"
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{which has no heap}}
    %a = memref.alloc() : memref<4xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    // expected-error @+1 {{needs a static size}}
    %a = memref.alloca(%n) : memref<?xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{the type tensor<4xf32> is not supported}}
    %a = arith.constant dense<1.0> : tensor<4xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{is not supported: a vector has a fixed size}}
    %a = vector.broadcast %x : f32 to vector<[4]xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{is not supported: a vector has a fixed size}}
    %a = vector.broadcast %x : f32 to vector<1000x1000xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{must fit this target's 64 lanes}}
    %a = gpu.subgroup_reduce add %x cluster(size = 64, stride = 2) : (f32) -> f32
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%c: i1, %b: memref<4xf32>) kernel {
    %a = memref.alloca() : memref<4xf32>
    // expected-error @+1 {{can only be passed on if its type says so}}
    %d = arith.select %c, %a, %b : memref<4xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a kernel needs a memref of known rank}}
  gpu.func @k(%a: memref<*xf32>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{a layout must be 'strided'}}
  gpu.func @k(%a: memref<4xf32, affine_map<(d0) -> (d0 floordiv 2)>>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{its memory space is unknown}}
  gpu.func @k(%a: memref<4xf32, 7>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func private @elsewhere()
  gpu.func @k() kernel {
    // expected-error @+1 {{'@elsewhere' is not defined in this gpu.module}}
    func.call @elsewhere() : () -> ()
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func @again() {
    // expected-error @+1 {{recursion is not supported}}
    func.call @again() : () -> ()
    return
  }
  gpu.func @k() kernel {
    func.call @again() : () -> ()
    gpu.return
  }
}

// -----

func.func @host(%n: index) {
  // expected-error @+1 {{'gpu.launch' must be outlined first}}
  gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n) threads(%i, %j, %k) in (%bx = %n, %by = %n, %bz = %n) {
    gpu.terminator
  }
  return
}

// -----

gpu.module @m {
  gpu.func @k(%n: index) kernel {
    %first = memref.alloca() : memref<1xi32, 5>
    %last = scf.for %i = %n to %n step %n iter_args(%previous = %first) -> memref<1xi32, 5> {
      // expected-error @+1 {{a memref that a loop allocates cannot be passed to its next iteration}}
      %own = memref.alloca() : memref<1xi32, 5>
      scf.yield %own : memref<1xi32, 5>
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%again: i1) kernel {
    %first = memref.alloca() : memref<1xi32, 5>
    cf.br ^loop(%first : memref<1xi32, 5>)
  ^loop(%previous: memref<1xi32, 5>):
    // expected-error @+1 {{a memref that a loop allocates cannot be passed to its next iteration}}
    %own = memref.alloca() : memref<1xi32, 5>
    cf.cond_br %again, ^loop(%own : memref<1xi32, 5>), ^end
  ^end:
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%n: index, %x: i32) kernel {
    %me = gpu.thread_id x
    // expected-note @+1 {{this condition depends on the work-item's id}}
    %is_inside = arith.cmpi ult, %me, %n : index
    // expected-note @+1 {{work-items part ways here}}
    scf.if %is_inside {
      // expected-error @+1 {{all of the group must reach this}}
      %sum = gpu.all_reduce add %x {} : (i32) -> i32
    }
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%at: index) kernel {
    // expected-error @+1 {{'arith.constant' on these types is not supported}}
    %empty = arith.constant dense<> : memref<0xi32>
    %size = memref.dim %empty, %at : memref<0xi32>
    gpu.return
  }
}
