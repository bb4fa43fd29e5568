// What the verifiers of arith, alu, cfg, dag and machine refuse.
// RUN: waveloom opt %s --split-input-file --verify-diagnostics

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the result must be wider}}
  %0 = arith.extui %i : i32 to i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the result must be narrower}}
  %0 = arith.truncf %f : f32 to f64
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the widths differ}}
  %0 = arith.bitcast %f : f32 to i64
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the shapes differ}}
  %0 = arith.sitofp %i : i32 to vector<2xf32>
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{exactly one must be an index}}
  %0 = arith.index_cast %i : i32 to i64
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{a condition must be 'i1'}}
  %0 = arith.select %i, %f, %f : i32, f32
  cfg.return
}

// -----

cfg.func @f(%b: i8) {
  // expected-error @+1 {{an even number of whole bytes}}
  %0 = alu.bswap %b : i8
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the exponent must be of type 'i32'}}
  %0 = alu.frexp_exponent %f : f32 to i16
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the values returned are (i32), but the function's results are ()}}
  cfg.return %i : i32
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the callee's arguments are (i32, f32)}}
  cfg.call @f(%i) : (i32) -> ()
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the call's results are (i32)}}
  %0 = cfg.call @f(%i, %f) : (i32, f32) -> (i32)
  cfg.return
}

// -----

cfg.global {sym_name = "g", space = shared, align = 4, size = 4}
cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'@g' is not a function}}
  cfg.call @g() : () -> ()
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'@f' is not a 'cfg.global'}}
  %0 = cfg.address_of @f : !cfg.ptr<global>
  cfg.return
}

// -----

cfg.global {sym_name = "g", space = shared, align = 4, size = 4}
cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{is a '!cfg.ptr<shared>'}}
  %0 = cfg.address_of @g : !cfg.ptr<global>
  cfg.return
}

// -----

// expected-error @+1 {{global, constant or shared}}
cfg.global {sym_name = "g", space = private, align = 4, size = 4}

// -----

// expected-error @+1 {{cannot have initial data}}
cfg.global {sym_name = "g", space = shared, align = 4, size = 4, data = "a"}

// -----

// expected-error @+1 {{the data has 2 bytes}}
cfg.global {sym_name = "g", space = global, align = 1, size = 1, data = "ab"}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{the case 1 is given twice}}
  cfg.switch %i : i32, [default: ^a, 1: ^a, 1: ^a]
^a:
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{one case for each successor}}
  "cfg.switch"(%i)[^a] <{cases = array<i64: 1>}> : (i32) -> ()
^a:
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{does not fit in 'i32'}}
  "cfg.switch"(%i)[^a, ^a] <{cases = array<i64: -1>}> : (i32) -> ()
^a:
  cfg.return
}

// -----

cfg.func @f(%v: vector<2xi32>) {
  // expected-error @+1 {{entry 4 is neither}}
  %0 = cfg.shuffle %v, %v {mask = array<i32: -1, 4>} : vector<2xi32> to vector<2xi32>
  cfg.return
}

// -----

cfg.func @f(%v: vector<2xi32>) {
  // expected-error @+1 {{a lane for each entry}}
  %0 = cfg.shuffle %v, %v {mask = array<i32: 0>} : vector<2xi32> to vector<2xi32>
  cfg.return
}

// -----

cfg.func @f(%v: vector<2xi32>) {
  // expected-error @+1 {{the widths differ}}
  %0 = cfg.bitcast %v : vector<2xi32> to i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{it takes a pointer}}
  %0 = cfg.ptr_to_int %i : i32 to i64
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{'cfg.ptr_add' gives a pointer}}
  %0 = cfg.ptr_add %i, %i * 4 : i32, i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{gives a private or a shared pointer}}
  %0 = cfg.alloca {size = 4, align = 4} : !cfg.ptr<global>
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{memory holds only numbers}}
  %0 = cfg.load %p {align = 4} : !cfg.ptr<global> -> none
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{a load cannot release}}
  %0 = cfg.load %p {align = 4, ordering = release} : !cfg.ptr<global> -> i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %p: !cfg.ptr<global>) {
  // expected-error @+1 {{does not apply to that type}}
  %0 = cfg.atomic_update fadd %p, %i {align = 4} : !cfg.ptr<global>, i32
  cfg.return
}

// -----

cfg.func @f(%i: i32, %f: f32) {
  // expected-error @+1 {{must acquire or release}}
  cfg.fence relaxed group
  cfg.return
}

// -----

// expected-error @+1 {{a kernel has no results}}
cfg.func @f() -> i32 attributes {kernel}

// -----

// expected-error @+1 {{'kernel' takes no value}}
cfg.func @f() attributes {kernel = false}

// -----

// expected-error @+1 {{1 to 1024 work-items}}
cfg.func @f() attributes {group_size = array<i32: 64, 64, 1>}

// -----

// expected-error @+1 {{cannot point to private}}
cfg.func @f(!cfg.ptr<private>) attributes {kernel}

// -----

// expected-error @+1 {{must be a power of two}}
cfg.func @f(!cfg.ptr<global> {cfg.align = 3})

// -----

// expected-error @+1 {{'dag.func' takes no values}}
dag.func @f(i32)

// -----

dag.func @f() {
  %0 = dag.entry
  cfg.br ^a
^a:
  // expected-error @+1 {{cannot be used outside its block}}
  dag.root %0
  cfg.return
}

// -----

dag.func @f() {
  // expected-error @+1 {{only shared and private memory}}
  %0 = dag.aperture global
  cfg.return
}

// -----

dag.func @f() {
  %0 = dag.entry
  %a = dag.arguments
  // expected-error @+1 {{does not agree}}
  %1, %2 = dag.load %0, %a {space = global, size = 8, align = 4} : !dag.chain, i32
  cfg.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{differ in register file or size}}
  %0 = machine.copy %v : !machine.sreg<2>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{one result for each source}}
  %0 = machine.copy %v, %v : !machine.vreg<2>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{the parts have 4 registers in all, but the tuple has 3}}
  %0 = machine.combine %v, %v : !machine.vreg<3>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{in its register file}}
  %0, %1 = machine.split %v : !machine.vreg<1>, !machine.sreg<1>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{needs one register or more}}
  %0 = machine.undef : i32
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{a register's number}}
  %0 = machine.reg : !machine.sreg<1>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{must come first}}
  %0 = machine.live_in : !machine.sreg<1, 0>
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  // expected-error @+1 {{must be in scalar registers}}
  machine.divergent_br %v, ^a, ^a : !machine.vreg<2>
^a:
  machine.return
}

// -----

machine.func @f() {
  %v = machine.undef : !machine.vreg<2>
  %k = machine.imm 0
  %0 = gcn.s_cmp_eq_u32 %k, %k : !machine.flag
  %1 = gcn.s_cmp_eq_u32 %k, %k : !machine.flag
  // expected-error @+1 {{has been overwritten}}
  machine.cond_br %0, ^a, ^a
^a:
  machine.return
}
