// What the parser refuses.
// RUN: waveloom opt %s --split-input-file --verify-diagnostics

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{no op 'adi'; did you mean 'addi'?}}
  %0 = arith.adi %i, %i : i32
  cfg.return
}

// -----

// expected-error @+1 {{the dialect 'airth' is not registered; did you mean 'arith'?}}
%0 = airth.constant 1

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{use of undefined value '%j'}}
  %0 = arith.addi %i, %j : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'%f' is used as 'i32', but its type is 'f32'}}
  %0 = arith.addi %i, %f : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'%1' is used as 'i32', but its type is 'f32'}}
  %0 = arith.addi %1, %1 : i32
  %1 = arith.negf %f : f32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{redefinition of '%i'}}
  %i = arith.constant 1 : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'%i' has no result number 1}}
  %0 = arith.addi %i, %i#1 : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the names are for 2 results, but the op has 1}}
  %0, %1 = arith.constant 1 : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{expected ':', found 'cfg.return'}}
  %0 = arith.addi %i, %i
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{use of undefined block '^nowhere'}}
  cfg.br ^nowhere
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  cfg.br ^a
^a:
  cfg.br ^a
// expected-error @+1 {{redefinition of block '^a'}}
^a:
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{too few operands}}
  "cfg.br"()[^a] : () -> ()
^a(%x: i32):
  cfg.return
}

// -----

%outer = arith.constant 1 : i32
cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{use of undefined value '%outer'}}
  %0 = arith.addi %outer, %i : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{'cfg.load' needs a value for 'align'}}
  %0 = cfg.load %p : !cfg.ptr<global> -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{'align' must be a power of two}}
  %0 = cfg.load %p {align = 3} : !cfg.ptr<global> -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{'align' is given twice}}
  %0 = cfg.load %p {align = 4, align = 4} : !cfg.ptr<global> -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{expected one of eq, ne,}}
  %0 = arith.cmpi less, %i, %i : i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{10 stands for none of}}
  %0 = "arith.cmpi"(%i, %i) <{predicate = 10 : i64}> : (i32, i32) -> i1
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{did you mean 'predicate'?}}
  %0 = "arith.cmpi"(%i, %i) <{predicat = 1}> : (i32, i32) -> i1
  cfg.return
}

// -----

// expected-error @+1 {{the result must have the constant's type}}
%0 = "arith.constant"() <{value = 1 : i32}> : () -> i64

// -----

// expected-error @+1 {{does not fit in 'i8'}}
%0 = arith.constant 256 : i8

// -----

// expected-error @+1 {{does not fit in 'i8'}}
%0 = arith.constant -129 : i8

// -----

// expected-error @+1 {{needs a decimal point}}
%0 = arith.constant 1 : f32

// -----

// expected-error @+1 {{not of type 'i32'}}
%0 = arith.constant 1.0 : i32

// -----

// expected-error @+1 {{does not fit in 'i128'}}
%0 = arith.constant 0x100000000000000000000000000000000 : i128

// -----

// expected-error @+1 {{does not have the shape}}
%0 = arith.constant dense<[1, 2]> : vector<3xi32>

// -----

// expected-error @+1 {{must all have one shape}}
%0 = arith.constant dense<[[1], 2]> : tensor<2x1xi32>

// -----

// expected-error @+1 {{a vector cannot hold this type}}
%0 = cfg.undef : vector<2xvector<2xi32>>

// -----

// expected-error @+1 {{sizes of a vector are numbers from 1 up}}
%0 = cfg.undef : vector<0xi32>

// -----

// expected-error @+1 {{the dialect 'cfg' has no type 'pointer'}}
%0 = cfg.undef : !cfg.pointer

// -----

// expected-error @+1 {{200 is out of range for 'size'}}
%0 = cfg.undef : !machine.vreg<200>

// -----

// expected-error @+1 {{undefined alias '!missing'}}
%0 = cfg.undef : !missing

// -----

#a = 1
// expected-error @+1 {{redefinition of the alias '#a'}}
#a = 2

// -----

// expected-error @+1 {{undefined alias '#a'}}
#a = [#a]

// -----

// expected-error @+1 {{no closing quote}}
module attributes {a = "open} {}

// -----

// expected-error @+1 {{unknown escape}}
module attributes {a = "\q"} {}

// -----

// expected-error @+1 {{either all of a function's arguments have names, or none}}
cfg.func @f(%a: i32, i32)

// -----

// expected-error @+1 {{expected '}', found the end of the input}}
cfg.func @f() {

// -----

// expected-error @+1 {{a memref has one layout, and then its memory space}}
!two = memref<4xf32, affine_map<(i) -> (i)>, affine_map<(i, j) -> (j)>>
