//! Checking an op against its declaration.

use super::{Surroundings, is_in_unregistered, same_types};
use crate::diagnostic::counted;
use crate::dialect::{
    Arity, FieldKind, OpDef, Segments, Syntax, TypeClass, TypeConstraint, TypeVariables, ValueDef,
};
use crate::meaning::Scalar;
use crate::{
    Attr, AttrData, Attributes, Body, Context, Loc, Name, Op, Opcode, Result, Traits, Type, Unit, bail,
    builtin,
};

pub(super) fn unit(context: &Context, unit: &Unit) -> Result<()> {
    let (traits, loc, body) = (context.traits(unit.opcode), unit.loc, &unit.body);
    attributes(context, unit.opcode, &unit.attrs, loc)?;
    if unit.opcode == builtin::MODULE
        && !matches!(body.blocks(Body::ROOT), &[only] if body.args(only).is_empty())
    {
        bail!(loc, "a module has one block, with no arguments");
    }
    if !traits.contains(Traits::FUNCTION) {
        return Ok(());
    }
    let Some((inputs, results)) = unit.attrs.signature(context) else {
        bail!(loc, "a function's '{}' must be a function type", builtin::FUNCTION_TYPE);
    };
    let is_dictionary = |&attr: &Attr| matches!(context.attr_data(attr), AttrData::Dictionary(_));
    for (name, what, types) in
        [(builtin::ARGUMENT_ATTRIBUTES, "argument", inputs), (builtin::RESULT_ATTRIBUTES, "result", results)]
    {
        match unit.attrs.data(context, name) {
            None => {}
            Some(AttrData::Array(all)) if all.len() == types.len() && all.iter().all(is_dictionary) => {}
            Some(_) => bail!(loc, "'{name}' must have one dictionary for each {what}"),
        }
    }
    let Some(entry) = body.entry() else { return Ok(()) };
    let count = if traits.contains(Traits::EXTRA_ARGUMENTS) { inputs.len() } else { usize::MAX };
    let arguments = body.args(entry).iter().take(count).map(|&argument| body.ty(argument));
    same_types(
        context,
        loc,
        ("the entry block's arguments", arguments),
        ("the function's", inputs.iter().copied()),
    )
}

/// The latest ops whose types were right, among those with one type for their operands and their one result. Most ops
/// are like one of these.
#[derive(Default)]
pub(super) struct KnownTypes([Option<(Opcode, u64, usize, Type)>; 32]);

impl KnownTypes {
    fn check(&mut self, context: &Context, body: &Body, op: Op, def: &OpDef) -> Result<()> {
        let (opcode, operands) = (body.opcode(op), body.operands(op));
        let ty =
            body.results(op).next().filter(|_| body.results(op).len() == 1).map(|result| body.ty(result));
        let ty = ty.filter(|&ty| operands.iter().all(|&operand| body.ty(operand) == ty));
        let sizes = if def.traits.contains(Traits::SEGMENTED) { body.props(op) } else { 0 };
        let (kind, known) =
            (ty.map(|ty| (opcode, sizes, operands.len(), ty)), &mut self.0[opcode.index() % 32]);
        if kind.is_none() || kind != *known {
            types(context, body, op, def)?;
            *known = kind.or(*known);
        }
        Ok(())
    }
}

pub(super) fn op(around: &Surroundings<'_>, op: Op, known: &mut KnownTypes) -> Result<()> {
    let (context, body) = (around.context, &around.unit.body);
    let (opcode, loc) = (body.opcode(op), body.loc(op));
    let (def, name) = (context.op_def(opcode), || context.op_name(opcode));
    if def.traits.contains(Traits::UNREGISTERED) {
        return Ok(());
    }
    if def.traits.contains(Traits::ISOLATED) {
        bail!(loc, "'{}' is isolated, so it must be built as a unit", name());
    }
    let (operands, results) = (body.operands(op).len(), body.results(op).len());
    if !def.operands_fit(operands, body.props(op)) {
        if def.traits.contains(Traits::SEGMENTED) {
            bail!(loc, "the operands of '{}' do not fit its '{}'", name(), Segments::PROPERTY);
        }
        bail!(loc, "'{}' has {}, not {operands}", name(), allowed_count(&def.operands, "operand"));
    }
    if !ValueDef::fits(&def.results, results) {
        bail!(loc, "'{}' has {}, not {results}", name(), allowed_count(&def.results, "result"));
    }
    if !def.successors_fit(body.edges(op).len()) {
        bail!(loc, "'{}' has the wrong number of successors", name());
    }
    if !def.regions_fit(body.regions(op).len()) {
        bail!(
            loc,
            "'{}' has {}, not {}",
            name(),
            counted(def.regions.len(), "region"),
            body.regions(op).len()
        );
    }
    let in_table =
        || context.traits(around.unit.opcode).contains(Traits::SYMBOL_TABLE) && body.parent_of(op).is_none();
    if def.traits.contains(Traits::SYMBOL) && !in_table() && !is_in_unregistered(context, body, op) {
        bail!(loc, "'{}' must stand directly in a module", name());
    }
    known.check(context, body, op, def)?;
    fields(around, op, def)?;
    if let Some(check) = def.checks.iter().find(|check| !check.holds(context, body, op)) {
        bail!(loc, "'{}' is invalid: {}", name(), check.message);
    }
    if def.attrs.is_empty() && !def.traits.contains(Traits::SYMBOL) {
        return Ok(());
    }
    attributes(context, opcode, body.attrs(op), loc)?;
    mixed_lists(context, body, op, def)
}

fn mixed_lists(context: &Context, body: &Body, op: Op, def: &OpDef) -> Result<()> {
    for element in def.syntax.iter() {
        let &Syntax::Mixed(operand, attr) = element else { continue };
        let name = &def.attrs[usize::from(attr)].name;
        let numbers = body.attrs(op).ints(context, name).unwrap_or_default();
        let wanted = numbers.iter().filter(|&&number| number == builtin::DYNAMIC).count();
        let given = def.operand_range(body.operands(op).len(), body.props(op), operand.into()).len();
        if given != wanted {
            bail!(body.loc(op), "'{name}' has places for {}, not {given}", counted(wanted, "operand"));
        }
    }
    Ok(())
}

fn allowed_count(defs: &[ValueDef], what: &str) -> String {
    match defs.iter().map(|def| def.arity).find(|&arity| arity != Arity::One) {
        None => counted(defs.len(), what),
        Some(Arity::Optional) => format!("{} or {}", defs.len() - 1, counted(defs.len(), what)),
        Some(_) => format!("at least {}", counted(defs.len() - 1, what)),
    }
}

/// Each of `count` values, as its index and its declaration.
fn declared(defs: &[ValueDef], count: usize) -> impl Iterator<Item = (usize, &ValueDef)> + Clone {
    (0..defs.len())
        .flat_map(move |index| ValueDef::range(defs, count, index).map(move |at| (at, &defs[index])))
}

pub(super) fn types(context: &Context, body: &Body, op: Op, def: &OpDef) -> Result<()> {
    let operands = body.operands(op);
    let results = declared(&def.results, body.results(op).len()).map(|(at, def)| (body.result(op, at), def));
    let entry = |index| {
        let range = def.operand_range(operands.len(), body.props(op), index);
        operands[range].iter().map(move |&operand| (operand, &def.operands[index]))
    };
    let values = (0..def.operands.len()).flat_map(entry).chain(results);
    let mut variables = TypeVariables::default();
    values.clone().for_each(|(value, def)| variables.bind(&def.ty, body.ty(value)));

    let shape = body.results(op).next().map(|result| context.with_element(body.ty(result), Type::I1));
    for (value, value_def) in values {
        let ty = body.ty(value);
        let is_in_shape = |shape| [Type::I1, shape].contains(&context.with_element(ty, Type::I1));
        let wanted = unmet(context, def, &variables, &value_def.ty, ty).or_else(|| {
            let is_wrong = def.traits.contains(Traits::ELEMENTWISE) && !shape.is_none_or(is_in_shape);
            is_wrong.then(|| "of the result's shape".to_owned())
        });
        if let Some(wanted) = wanted {
            let (name, ty) = (context.op_name(body.opcode(op)), context.display(ty));
            bail!(body.loc(op), "'{}' of '{name}' must be {wanted}, not '{ty}'", value_def.name);
        }
    }
    Ok(())
}

/// What a constraint asks for, if the type is not that.
fn unmet(
    context: &Context,
    def: &OpDef,
    variables: &TypeVariables,
    constraint: &TypeConstraint,
    ty: Type,
) -> Option<String> {
    let outside = |class: TypeClass| (!class.admits(context, ty)).then(|| class_description(class));
    let other = || {
        let wanted = variables.infer(context, constraint).filter(|&wanted| wanted != ty)?;
        Some(format!("'{}'", context.display(wanted)))
    };
    match *constraint {
        TypeConstraint::Class(class) => outside(class),
        TypeConstraint::Variable(variable) => match &def.type_variables[usize::from(variable)] {
            &TypeConstraint::Class(class) => outside(class),
            named => unmet(context, def, variables, named, ty),
        }
        .or_else(other),
        TypeConstraint::Named(ref name) => {
            let own_name = context.type_def(ty).map(|(dialect, def)| (&*dialect.name, &*def.name));
            (own_name != name.split_once('.')).then(|| format!("a '!{name}'"))
        }
        _ => other(),
    }
}

fn class_description(class: TypeClass) -> String {
    let vector = if class == TypeClass::VECTOR { "a vector" } else { "a vector of such" };
    let words = [
        (TypeClass::INT, "a signless integer"),
        (TypeClass::INDEX, "an index"),
        (TypeClass::FLOAT, "a float"),
        (TypeClass::VECTOR, vector),
        (
            TypeClass::SHAPED,
            if class == TypeClass::SHAPED { "a vector or a tensor" } else { "a vector or tensor of such" },
        ),
        (TypeClass::ANY_VECTOR, "a vector"),
        (TypeClass::MEMREF, "a memref"),
    ];
    words.iter().filter(|word| class.contains(word.0)).map(|word| word.1).collect::<Vec<_>>().join(" or ")
}

fn fields(around: &Surroundings<'_>, op: Op, def: &OpDef) -> Result<()> {
    let (context, body) = (around.context, &around.unit.body);
    let (opcode, loc, props) = (body.opcode(op), body.loc(op), body.props(op));
    for field in def.fields.iter() {
        let bits = field.get(props);
        let is_valid = match field.kind {
            FieldKind::Enum(choice) => {
                context.dialect(opcode.dialect()).enums[usize::from(choice)].admits(bits)
            }
            FieldKind::Constant => {
                body.results(op).all(|result| is_constant_of(context, bits, body.ty(result)))
            }
            FieldKind::Symbol
                if around.symbols.get(Name::numbered(bits as u32)).is_none() && around.symbols.is_known() =>
            {
                bail!(loc, "use of undefined symbol '@{}'", context.text(Name::numbered(bits as u32)))
            }
            _ => true,
        };
        if !is_valid {
            bail!(loc, "'{}' has an invalid '{}'", context.op_name(opcode), field.name);
        }
    }
    let sizes = def.segments().map_or(0, |segments| segments.mask());
    if def.fields.iter().fold(props & !sizes, |rest, field| field.set(rest, 0)) != 0 {
        bail!(loc, "'{}' has properties that it does not declare", context.op_name(opcode));
    }
    Ok(())
}

fn is_constant_of(context: &Context, bits: u64, wanted: Type) -> bool {
    if Scalar::is_inline(wanted) {
        return u128::from(bits) >> wanted.width() == 0;
    }
    context.is_attr(bits) && context.attr_data(Attr::from_u32(bits as u32)).ty() == Some(wanted)
}

fn attributes(context: &Context, opcode: Opcode, attrs: &Attributes, loc: Loc) -> Result<()> {
    let def = context.op_def(opcode);
    for attr in def.attrs.iter() {
        if !attrs.data(context, &attr.name).map_or(attr.optional, |data| attr.class.admits(data)) {
            bail!(
                loc,
                "'{}' needs {} for '{}'",
                context.op_name(opcode),
                attr.class.description(),
                attr.name
            );
        }
    }
    if def.traits.contains(Traits::SYMBOL)
        && attrs.string(context, builtin::SYMBOL_NAME).is_none_or(str::is_empty)
    {
        bail!(loc, "'{}' needs a name in UTF-8 that is not empty", context.op_name(opcode));
    }
    Ok(())
}
