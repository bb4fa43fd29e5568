//! What a kernel finds in registers when it starts, and the other values that no instruction computes.

use waveloom_core::{Body, Build, Op, Opcode, Result, Value, bail};
use waveloom_dialects::cfg::{self, Axis, Space};
use waveloom_dialects::gcn::{self, Inputs};
use waveloom_dialects::machine::{self, Class, File, Registers};
use waveloom_dialects::{amdgpu, dag};
use waveloom_gcn_isa::{Chip, Op as Row, Operand};

use super::Selection;
use super::operands::Instruction;
use super::placement::{halves, immediate, in_file};

pub(super) const ROOTS: &[Opcode] = &[
    cfg::LOCAL_ID,
    cfg::GROUP_ID,
    dag::ARGUMENTS,
    dag::ADDRESS,
    dag::APERTURE,
    amdgpu::DISPATCH_PACKET,
    amdgpu::DISPATCH_ID,
];

/// Only `insert-scratch-setup` reads these.
const FOR_SCRATCH: Inputs = Inputs::SCRATCH_BUFFER.union(Inputs::FLAT_SCRATCH);

/// Where the local ids share one register, each has this many bits.
const LOCAL_ID_BITS: i64 = 10;

/// The values at the start of the entry block.
#[derive(Default)]
pub(super) struct LiveIns {
    scalar: Vec<(Inputs, Value)>,
    /// One register with all the local ids, or one for each.
    local_ids: Vec<Value>,
    /// The name of exec, and the absent operand.
    fixed: Option<[Value; 2]>,
}

impl LiveIns {
    fn fixed(&self) -> [Value; 2] {
        self.fixed.expect("the entry block has started")
    }

    pub fn exec(&self) -> Value {
        self.fixed()[0]
    }

    pub fn off(&self) -> Value {
        self.fixed()[1]
    }
}

/// The input that a node needs the descriptor to enable.
#[inline]
fn input_of(body: &Body, op: Op) -> Inputs {
    let axis = || cfg::LocalIdOp(op).axis(body) as usize;
    match body.opcode(op) {
        dag::ARGUMENTS => Inputs::ARGUMENTS,
        amdgpu::DISPATCH_PACKET => Inputs::DISPATCH_PACKET,
        amdgpu::DISPATCH_ID => Inputs::DISPATCH_ID,
        cfg::GROUP_ID => [Inputs::GROUP_ID_X, Inputs::GROUP_ID_Y, Inputs::GROUP_ID_Z][axis()],
        cfg::LOCAL_ID => {
            [Inputs::empty(), Inputs::LOCAL_ID_Y, Inputs::LOCAL_ID_Y | Inputs::LOCAL_ID_Z][axis()]
        }
        dag::APERTURE if dag::ApertureOp(op).space(body) == Space::Private => Inputs::FLAT_SCRATCH,
        _ => Inputs::empty(),
    }
}

/// Whether a kernel spills is not known yet, so it always asks for what scratch memory needs.
pub(super) fn used(chip: &Chip, body: &Body) -> Inputs {
    let leaves = body.ops_in(Body::ROOT).filter(|&op| body.operands(op).is_empty());
    let all = leaves.map(|op| input_of(body, op)).collect::<Inputs>() | Inputs::SCRATCH_BUFFER;
    if chip.architected_scratch { all.difference(FOR_SCRATCH) } else { all }
}

pub(super) fn define(selection: &mut Selection<'_>) {
    let inputs = selection.state.inputs;
    for input in inputs.difference(FOR_SCRATCH | Inputs::LOCAL_ID_Y | Inputs::LOCAL_ID_Z) {
        let size = input.size();
        let registers = Registers { class: Class::Scalar, size, at: Some(inputs.sgpr_of(input)) };
        let value = machine::live_in(selection, registers.ty());
        selection.state.live_ins.scalar.push((input, value));
    }
    let count = if selection.state.chip.packed_work_item_ids { 1 } else { inputs.local_ids() };
    let local_id =
        |at| machine::live_in(selection, Registers { class: Class::Vector, size: 1, at: Some(at) }.ty());
    selection.state.live_ins.local_ids = (0..count).map(local_id).collect();
    selection.state.live_ins.fixed = Some([machine::reg(selection, gcn::EXEC), machine::off(selection)]);
}

pub(super) fn input(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    let value = match source.opcode(op) {
        cfg::LOCAL_ID => {
            let id = local_id(selection, cfg::LocalIdOp(op).axis(source));
            if selection.state.uniformity.is_divergent(source.result(op, 0)) {
                id
            } else {
                in_file(selection, id, File::Scalar, 1)
            }
        }
        dag::ADDRESS => {
            machine::address(selection, Class::Scalar.sized(2), dag::AddressOp(op).global(source))
        }
        dag::APERTURE => {
            let (Operand::Sgpr(shared), Operand::Sgpr(private)) =
                (Operand::SHARED_BASE, Operand::PRIVATE_BASE)
            else {
                unreachable!("the apertures are scalar operands")
            };
            let at = match dag::ApertureOp(op).space(source) {
                Space::Shared => shared,
                Space::Private => private,
                _ => bail!(selection.loc, "only shared and private memory have an aperture"),
            };
            let base = machine::reg(
                selection,
                Registers { class: Class::Scalar, size: 2, at: Some(at.into()) }.ty(),
            );
            let base = Instruction::new(Row::SMovB64, &[base]).value(selection);
            halves(selection, base)[1]
        }
        _ => {
            let live_ins = &selection.state.live_ins.scalar;
            let &(_, value) =
                live_ins.iter().find(|(input, _)| *input == input_of(source, op)).expect("it is used");
            unpinned(selection, value)
        }
    };
    selection.map(source.result(op, 0), &[value]);
    Ok(())
}

/// A live-in as a value with no register yet, which is what a block argument takes.
fn unpinned(selection: &mut Selection<'_>, live_in: Value) -> Value {
    let registers = Registers::of(selection.ty(live_in)).expect("a live-in is in registers");
    let copy = machine::copy(selection, &[live_in], &[Registers { at: None, ..registers }.ty()]);
    selection.body().result(copy.0, 0)
}

fn local_id(selection: &mut Selection<'_>, axis: Axis) -> Value {
    let registers = &selection.state.live_ins.local_ids;
    // The ids that the descriptor does not enable are 0.
    if registers.len() as u32 == selection.state.inputs.local_ids() {
        return unpinned(selection, registers[axis as usize]);
    }
    let packed = registers[0];
    let [first, width] = [axis as i64 * LOCAL_ID_BITS, LOCAL_ID_BITS].map(|bits| immediate(selection, bits));
    Instruction::new(Row::VBfeU32, &[packed, first, width]).value(selection)
}
