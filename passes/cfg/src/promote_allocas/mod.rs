//! The `promote-allocas` pass: private memory whose address does not escape becomes SSA values.
//!
//! If all of an alloca's offsets are constants, each slice that is accessed becomes a variable. A small array with
//! computed indices becomes one vector, accessed with `cfg.extract` and `cfg.insert`. Any other alloca stays, and
//! shares its memory with those that are never needed at the same time.
//!
//! Requires nothing. It adds block arguments, and a function in which it promotes anything loses its unreachable blocks.

mod plan;
mod sharing;
mod uses;
mod variables;

use plan::{Action, Plan};
use smallvec::SmallVec;
use variables::Variables;
use waveloom_core::analysis::ReversePostOrder;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::transform::remove_unreachable_blocks;
use waveloom_core::{Block, Body, Build, Builder, Context, Node, Op, Props, Result, Type, Unit, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, PtrAddProps};

pub const PROMOTE_ALLOCAS: PassDef = PassDef {
    name: "promote-allocas",
    summary: "Turns private memory whose address does not escape into SSA values",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(promote_allocas),
};

type Lanes = SmallVec<[Value; 8]>;

fn promote_allocas(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, body) = (pass.context, &mut function.body);
    if !body.has_op(|opcode| opcode == cfg::ALLOCA) {
        return Ok(Preserved::Everything);
    }
    let is_private = |op| body.ty(body.result(op, 0)) == cfg::Space::Private.ptr();
    let allocas = body.ops_in(Body::ROOT).filter(|&op| body.opcode(op) == cfg::ALLOCA && is_private(op));
    let mut plan = Plan::default();
    let mut kept: Vec<Op> = allocas.filter(|&op| !plan.consider(body, op)).collect();
    let promotes = !plan.pointers.is_empty();
    if promotes {
        promote(context, body, plan);
    }
    kept.retain(|&op| body.block_of(op).is_some());
    let shares = kept.len() > 1 && sharing::share(body, &kept);
    Ok(if promotes || shares { Preserved::Nothing } else { Preserved::Everything })
}

fn promote(context: &Context, body: &mut Body, plan: Plan) {
    remove_unreachable_blocks(body);
    let mut rewriter = Rewriter { variables: Variables::new(&plan.variables), offsets: SecondaryMap::new() };
    for &block in ReversePostOrder::new(body, Body::ROOT).blocks() {
        let mut next = body.first_op(block);
        while let Some(op) = next {
            next = body.next(op);
            rewriter.rewrite(&mut Builder::before(context, body, op), block, op, plan.actions[op]);
        }
    }
    rewriter.variables.finish(context, body);
    plan.pointers.into_iter().rev().for_each(|pointer| body.erase(pointer));
}

struct Rewriter {
    variables: Variables,
    /// For each pointer into an array: the computed part of its offset, and the constant part.
    offsets: SecondaryMap<Value, (PackedOption<Value>, i32)>,
}

impl Rewriter {
    #[inline(never)]
    fn rewrite(&mut self, b: &mut Builder<'_>, block: Block, op: Op, action: Action) {
        match (action, b.body.opcode(op), b.body.operands(op)) {
            (Action::Offset { unit }, _, &[base, ref rest @ ..]) => {
                let (pointer, index) = (b.body.result(op, 0), rest.first().copied());
                self.offsets[pointer] = self.offsets[base];
                if let Some(index) = index {
                    self.advance(b, pointer, index, PtrAddProps::unpack(b.body.props(op)).scale, unit);
                }
            }
            (Action::Slices { first, count }, cfg::LOAD, _) => {
                let slices: Lanes =
                    (first..first + count).map(|slice| self.variables.read(b.body, block, slice)).collect();
                replace_load(b, op, &slices);
            }
            (Action::Slices { first, .. }, _, &[value, _]) => {
                for (slice, part) in (first..).zip(split(b, value, self.variables.ty(first))) {
                    self.variables.write(block, slice, part);
                }
                b.body.erase(op);
            }
            (Action::Lanes { variable, shift }, cfg::LOAD, &[pointer]) => {
                let vector = self.variables.read(b.body, block, variable);
                let count = cfg::bit_size(b.ty(b.body.result(op, 0))) / cfg::bit_size(b.ty(vector).element());
                let indices = self.indices(b, pointer, vector, shift, count as usize);
                let lanes: Lanes = indices.into_iter().map(|index| cfg::extract(b, vector, index)).collect();
                replace_load(b, op, &lanes);
            }
            (Action::Lanes { variable, shift }, _, &[value, pointer]) => {
                let mut vector = self.variables.read(b.body, block, variable);
                let lanes = split(b, value, self.variables.ty(variable).element());
                for (index, lane) in
                    self.indices(b, pointer, vector, shift, lanes.len()).into_iter().zip(lanes)
                {
                    vector = cfg::insert(b, vector, lane, index);
                }
                self.variables.write(block, variable, vector);
                b.body.erase(op);
            }
            _ => {}
        }
    }

    /// Moves a pointer's offset by `index * scale` bytes, which `unit` divides.
    fn advance(&mut self, b: &mut Builder<'_>, pointer: Value, index: Value, scale: u32, unit: u32) {
        let (computed, constant) = &mut self.offsets[pointer];
        if let Some(index) = arith::as_scalar(b.body, index) {
            *constant =
                constant.wrapping_add((index.signed() as i32).wrapping_mul(scale as i32) / unit as i32);
            return;
        }
        let mut step = match b.ty(index).width() {
            ..32 => arith::extsi(b, index, Type::I32),
            32 => index,
            _ => arith::trunci(b, index, Type::I32),
        };
        if scale != unit {
            let factor = arith::int(b, Type::I32, (scale / unit).into());
            step = arith::muli(b, step, factor);
        }
        *computed = computed.expand().map_or(step, |earlier| arith::addi(b, earlier, step)).into();
    }

    /// The indices of the consecutive lanes of a vector that an access touches.
    fn indices(&self, b: &mut Builder<'_>, pointer: Value, vector: Value, shift: u32, count: usize) -> Lanes {
        let with = |b: &mut Builder<'_>, opcode, value: Value, number: i32| match number {
            0 if opcode != arith::ANDI => value,
            _ => {
                let number = arith::int(b, Type::I32, number.into());
                b.value(Node::new(opcode, &[value, number], &[Type::I32]))
            }
        };
        // An offset in bytes wraps at 32 bits, so the top bits of one in larger units mean nothing.
        let mask = b.ty(vector).lanes().next_power_of_two() as i32 - 1;
        let ((computed, constant), lanes) = (self.offsets[pointer], 0..count as i32);
        let Some(computed) = computed.expand() else {
            return lanes
                .map(|lane| arith::int(b, Type::I32, ((constant >> shift & mask) + lane).into()))
                .collect();
        };
        let steps = [(arith::ADDI, constant), (arith::SHRUI, shift as i32), (arith::ANDI, mask)];
        let first =
            steps.into_iter().fold(computed, |value, (opcode, number)| with(b, opcode, value, number));
        lanes.map(|lane| with(b, arith::ADDI, first, lane)).collect()
    }
}

/// The same bits as another type.
fn reinterpret(b: &mut Builder<'_>, mut value: Value, ty: Type) -> Value {
    let (own, from, to) = (b.ty(value), cfg::without_pointers(b.ty(value)), cfg::without_pointers(ty));
    if own == ty {
        return value;
    }
    if own != from {
        value = cfg::ptr_to_int(b, value, from);
    }
    if from != to {
        value = cfg::bitcast(b, value, to);
    }
    if to == ty { value } else { cfg::int_to_ptr(b, value, ty) }
}

/// Cuts a value into parts of one type.
fn split(b: &mut Builder<'_>, value: Value, part: Type) -> Lanes {
    let count = (cfg::bit_size(b.ty(value)) / cfg::bit_size(part)) as u32;
    if count == 1 {
        return Lanes::from_slice(&[reinterpret(b, value, part)]);
    }
    let vector = reinterpret(b, value, part.vector(count));
    let lane = |index: u32| {
        let index = arith::int(b, Type::I32, index.into());
        cfg::extract(b, vector, index)
    };
    (0..count).map(lane).collect()
}

/// Replaces a load by the value that these parts make up.
fn replace_load(b: &mut Builder<'_>, load: Op, parts: &[Value]) {
    let mut value = parts[0];
    if parts.len() > 1 {
        value = cfg::poison(b, b.ty(value).vector(parts.len() as u32));
        for (index, &part) in (0..).zip(parts) {
            let index = arith::int(b, Type::I32, index);
            value = cfg::insert(b, value, part, index);
        }
    }
    let value = reinterpret(b, value, b.ty(b.body.result(load, 0)));
    b.body.replace(load, &[value]);
}
