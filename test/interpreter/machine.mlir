// What machine IR and the marks of structurize must not do.
// RUN: echo '{"kernel": "NAME", "grid": [1, 1, 1], "block": [4, 1, 1], "args": []}' > %t.json
// DEFINE: %{name} =
// DEFINE: %{run} = sed s/NAME/%{name}/ %t.json > %t && not waveloom run %s --launch %t --on interpreter 2>&1 | FileCheck %s --check-prefix=%{name}

// REDEFINE: %{name} = unmarked
// RUN: %{run}
cfg.func @unmarked() attributes {kernel, structurized} {
  %id = cfg.local_id x
  %one = arith.constant 1 : i32
  %first = arith.cmpi ult, %id, %one : i32
  // unmarked: :[[@LINE+1]]:3: error: the lanes part at a branch that is not marked 'divergent'
  cfg.cond_br %first, ^arm, ^join
^arm:
  cfg.br ^join
^join:
  cfg.return
}

// REDEFINE: %{name} = disagreeing
// RUN: %{run}
machine.func @disagreeing() attributes {kernel} {
  %id = machine.live_in : !machine.vreg<1, 0>
  %one = machine.imm 1
  %two = machine.imm 2
  %first = gcn.v_cmp_lt_u32 %id, %one : !machine.mask<2>
  %a = gcn.s_mov_b32 %one : !machine.sreg<1>
  machine.divergent_br %first, ^arm, ^join(%a : !machine.sreg<1>) : !machine.mask<2>
^arm:
  %b = gcn.s_mov_b32 %two : !machine.sreg<1>
  // disagreeing: :[[@LINE+1]]:3: error: lanes bring different values to an argument that is in scalar registers
  machine.br ^join(%b : !machine.sreg<1>)
^join(%c: !machine.sreg<1>):
  machine.return
}

// Lane 9 has no work-item.
// REDEFINE: %{name} = inactive
// RUN: %{run}
machine.func @inactive() attributes {kernel} {
  %id = machine.live_in : !machine.vreg<1, 0>
  %nine = machine.imm 9
  %twice = gcn.v_add_u32 %id, %id : !machine.vreg<1>
  %read = gcn.v_readlane_b32 %twice, %nine : !machine.sreg<1>
  %small = gcn.s_cmp_lt_u32 %read, %nine : !machine.flag
  // inactive: :[[@LINE+1]]:3: error: the condition depends on a register that was never written
  machine.cond_br %small, ^arm, ^join
^arm:
  machine.br ^join
^join:
  machine.return
}

// The addition writes the flag too, though it does not say so.
// REDEFINE: %{name} = flag
// RUN: %{run}
machine.func @flag() attributes {kernel} {
  %one = machine.imm 1
  %same = gcn.s_cmp_eq_u32 %one, %one : !machine.flag
  %two = gcn.s_add_u32 %one, %one : !machine.sreg<1>
  // flag: :[[@LINE+1]]:3: error: scc was overwritten between the definition of its value and this use
  machine.cond_br %same, ^arm, ^join
^arm:
  machine.br ^join
^join:
  machine.return
}

// REDEFINE: %{name} = address
// RUN: %{run}
machine.func @address() attributes {kernel, shared_size = 4} {
  %nothing = machine.undef : !machine.vreg<1>
  // address: :[[@LINE+1]]:{{.*}} error: the address of 'gcn.ds_read_b32' depends on what was never written
  %word = gcn.ds_read_b32 %nothing : !machine.vreg<1>
  machine.return
}

// REDEFINE: %{name} = bus
// RUN: %{run}
machine.func @bus() attributes {kernel} {
  %a = machine.undef : !machine.sreg<1>
  %b = machine.undef : !machine.sreg<1>
  // bus: :[[@LINE+1]]:{{.*}} error: {{.*}} more than one literal or constant-bus slot
  %sum = gcn.v_add_u32 %a, %b : !machine.vreg<1>
  machine.return
}
