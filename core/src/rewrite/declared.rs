//! The passes that a `.loom` file declares, as tables. A build script makes them statics, and a loader makes them at
//! run time.

use super::table::kind_key;
use super::{
    Conversion, Converter, Legality, Parts, Pattern, Rewriter, RuleHost, RuleTable, Rules, Types, analyze,
    lower, rewrite_greedily,
};
use crate::dialect::Table;
use crate::pass::{Everywhere, OptionDef, OptionKind, Options, Pass, PassContext, Preserved};
use crate::{Builder, Context, Node, Op, Opcode, Result, Type, TypeData, Unit, Value, bail, builtin};

/// What the `extern pattern` of a `conversion` gets.
pub type Lowering<'a> = Converter<'a, &'static ConversionDef>;

/// A `pass`: rewrites that apply until none does.
pub struct GreedyDef {
    pub rules: RuleTable,
    pub patterns: for<'a> fn(&'a Context) -> Vec<Pattern<Rewriter<'a>>>,
}

/// A `conversion`.
pub struct ConversionDef {
    pub rules: RuleTable,
    pub patterns: for<'a> fn(&'a Context) -> Vec<Pattern<Lowering<'a>>>,
    pub target: Target,
    pub types: Table<TypeMapping>,
    /// Its `extern type`, which is asked first.
    pub map_type: fn(&Context, Type) -> Option<Types>,
    /// Rules whose root is the cast that they stand in for.
    pub materializations: RuleTable,
}

/// Which ops are legal. The most specific entry decides.
pub struct Target {
    /// Rules that only match, and the legality of the ops that each of their lines matches.
    pub dynamic: RuleTable,
    pub verdicts: Table<Legality>,
    /// For single ops, and with [`Opcode::every`] for dialects.
    pub fixed: Table<(Opcode, Legality)>,
    pub others: Legality,
}

#[derive(Clone, Debug)]
pub struct TypeMapping {
    pub from: TypeSet,
    /// None of them converts further.
    pub to: Table<Type>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeSet {
    Exactly(Type),
    /// A dialect's type with any parameters: see [`kind_key`].
    Kind(u64),
}

const ANALYSIS_ONLY: &str = "analysis-only";

impl GreedyDef {
    pub fn pass(&'static self) -> Box<dyn Pass> {
        Box::new(Everywhere(move |unit: &mut Unit, pass: &mut PassContext<'_>| {
            let patterns = (self.patterns)(pass.context);
            rewrite_greedily(pass.context, &mut unit.body, |_, _| Some(&self.rules), &patterns)?;
            Ok(Preserved::Nothing)
        }))
    }
}

impl ConversionDef {
    pub const OPTIONS: &[OptionDef] = &[OptionDef {
        name: ANALYSIS_ONLY,
        summary: "Change nothing, and say in remarks what would become of each op that is not legal",
        kind: OptionKind::Bool(false),
    }];

    pub fn pass(&'static self, options: &Options) -> Box<dyn Pass> {
        let only_analyzes = options.bool(ANALYSIS_ONLY);
        Box::new(Everywhere(move |unit: &mut Unit, pass: &mut PassContext<'_>| {
            if !only_analyzes {
                return lower(pass.context, unit, self).map(|()| Preserved::Nothing);
            }
            if !pass.wants_remarks() {
                bail!(crate::Loc::UNKNOWN, "'{ANALYSIS_ONLY}' reports in remarks: add --remarks");
            }
            for verdict in analyze(pass.context, unit, self)? {
                pass.remark(verdict.loc, || verdict.message);
            }
            Ok(Preserved::Nothing)
        }))
    }

    fn types_for(&self, context: &Context, ty: Type) -> Types {
        if let Some(types) = (self.map_type)(context, ty) {
            return types;
        }
        // A value that stands for a function follows that function's signature.
        if let Some(TypeData::Function { inputs, results }) = context.type_data(ty) {
            let [inputs, results] = [inputs, results]
                .map(|types| types.iter().flat_map(|&ty| self.types_for(context, ty)).collect::<Types>());
            return Types::from_elem(context.function_type(&inputs, &results), 1);
        }
        match self.types.iter().find(|mapping| mapping.from.contains(context, ty.element())) {
            Some(mapping) if !ty.is_vector() => Types::from_slice(&mapping.to),
            Some(mapping)
                if let [lane] = *mapping.to
                    && !lane.is_vector() =>
            {
                Types::from_elem(ty.with_element(lane), 1)
            }
            _ => Types::from_elem(ty, 1),
        }
    }

    /// What a type becomes if that is one type, and otherwise itself.
    fn single_type(&self, context: &Context, ty: Type) -> Type {
        if let [only] = *self.types_for(context, ty) { only } else { ty }
    }
}

impl TypeSet {
    pub fn contains(self, context: &Context, ty: Type) -> bool {
        match self {
            TypeSet::Exactly(own) => own == ty,
            TypeSet::Kind(key) => context.type_def(ty).map(kind_key) == Some(key),
        }
    }
}

impl Target {
    fn of_opcode(&self, opcode: Opcode) -> Legality {
        let find = |wanted| self.fixed.iter().find(|entry| entry.0 == wanted).map(|entry| entry.1);
        // Even a conversion that leaves nothing else leaves the module, and casts for a later one to drop.
        let builtin = matches!(opcode, builtin::MODULE | builtin::UNREALIZED_CONVERSION_CAST);
        let stated = find(opcode).or_else(|| find(Opcode::every(opcode.dialect())));
        stated.unwrap_or(if builtin { Legality::Unknown } else { self.others })
    }

    fn of_node(&self, host: &impl RuleHost, node: Node<'_>) -> Legality {
        match Rules::new(&self.dynamic).find(host, node) {
            Some(rule) => self.verdicts[usize::from(self.dynamic.rules[rule].line)],
            None => self.of_opcode(node.opcode),
        }
    }
}

/// Somewhere to match and build in the new body, past the conversion.
fn builder<'c>(converter: &'c mut Lowering<'_>) -> Builder<'c> {
    Builder::new(converter.context, &mut converter.target, converter.at, converter.loc)
}

/// Rules see values with their old types, and [`Self::build_op`] converts those for each op that stays. So a rule
/// may mix ops of the result with ops that other rules convert.
impl<'a> Conversion<'a> for &'static ConversionDef {
    fn legality(converter: &Lowering<'a>, op: Op) -> Legality {
        let source = converter.source;
        converter.state.target.of_node(converter, source.node(op, &source.result_types(op)))
    }

    fn unit_legality(&self, opcode: Opcode) -> Legality {
        self.target.of_opcode(opcode)
    }

    fn chosen_rules(&self) -> Option<Rules<'static, Lowering<'a>>> {
        Some(Rules::new(&self.rules))
    }

    fn chosen_patterns(&self, context: &'a Context) -> Vec<Pattern<Lowering<'a>>> {
        (self.patterns)(context)
    }

    fn map_type(&self, context: &Context, ty: Type) -> Result<Types> {
        Ok(self.types_for(context, ty))
    }

    fn materialize(converter: &mut Lowering<'a>, values: &[Value], types: &[Type]) -> Parts {
        let (rules, host) = (Rules::new(&converter.state.materializations), &mut builder(converter));
        let node = Node::new(builtin::UNREALIZED_CONVERSION_CAST, values, types);
        let built = rules.find(host, node).map(|rule| rules.replace_all(host, node, rule));
        let fitting = built.filter(|parts| *converter.types_of(parts) == *types);
        fitting.unwrap_or_else(|| converter.cast(values, types))
    }

    fn rule_operand(converter: &mut Lowering<'a>, value: Value) -> Value {
        converter.original(value)
    }

    fn constant_type(converter: &Lowering<'a>, ty: Type) -> Type {
        converter.state.single_type(converter.context, ty)
    }

    fn build_op(converter: &mut Lowering<'a>, node: Node<'_>) -> Op {
        let (context, def) = (converter.context, converter.state);
        let legality = def.target.of_node(&builder(converter), node);
        if matches!(legality, Legality::Illegal | Legality::Renamed(_)) {
            return converter.emit(node);
        }
        // A legal op goes on working on its own dialect's types.
        let stays = |ty| {
            legality == Legality::Legal
                && context.type_def(ty).is_some_and(|it| it.0.tag == node.opcode.dialect())
        };
        let mut operands = Parts::new();
        for &operand in node.operands {
            match stays(converter.target.ty(operand)) {
                true => operands.push(operand),
                false => operands.extend(converter.converted(&[operand]).expect("every type is mapped")),
            }
        }
        let types: Types =
            node.types.iter().map(|&ty| if stays(ty) { ty } else { def.single_type(context, ty) }).collect();
        converter.emit(Node { operands: &operands, types: &types, ..node })
    }
}
