// What the verifier refuses, whatever the dialect.
// RUN: waveloom opt %s --split-input-file --verify-diagnostics

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'arith.addi' has 2 operands, not 1}}
  %0 = "arith.addi"(%i) : (i32) -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'result' of 'arith.addi' must be 'i32', not 'i64'}}
  %0 = "arith.addi"(%i, %i) : (i32, i32) -> i64
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must be a signless integer or an index or a vector or tensor of such, not 'f32'}}
  %0 = arith.addi %f, %f : f32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must be 'i1'}}
  %0 = "arith.cmpi"(%i, %i) <{predicate = 0}> : (i32, i32) -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must be a '!cfg.ptr', not 'i32'}}
  %0 = cfg.load %i {align = 4} : i32 -> i32
  cfg.return
}

// -----

cfg.func @f(%v: vector<2xi32>) {
  // expected-error @+1 {{must be of the result's shape}}
  %0 = arith.extsi %v : vector<2xi32> to vector<4xi64>
  cfg.return
}

// -----

cfg.func @f(%v: vector<2xi32>) {
  // expected-error @+1 {{needs a dense array of integers for 'mask'}}
  %0 = cfg.shuffle %v, %v : vector<2xi32> to vector<2xi32>
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the wrong number of successors}}
  "cfg.br"() : () -> ()
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{has 0 regions, not 1}}
  "cfg.barrier"() ({}) : () -> ()
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{a block must end with a terminator}}
  cfg.barrier
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must be the last op of its block}}
  cfg.return
  cfg.return
}

// -----

// expected-error @+1 {{block number 0 is empty}}
cfg.func @f() {}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the values passed are (i32), but the successor's arguments are (f32)}}
  cfg.br ^a(%i : i32)
^a(%x: f32):
  cfg.return
}

// -----

cfg.func @f() {
^entry:
  // expected-error @+1 {{cannot be a successor}}
  cfg.br ^entry
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{operand 0 of 'arith.addi' does not dominate}}
  %0 = arith.addi %1, %i : i32
  %1 = arith.addi %i, %i : i32
  cfg.return
}

// -----

cfg.func @f(%c: i1) {
  cfg.cond_br %c, ^a, ^b
^a:
  %0 = arith.constant 1 : i32
  cfg.br ^b
^b:
  // expected-error @+1 {{does not dominate}}
  %1 = arith.addi %0, %0 : i32
  cfg.return
}

// -----

// The parser tries the function without its unreachable block, whose argument is still used.
func.func @f() -> i32 {
  cf.br ^end
^end:
  // expected-error @+1 {{does not dominate}}
  return %lost : i32
^dead(%lost: i32):
  cf.br ^end
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{does not dominate}}
  %0 = arith.addi %1, %i : i32
  cfg.return
^a:
  // expected-note @+1 {{it is defined here}}
  %1 = arith.addi %1, %i : i32
  cfg.return
}

// -----

dag.func @f() {
  // expected-error @+1 {{depends on its own result}}
  %0 = arith.addi %1, %1 : i32
  %1 = arith.addi %0, %0 : i32
  cfg.return
}

// -----

dag.func @f() {
  // expected-error @+1 {{depends on its own result}}
  %0 = scf.execute_region -> i32 {
    scf.yield %0 : i32
  }
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{use of undefined symbol '@g'}}
  cfg.call @g() : () -> ()
  cfg.return
}

// -----

cfg.func @f()
// expected-error @+1 {{redefinition of symbol '@f'}}
cfg.func @f()

// -----

// expected-error @+1 {{needs a name}}
cfg.func @""()

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{cannot stand inside a function}}
  cfg.func @inner()
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must stand directly in a module}}
  cfg.global {sym_name = "g", space = global, align = 1, size = 1}
  cfg.return
}

// -----

// expected-error @+1 {{must be a function type}}
"cfg.func"() <{sym_name = "f", function_type = i32}> ({}) : () -> ()

// -----

// expected-error @+1 {{the entry block's arguments are (), but the function's are (i32)}}
"cfg.func"() <{sym_name = "f", function_type = (i32) -> ()}> ({
  cfg.return
}) : () -> ()

// -----

// expected-error @+1 {{a module has one block}}
"builtin.module"() ({}) : () -> ()
