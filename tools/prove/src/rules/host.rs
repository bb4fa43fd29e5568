//! The tables of rules, and what the driver of each lets it meet.

use std::ptr;

use waveloom_core::pass::{PassRules, Registry};
use waveloom_core::rewrite::declared::ConversionDef;
use waveloom_core::rewrite::table::Step;
use waveloom_core::rewrite::{Canonicalization, RuleTable};
use waveloom_core::{Context, Loc, Opcode, Type};
use waveloom_dag::Action;
use waveloom_dialects::gcn::isa::Chip;
use waveloom_dialects::{alu, arith, cfg, dag, gcn};

/// A table of rules, with the pass that applies it.
#[derive(Clone)]
pub struct Table {
    pub pass: &'static str,
    pub rules: &'static RuleTable,
    pub(crate) host: Host,
    /// Those that an op meets first.
    pub(crate) earlier: Vec<&'static RuleTable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    /// Any valid IR.
    Greedy,
    /// The same, but a value may be replaced by one of another type.
    Conversion,
    /// Scalars. A float result of 16 bits is computed in `f32`.
    Math,
    /// A node whose operands are legal for a target, and that is made on the types which hold values there. With an
    /// action, the target asks for that.
    Dag(Option<Action>),
    /// Legal nodes.
    Gcn,
    Ptx,
}

const V2F16: Type = Type::F16.vector(2);

impl Table {
    /// Those of `canonicalize`, and of every pass that has registered one.
    pub fn all(context: &Context, registry: &Registry) -> Vec<Table> {
        let mut tables: Vec<Table> = Vec::new();
        for opcode in context.dialects().iter().flat_map(|dialect| dialect.opcodes()) {
            if let Some(&Canonicalization(table)) = context.interface(opcode)
                && tables.iter().all(|known| !ptr::eq(known.rules, table))
            {
                tables.push(Table::new(registry, PassRules { pass: "canonicalize", table }));
            }
        }
        tables.extend(registry.rules().iter().map(|&rules| Table::new(registry, rules)));
        tables
    }

    pub fn new(registry: &Registry, PassRules { pass, table }: PassRules) -> Table {
        let first = [&arith::canonicalize::RULES, waveloom_dag::RULES[0].table];
        let converts = |options: &[_]| options.len() == ConversionDef::OPTIONS.len();
        let (host, earlier) = match (pass, waveloom_dag::RULES.iter().position(|it| ptr::eq(it.table, table)))
        {
            (_, Some(0)) => (Host::Dag(None), &first[..1]),
            (_, Some(1)) => (Host::Dag(Some(Action::Expand)), &first[..]),
            (_, Some(_)) => (Host::Dag(Some(Action::Custom)), &first[..]),
            ("select-gcn", _) => (Host::Gcn, &[][..]),
            ("select-ptx", _) => (Host::Ptx, &[][..]),
            ("expand-math", _) => (Host::Math, &[][..]),
            ("convert-kernel-to-cfg" | "convert-gpu-to-kernel", _) => (Host::Conversion, &[][..]),
            _ if registry.get(pass, Loc::UNKNOWN).is_ok_and(|it| converts(it.options)) => {
                (Host::Conversion, &[][..])
            }
            _ => (Host::Greedy, &[][..]),
        };
        Table { pass, rules: table, host, earlier: earlier.to_vec() }
    }
}

impl Host {
    pub fn has_type(self, ty: Type) -> bool {
        match self {
            Host::Greedy | Host::Conversion => true,
            Host::Math => ty.is_int() || ty.is_float() || ty == Type::INDEX,
            _ => ty.is_float() || matches!(ty, Type::I1 | Type::I32 | Type::I64 | Type::I128 | V2F16),
        }
    }

    /// Whether the driver can find this op at the root of a pattern, or else below it.
    pub fn meets(self, opcode: Opcode, operands: &[Type], results: &[Type], is_root: bool) -> bool {
        let result = results.first().copied().unwrap_or(Type::NONE);
        let operand = operands.first().copied().unwrap_or(result);
        let actions = || {
            [waveloom_amdgpu::action, waveloom_nvptx::action].map(|action| action(opcode, operand, result))
        };
        let is_legal = || actions().contains(&Action::Legal) || opcode == dag::WIDE_PAIR;
        // The builder does arithmetic on booleans in words, and takes a vector apart unless its op is legal.
        let is_built = || match opcode {
            _ if opcode == cfg::BITCAST || operands.iter().chain(results).any(|ty| ty.is_vector()) => {
                is_legal()
            }
            arith::ANDI
            | arith::ORI
            | arith::XORI
            | arith::SELECT
            | alu::FREEZE
            | arith::EXTUI
            | arith::EXTSI => true,
            arith::TRUNCI | arith::CMPF | alu::IS_CLASS | cfg::UNDEF | cfg::BALLOT => true,
            arith::CMPI => operand != Type::I1,
            alu::LDEXP => operands[1] == Type::I32,
            alu::FREXP_EXPONENT => result == Type::I32,
            _ => !operands.iter().chain(results).any(|&ty| ty == Type::I1) || is_legal(),
        };
        match self {
            Host::Greedy | Host::Conversion => true,
            Host::Math => !(is_root && matches!(result, Type::F16 | Type::BF16)),
            Host::Gcn => actions()[0] == Action::Legal && is_built(),
            Host::Ptx => actions()[1] == Action::Legal && is_built(),
            Host::Dag(_) if !is_root => is_legal() && is_built(),
            Host::Dag(None) => is_built(),
            // What a target's own rules pass over is expanded.
            Host::Dag(Some(wanted)) => {
                is_built() && actions().iter().any(|&it| it == wanted || it == Action::Custom)
            }
        }
    }

    /// Whether the driver builds this op although the verifier refuses it, because a rule removes it at once.
    pub fn excuses(self, opcode: Opcode, operands: &[Type], results: &[Type]) -> bool {
        matches!(self, Host::Dag(_))
            && opcode == arith::TRUNCI
            && operands == [Type::I32]
            && results == operands
    }

    pub fn selects(self) -> bool {
        matches!(self, Host::Gcn | Host::Ptx)
    }

    /// Whether `externs.loom` describes its queries and hooks.
    pub fn is_ours(self) -> bool {
        !matches!(self, Host::Greedy | Host::Conversion)
    }
}

/// For each chip, whether it has the instructions that a rule builds.
pub fn chips(table: &RuleTable, rule: usize) -> [bool; Chip::ALL.len()] {
    let steps = table.rules[rule].steps.of(&table.steps);
    let lacks = |chip: &Chip, step: &Step| matches!(*step, Step::Op { opcode, .. } if gcn::row(opcode).is_some_and(|row| !chip.has(row)));
    Chip::ALL.map(|chip| !steps.iter().any(|step| lacks(chip, step)))
}
