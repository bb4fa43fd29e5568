// An optimised build must find out too that a buffer does not fit, before it makes the buffer.
// REQUIRES: prlimit
// RUN: echo '{"kernel": "k", "grid": [1, 1, 1], "block": [1, 1, 1], "args": [{"type": "f32", "count": 200000000}]}' > %t.json
// RUN: not prlimit --as=1000000000 waveloom run %s --launch %t.json 2>&1 | FileCheck %s
// CHECK: error: there is not enough memory for this buffer

cfg.func @k() attributes {kernel} { cfg.return }
