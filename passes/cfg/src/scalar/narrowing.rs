//! The `narrow-integers` pass: 64-bit arithmetic is done in 32 bits where its ranges show that it fits.
//!
//! An `index` has 64 bits, and a GPU takes two registers and several instructions for that. An address whose distance
//! from its base fits too becomes that base plus an unsigned 32-bit number of bytes, which an access can add itself.
//! A loop whose counter stays wide tests it for equality if it can, as GCN's scalar unit has no other test of 64 bits.
//!
//! Requires nothing, and keeps the blocks and their edges. It leaves what it made dead for later passes to remove.

use waveloom_core::analysis::Cycles;
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::transform::Pinned;
use waveloom_core::{
    Block, Body, Build, Builder, Context, Cursor, Node, Op, Opcode, Result, Type, Unit, Value,
};
use waveloom_dialects::arith::{self, AddiProps, Overflow};
use waveloom_dialects::cfg::{self, Space};

use super::counters::Counter;
use super::ranges::{Range, Ranges};

pub const NARROW_INTEGERS: PassDef = PassDef {
    name: "narrow-integers",
    summary: "Does 64-bit arithmetic and addressing in 32 bits, where the values are known to fit",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(narrow_integers),
};

fn narrow_integers(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    if function.body.entry().is_none() || Pinned::holds(pass.context, function) {
        return Ok(Preserved::Everything);
    }
    let (context, cycles, body) = (pass.context, pass.analysis::<Cycles>(function), &mut function.body);
    let (mut ranges, mut arguments) = (Ranges::new(context, &function.attrs), Vec::new());
    for &block in cycles.order().iter() {
        ranges.enter_arguments(body, &cycles, block);
        let mut next = body.first_op(block);
        arguments.extend(narrow_arguments(context, body, &mut ranges, block));
        while let Some(op) = next {
            next = body.next(op);
            ranges.enter_op(body, op);
            Narrower { b: Builder::before(context, body, op), ranges: &mut ranges }.visit(op);
        }
    }
    for (block, index) in arguments {
        for edge in body.incoming(block).to_vec() {
            let (wide, branch) = (body.edge_args(edge)[index], body.edge_op(edge));
            let narrow =
                Narrower { b: Builder::before(context, body, branch), ranges: &mut ranges }.low(wide);
            body.set_edge_arg(edge, index, narrow);
        }
    }
    for cycle in cycles.iter() {
        for index in 0..body.args(cycles.header(cycle)).len() {
            if let Some(counter) =
                Counter::of(body, &cycles, cycle, index).filter(|it| body.ty(it.first) == Type::I64)
            {
                counter.test_for_equality(body);
            }
        }
    }
    Ok(Preserved::ControlFlow)
}

/// Changes the type of the arguments that fit, and gives their places. What the edges pass is still wide.
fn narrow_arguments(
    context: &Context,
    body: &mut Body,
    ranges: &mut Ranges,
    block: Block,
) -> Vec<(Block, usize)> {
    let fits = |&(_, &argument): &(usize, &Value)| {
        body.ty(argument) == Type::I64 && ranges.of(body, argument).fits(Type::I32)
    };
    let chosen: Vec<_> =
        body.args(block).iter().enumerate().filter(fits).map(|(index, _)| (block, index)).collect();
    for &(_, index) in &chosen {
        let (argument, at) = (body.args(block)[index], Cursor::start(body, block));
        let (uses, loc) =
            (body.uses(argument).collect::<Vec<_>>(), body.loc(body.last_op(block).expect("it has an end")));
        body.set_type(argument, Type::I32);
        let wide = Narrower { b: Builder::new(context, body, at, loc), ranges }.widen(argument);
        uses.into_iter().for_each(|slot| body.set_use(slot, wide));
    }
    chosen
}

/// Builds in front of one op. A value that has been narrowed is an extension of its 32-bit form.
struct Narrower<'a> {
    b: Builder<'a>,
    ranges: &'a mut Ranges,
}

impl Narrower<'_> {
    fn range(&self, value: Value) -> Range {
        self.ranges.of(self.b.body, value)
    }

    fn fits(&self, value: Value) -> bool {
        self.range(value).fits(Type::I32)
    }

    fn source_of(&self, value: Value, extensions: &[Opcode]) -> Option<Value> {
        let op = self.b.body.defining_op(value).filter(|&op| extensions.contains(&self.b.body.opcode(op)))?;
        Some(self.b.body.operands(op)[0]).filter(|&narrow| self.b.ty(narrow) == Type::I32)
    }

    /// The low half of an `i64`; any other value itself.
    fn low(&mut self, value: Value) -> Value {
        if self.b.ty(value) != Type::I64 {
            return value;
        }
        if let Some(constant) = arith::as_scalar(self.b.body, value) {
            return arith::int(&mut self.b, Type::I32, constant.bits as i64);
        }
        self.source_of(value, &[arith::EXTSI, arith::EXTUI]).unwrap_or_else(|| {
            let (range, low) = (self.range(value), arith::trunci(&mut self.b, value, Type::I32));
            self.ranges.set(self.b.body, low, range);
            low
        })
    }

    fn widen(&mut self, narrow: Value) -> Value {
        let range = self.range(narrow);
        let wide = self.b.value(Node::new(
            if range.least >= 0 { arith::EXTUI } else { arith::EXTSI },
            &[narrow],
            &[Type::I64],
        ));
        self.ranges.set(self.b.body, wide, range);
        wide
    }

    /// An op on 32-bit forms whose exact result is in a range that fits, with the promises that follow from that.
    fn build(&mut self, opcode: Opcode, operands: &[Value], range: Range) -> Value {
        let is_exact = matches!(opcode, arith::ADDI | arith::SUBI | arith::MULI | arith::SHLI)
            && operands.iter().all(|&operand| self.fits(operand));
        let is_positive = range.least >= 0 && operands.iter().all(|&operand| self.range(operand).least >= 0);
        let overflow_flags = match (is_exact, is_positive) {
            (true, true) => Overflow::NSW | Overflow::NUW,
            (true, false) => Overflow::NSW,
            (false, _) => Overflow::default(),
        };
        let operands: Parts = operands.iter().map(|&operand| self.low(operand)).collect();
        let narrow =
            self.b.value(Node::new(opcode, &operands, &[Type::I32]).with_props(AddiProps { overflow_flags }));
        self.ranges.set(self.b.body, narrow, range);
        narrow
    }

    fn visit(&mut self, op: Op) {
        let (opcode, operands) = (self.b.body.opcode(op), Parts::from_slice(self.b.body.operands(op)));
        let Some(result) = self.b.body.results(op).next() else { return };
        let all_fit = || operands.iter().all(|&operand| self.fits(operand));
        let is_narrowable = match opcode {
            cfg::PTR_ADD => return self.address(op),
            arith::CMPI if self.b.ty(operands[0]) == Type::I64 && all_fit() => {
                let narrow = [self.low(operands[0]), self.low(operands[1])];
                return self.b.body.set_operands(op, &narrow);
            }
            _ if self.b.ty(result) != Type::I64 || !self.fits(result) => false,
            // The low half of these depends on no high half. A shift has a range only if its count is below 32.
            arith::ADDI
            | arith::SUBI
            | arith::MULI
            | arith::SHLI
            | arith::ANDI
            | arith::ORI
            | arith::XORI
            | arith::SELECT => true,
            arith::SHRSI
            | arith::SHRUI
            | arith::DIVSI
            | arith::DIVUI
            | arith::REMSI
            | arith::REMUI
            | arith::MINSI
            | arith::MAXSI
            | arith::MINUI => all_fit(),
            _ => false,
        };
        if is_narrowable {
            let narrow = self.build(opcode, &operands, self.range(result));
            let wide = self.widen(narrow);
            self.b.body.replace(op, &[wide]);
        }
    }

    /// A constant index stays as it is, to become an access's offset.
    fn address(&mut self, op: Op) {
        let (own, body) = (cfg::PtrAddOp(op), &*self.b.body);
        let (mut base, index, scale) = (own.base(body), own.index(body), i128::from(own.scale(body)));
        let range = self.range(index).with(Range { least: scale, greatest: scale }, |a, b| a * b);
        if ![Space::Global, Space::Constant].map(Space::ptr).contains(&body.ty(base))
            || !matches!(body.ty(index), Type::I32 | Type::I64)
            || arith::as_scalar(body, index).is_some()
            || self.range(index).least < 0
            || !(1..=i32::MAX.into()).contains(&scale)
            || !range.fits(Type::I32)
        {
            return;
        }
        let earlier = body.defining_op(base).filter(|&op| body.opcode(op) == cfg::PTR_ADD).map(cfg::PtrAddOp);
        let earlier = earlier.filter(|it| it.scale(body) == 1).map(|it| (it.base(body), it.index(body)));
        let factor = arith::int(&mut self.b, Type::I32, scale as i64);
        let mut bytes = self.build(arith::MULI, &[index, factor], range);
        if let Some((root, distance)) = earlier
            && self.source_of(distance, &[arith::EXTUI]).is_some()
            && let total = range.with(self.range(distance), |a, b| a + b)
            && total.fits(Type::I32)
        {
            (base, bytes) = (root, self.build(arith::ADDI, &[distance, bytes], total));
        }
        let bytes = self.widen(bytes);
        let address = cfg::ptr_add(&mut self.b, base, bytes, 1);
        self.b.body.replace(op, &[address]);
    }
}
