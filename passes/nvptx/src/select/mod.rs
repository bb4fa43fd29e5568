//! `select-ptx`: replaces each node of a DAG with instructions, by the rules in `rules.loom`.
//!
//! Requires a DAG that is legal for PTX, with any control flow. Ensures that every node is a `ptx` op or only a chain,
//! and records the limits that ptxas is to keep. What a rule folded into its user is left for `linearize` to drop.

mod memory;

use waveloom_core::meaning::Scalar;
use waveloom_core::pass::{OptionDef, OptionKind, Pass, PassContext, PassDef, Preserved};
use waveloom_core::rewrite::{Conversion, Converter, Legality, Pattern, Rules, convert};
use waveloom_core::{Attributes, Body, Build, Context, Node, Op, Opcode, Result, Type, Unit, Value, bail};
use waveloom_dag::check_legal;
use waveloom_dialects::cfg::{self, KernelArguments, attrs};
use waveloom_dialects::ptx::multiprocessor::{
    REGISTER_GRANULE, REGISTERS_PER_LANE, SCHEDULERS, WARPS_PER_SCHEDULER,
};
use waveloom_dialects::{arith, dag, ptx};

pub(crate) use self::memory::EFFECTS;
use crate::legalize::Ptx;

waveloom_core::include_loom!("select");

pub const SELECT_PTX: PassDef = PassDef {
    name: "select-ptx",
    summary: "Selects PTX instructions for the nodes of a DAG",
    anchor: Some(dag::FUNC),
    options: &[
        OptionDef {
            name: "max-vgprs",
            summary: "The most registers that ptxas may give a thread; 0 for no limit",
            kind: OptionKind::Int(0),
        },
        OptionDef {
            name: "min-waves",
            summary: "The warps that must fit on each of a multiprocessor's four schedulers; 0 for any number",
            kind: OptionKind::Int(0),
        },
    ],
    create: |options| {
        Box::new(Select { max_registers: options.int("max-vgprs"), min_warps: options.int("min-waves") })
    },
};

const MAX_REGISTERS: u64 = 255;

struct Select {
    max_registers: u64,
    min_warps: u64,
}

impl Pass for Select {
    fn run(&self, unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let (context, body) = (pass.context, &unit.body);
        crate::target_of(context, pass.parent_attrs, unit.loc)?;
        check_legal(context, body, &Ptx::for_kernel(context, unit))?;
        if body.entry().is_some_and(|entry| !body.args(entry).is_empty()) {
            bail!(unit.loc, "a 'dag.func' takes no values: it loads its arguments");
        }
        let limits = self.tightened_by(context, &unit.attrs);
        if limits.min_warps > WARPS_PER_SCHEDULER.into() {
            bail!(
                unit.loc,
                "a scheduler holds at most {WARPS_PER_SCHEDULER} warps, not {}",
                limits.min_warps
            );
        }
        let arguments = KernelArguments::of(context, unit)?;
        let selector =
            Selector { points_to_arguments: memory::points_to_arguments(body, &arguments), arguments };
        unit.body = convert(context, unit, selector)?.0;
        limits.record_limits(context, &mut unit.attrs);
        Ok(Preserved::Nothing)
    }
}

impl Select {
    /// With the kernel's own limits.
    fn tightened_by(&self, context: &Context, kernel: &Attributes) -> Select {
        let given = (self.max_registers > 0).then_some(self.max_registers);
        Select {
            max_registers: kernel.int(context, attrs::MAX_VGPRS).into_iter().chain(given).min().unwrap_or(0),
            min_warps: kernel.int(context, attrs::MIN_WAVES).unwrap_or(0).max(self.min_warps),
        }
    }

    /// Occupancy is a number of groups where their size is known, and otherwise a number of registers.
    fn record_limits(&self, context: &Context, kernel: &mut Attributes) {
        let mut registers = (self.max_registers > 0).then_some(self.max_registers);
        if self.min_warps > 0 && kernel.has(context, attrs::GROUP_SIZE) {
            let warps = attrs::max_group_size(context, kernel).div_ceil(ptx::WARP_SIZE);
            kernel.set_int(
                context,
                ptx::attrs::MIN_GROUPS,
                (u64::from(SCHEDULERS) * self.min_warps).div_ceil(warps.into()),
            );
        } else if let Some(share) = u64::from(REGISTERS_PER_LANE).checked_div(self.min_warps) {
            registers = Some(registers.unwrap_or(u64::MAX).min(share - share % u64::from(REGISTER_GRANULE)));
        }
        if let Some(registers) = registers {
            kernel.set_int(context, ptx::attrs::MAX_REGISTERS, registers.min(MAX_REGISTERS));
        }
    }
}

struct Selector {
    arguments: KernelArguments,
    /// Whether a constant pointer may lead to an argument, and so not to global memory.
    points_to_arguments: bool,
}

/// What rules, hooks and patterns work on.
type Selection<'a> = Converter<'a, Selector>;

impl<'a> Conversion<'a> for Selector {
    fn legality(selection: &Selection<'a>, op: Op) -> Legality {
        match selection.source.opcode(op) {
            dag::ENTRY | dag::JOIN | dag::ROOT => Legality::Legal,
            opcode if opcode.dialect() == ptx::TAG && !EFFECTS.contains(&opcode) => Legality::Legal,
            _ => Legality::Illegal,
        }
    }

    fn rules() -> Option<Rules<'static, Selection<'a>>> {
        Some(rules())
    }

    fn patterns() -> Vec<Pattern<Selection<'a>>> {
        vec![
            Pattern::new("leaf", &[arith::CONSTANT, dag::ADDRESS], leaf),
            Pattern::new("load", &[dag::LOAD], memory::load),
            Pattern::new("store", &[dag::STORE], memory::store),
            Pattern::new("terminator", &[cfg::BR, cfg::COND_BR, cfg::RETURN], terminator),
            Pattern::new("atomic", &[dag::ATOMIC_UPDATE, dag::COMPARE_EXCHANGE], memory::atomic),
            Pattern::new("fence", &[dag::FENCE], memory::fence),
            Pattern::new("barrier", &[dag::BARRIER], memory::barrier),
            Pattern::new("effect", EFFECTS, memory::effect),
        ]
    }

    fn build_constant(selection: &mut Selection<'a>, value: Scalar) -> Value {
        selection.value(Node::new(ptx::IMM, &[], &[value.ty]).with_props(value.bits as u64))
    }
}

/// A node that is all in its properties, which its instruction shares.
fn leaf(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let (source, result) = (selection.source, selection.source.result(op, 0));
    let opcode = if source.opcode(op) == arith::CONSTANT { ptx::IMM } else { ptx::ADDRESS };
    let value = selection.value(Node::new(opcode, &[], &[source.ty(result)]).with_props(source.props(op)));
    selection.map(result, &[value]);
    Ok(())
}

fn terminator(selection: &mut Selection<'_>, op: Op) -> Result<()> {
    let source = selection.source;
    let opcode = match source.opcode(op) {
        cfg::BR => ptx::BRA,
        cfg::COND_BR => ptx::BRA_IF,
        _ if source.operands(op).is_empty() => ptx::RET,
        _ => bail!(selection.loc, "a kernel returns no value"),
    };
    let terminator = selection.emit(Node::new(opcode, &selection.all_parts(source.operands(op)), &[]));
    for &edge in source.edges(op) {
        let (target, args) = selection.convert_edge(edge);
        selection.body_mut().add_edge(terminator, target, &args);
    }
    Ok(())
}

/// The operands of the op that gives a value, if that is of this kind.
fn operands_of(body: &Body, value: Value, opcode: Opcode) -> Option<&[Value]> {
    body.defining_op(value).filter(|&op| body.opcode(op) == opcode).map(|op| body.operands(op))
}

impl Externs for Selection<'_> {
    fn folds(&self, x: Value) -> impl Into<Scalar> {
        let here = self.current.and_then(|op| self.source.block_of(op));
        self.source.has_one_use(x) && self.source.defining_block(x) == here
    }

    fn active_lanes(&mut self) -> Value {
        self.value(Node::new(ptx::ACTIVEMASK, &[], &[Type::I32]))
    }

    fn ballot(&mut self, condition: Value, members: Value) -> Value {
        self.value(Node::new(ptx::BALLOT, &[condition, members], &[Type::I32]))
    }

    fn shuffle(&mut self, x: Value, lane: Value, members: Value) -> Value {
        let last_lane = Selector::build_constant(self, Scalar::new(Type::I32, (ptx::WARP_SIZE - 1).into()));
        let props = ptx::ShflProps { mode: ptx::Shuffle::Idx };
        self.value(Node::new(ptx::SHFL, &[x, lane, last_lane, members], &[self.ty(x)]).with_props(props))
    }

    fn pair(&mut self, low: Value, high: Value) -> Value {
        match (operands_of(self.body(), low, ptx::CVT_U), operands_of(self.body(), high, ptx::HIGH)) {
            (Some(&[whole]), Some(&[same])) if whole == same => whole,
            _ => ptx::pair(self, low, high),
        }
    }

    fn low(&mut self, x: Value) -> Value {
        let known = operands_of(self.body(), x, ptx::PAIR).map(|halves| halves[0]);
        known.unwrap_or_else(|| ptx::cvt_u(self, x, Type::I32))
    }

    fn high(&mut self, x: Value) -> Value {
        let known = operands_of(self.body(), x, ptx::PAIR).map(|halves| halves[1]);
        known.unwrap_or_else(|| ptx::high(self, x))
    }
}
