//! What no code object can express is refused, with the reason.

use waveloom_amdgpu::Program;
use waveloom_core::{Loc, text};

use crate::build::context;

pub fn name_the_cause() {
    let kernel = |name: &str, attributes: &str, code: &str| {
        format!("machine.func @{name}() attributes {{kernel{attributes}}} {{\n{code}\nmachine.return\n}}\n")
    };
    let moves_to = |ty: &str| format!("%0 = machine.imm 0\n%1 = gcn.v_mov_b64 %0 : !machine.vreg<2, {ty}>");
    let variable =
        |attributes: &str| format!("cfg.global {{sym_name = \"k.kd\", space = global, {attributes}}}\n");
    let cases = [
        (kernel("k", ", shared_size = 65537", ""), "needs 65537 bytes of shared memory"),
        (kernel("k", ", private_size = 131057", ""), "needs 131057 bytes of private memory"),
        (kernel("k", ", group_size = array<i32: 64>", ""), "must have three dimensions"),
        (kernel("k", "", &moves_to("128")), "needs 130 vector registers, too many for groups of 1024"),
        (kernel("k", "", &moves_to("1")), "'v_mov_b64_e32 v[1:2], 0': operand 0 is not aligned"),
        (kernel("k", "", "gcn.s_branch"), "must be written as a 'machine' terminator"),
        (kernel("k", "", "%0 = machine.address @k : !machine.sreg<2, 0>"), "'@k' is not a variable"),
        (kernel("\".text\"", "", ""), "not start with a dot"),
        (kernel("\"a\\0Ab\"", "", ""), "no control characters"),
        (kernel("k", "", "") + &variable("align = 4, size = 4"), "descriptor needs the name 'k.kd'"),
        (variable("align = 8192, size = 4"), "at most 4096 bytes"),
        (variable("align = 4, size = 4000000000"), "more than 2147483648 bytes"),
        (variable("align = 1, size = 1, data = \"ab\""), "2 bytes of data but a size of 1"),
        ("cfg.func @k() attributes {kernel} { cfg.return }".to_owned(), "is still a 'cfg.func'"),
    ];
    let context = context();
    for (source, expected) in cases {
        let module = text::parse(&context, "input", source.as_str()).unwrap();
        let Err(error) = Program::new(&context, &module, false) else { panic!("accepted {source}") };
        assert!(error.message().contains(expected) && error.loc() != Loc::UNKNOWN, "{error} for {source}");
    }
}
