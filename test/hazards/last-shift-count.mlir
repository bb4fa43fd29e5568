// gfx90a misreads a 64-bit shift's count in the wave's last register. The register after it must fit the budget.
// RUN: waveloom opt %s --split-input-file --verify-diagnostics \
// RUN:   --pass-pipeline='builtin.module(machine.func(regalloc{file=vector max-vgprs=8}))'

module attributes {waveloom.target = "gfx90a"} {
  machine.func @shifts() {
    %wide = machine.live_in : !machine.vreg<2, 0>
    // expected-error @+1 {{this input arrives beyond the budget of 6 registers}}
    %count = machine.live_in : !machine.vreg<1, 7>
    %shifted = gcn.v_lshlrev_b64 %count, %wide : !machine.vreg<2>
    machine.return
  }
}
