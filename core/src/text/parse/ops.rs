//! Reading one op: its results and name, the generic form and the default custom form.

use smallvec::SmallVec;

use super::Parser;
use super::values::{Operand, Operands, Scope};
use crate::diagnostic::suggestion;
use crate::dialect::{FieldDef, Segments, Sizes};
use crate::text::{CustomSyntax, ImpliedProperties, UNREGISTERED_PROPERTIES};
use crate::{
    Attr, AttrData, Attributes, Block, Body, Cursor, Loc, Node, Op, Opcode, Region, Result, Traits, Type,
    Value, bail, builtin,
};

/// The parts of the op being read, for its syntax to fill in.
pub struct OperationState {
    pub opcode: Opcode,
    pub loc: Loc,
    pub operands: SmallVec<[Value; 4]>,
    /// The types of the results.
    pub types: SmallVec<[Type; 4]>,
    pub attrs: Attributes,
    pub edges: Vec<(Block, SmallVec<[Value; 4]>)>,
    pub regions: SmallVec<[Region; 2]>,
    props: u64,
    /// One bit for each field that has been set.
    pub(super) given_fields: u64,
    /// The type that a field of kind `Constant` was written with.
    pub(super) constant_type: Option<Type>,
    /// The successors of the generic form, whose arguments are still among the operands.
    generic_targets: SmallVec<[Block; 2]>,
}

impl OperationState {
    fn new(opcode: Opcode, loc: Loc) -> Self {
        OperationState {
            opcode,
            loc,
            operands: SmallVec::new(),
            types: SmallVec::new(),
            attrs: Attributes::default(),
            edges: Vec::new(),
            regions: SmallVec::new(),
            props: 0,
            given_fields: 0,
            constant_type: None,
            generic_targets: SmallVec::new(),
        }
    }

    /// Sets field number `index` of the op's declaration.
    pub fn set_field(&mut self, index: usize, field: &FieldDef, bits: u64) {
        self.props = field.set(self.props, bits);
        self.given_fields |= 1 << index;
    }
}

impl<'a> Parser<'a> {
    pub(super) fn operation(&mut self, block: Block) -> Result<()> {
        let mut names = SmallVec::<[(Operand, u32); 2]>::new();
        if self.peek() == b'%' {
            self.separated(|parser| {
                names.push((parser.value_name()?, if parser.eat(":") { parser.integer()? } else { 1 }));
                Ok(())
            })?;
            self.expect("=")?;
        }
        let (loc, is_generic) = (self.loc(), self.peek() == b'"');
        let mut state = OperationState::new(self.op_name(is_generic)?, loc);
        let op = if self.context.traits(state.opcode).contains(Traits::ISOLATED) {
            self.unit(state, is_generic, block)?
        } else {
            self.op_parts(&mut state, is_generic)?;
            let is_finished = is_generic && state.generic_targets.is_empty() && !state.attrs.is_empty();
            let op = self.build(&mut state, block);
            if is_finished {
                self.drop_implied_properties(op)?;
            }
            op
        };

        let (named, count) =
            (names.iter().map(|name| name.1 as usize).sum(), self.scope.body.results(op).len());
        if !names.is_empty() && (count != named || names.iter().any(|name| name.1 == 0)) {
            bail!(names[0].0.loc, "the names are for {named} results, but the op has {count}");
        }
        let mut index = 0;
        for (name, count) in names {
            self.define(name, self.scope.body.result(op, index), count)?;
            index += count as usize;
        }
        Ok(())
    }

    fn op_name(&mut self, is_generic: bool) -> Result<Opcode> {
        let (context, loc) = (self.context, self.loc());
        if !is_generic && self.peek_keyword().is_empty() {
            self.token_end = self.at;
        }
        let name = self.keyword_or_string("an op")?;
        if let Some(&opcode) = self.opcodes.get(name) {
            return Ok(opcode);
        }
        if let Some(opcode) = context.opcode_named(name) {
            self.opcodes.insert(name, opcode);
            return Ok(opcode);
        }
        let (prefix, rest) = name.split_once('.').unwrap_or((name, ""));
        if rest.is_empty() && !is_generic {
            // As in MLIR, the ops of the enclosing function's dialect and of `builtin` need no prefix.
            let dialects = [self.scope.opcode.dialect(), builtin::MODULE.dialect()];
            return match dialects.into_iter().find_map(|tag| context.dialect(tag).opcode_named(name)) {
                Some(opcode) => Ok(opcode),
                None => bail!(loc, "unknown op '{name}'"),
            };
        }
        match context.dialect_named(prefix) {
            Some(dialect) if dialect.is_partial && is_generic => {}
            Some(dialect) => {
                let hint = suggestion(rest, dialect.ops.iter().map(|op| &op.name));
                if dialect.is_partial {
                    bail!(loc, "'{name}' is not declared here, so it can be read only in generic form{hint}");
                }
                bail!(loc, "the dialect '{prefix}' has no op '{rest}'{hint}");
            }
            None => self.check_unregistered(prefix, loc)?,
        }
        if !is_generic {
            bail!(loc, "'{name}' is not registered, so it can be read only in generic form");
        }
        match context.unregistered_opcode(name) {
            Some(opcode) => Ok(opcode),
            None => bail!(loc, "at most 65,536 kinds of unregistered op are supported"),
        }
    }

    /// Reads all that follows the op's name.
    fn op_parts(&mut self, op: &mut OperationState, is_generic: bool) -> Result<()> {
        let def = self.context.op_def(op.opcode);
        if is_generic {
            self.generic_form(op)?;
        } else if !def.syntax.is_empty() {
            self.declared_form(op, def)?;
        } else if let Some(syntax) = self.context.interface::<CustomSyntax>(op.opcode) {
            (syntax.parse)(self, op)?;
        } else if def.traits.contains(Traits::FUNCTION) {
            self.function(op)?;
        } else if def.traits.contains(Traits::ISOLATED) {
            self.module(op)?;
        } else {
            self.default_form(op)?;
        }
        let mut fields = def.fields.iter().enumerate();
        if let Some((_, field)) =
            fields.find(|(at, field)| !field.has_default && op.given_fields >> at & 1 == 0)
        {
            bail!(op.loc, "'{}' needs a value for '{}'", self.context.op_name(op.opcode), field.name);
        }
        if let Some(ty) = op.constant_type.filter(|&ty| op.types[..] != [ty]) {
            bail!(op.loc, "the result must have the constant's type, '{}'", self.context.display(ty));
        }
        op.loc = self.optional_location()?.unwrap_or(op.loc);
        Ok(())
    }

    fn build(&mut self, state: &mut OperationState, block: Block) -> Op {
        let body = &mut self.scope.body;
        let op = body.create(
            Node::new(state.opcode, &state.operands, &state.types).with_props(state.props),
            state.loc,
        );
        body.insert(op, Cursor::End(block));
        if !state.attrs.is_empty() {
            *body.attrs_mut(op) = std::mem::take(&mut state.attrs);
        }
        for (target, arguments) in &state.edges {
            body.add_edge(op, *target, arguments);
        }
        for &region in &state.regions {
            body.attach_region(op, region);
        }
        if !state.generic_targets.is_empty() {
            let labels = self.scope.labels.last_mut().expect("an op is in a region");
            labels.generic_branches.push((op, std::mem::take(&mut state.generic_targets)));
        }
        op
    }

    /// Reads an isolated op, in a scope of its own.
    #[inline(never)]
    fn unit(&mut self, mut op: OperationState, is_generic: bool, block: Block) -> Result<Op> {
        let outer = std::mem::replace(&mut self.scope, Scope::new(op.opcode, self.text));
        self.op_parts(&mut op, is_generic)?;
        let inner = std::mem::replace(&mut self.scope, outer);
        if !op.operands.is_empty() || !op.types.is_empty() || op.regions[..] != [Body::ROOT] {
            bail!(op.loc, "'{}' has one region, and no operands or results", self.context.op_name(op.opcode));
        }
        if self.context.traits(op.opcode).contains(Traits::FUNCTION) {
            self.drop_empty_dictionaries(&mut op.attrs);
        }
        let unit = inner.finish(self.context, op.loc, op.attrs)?;
        Ok(self.scope.body.insert_unit(unit, Cursor::End(block)))
    }

    /// A function's own form has no way to say that each argument, or each result, has an empty dictionary.
    fn drop_empty_dictionaries(&self, attrs: &mut Attributes) {
        let context = self.context;
        let Some((inputs, results)) = attrs.signature(context) else { return };
        let is_empty =
            |&attr: &Attr| matches!(context.attr_data(attr), AttrData::Dictionary(it) if it.is_empty());
        for (name, types) in [(builtin::ARGUMENT_ATTRIBUTES, inputs), (builtin::RESULT_ATTRIBUTES, results)] {
            if let Some(AttrData::Array(all)) = attrs.data(context, name)
                && all.len() == types.len()
                && all.iter().all(is_empty)
            {
                attrs.remove(context, name);
            }
        }
    }

    /// `(operands) [successors] <{properties}> (regions) {attributes} : (types) -> types`.
    fn generic_form(&mut self, op: &mut OperationState) -> Result<()> {
        let mut operands = Operands::new();
        self.delimited("(", ")", |parser| parser.operand().map(|operand| operands.push(operand)))?;
        if self.peek() == b'[' {
            self.delimited("[", "]", |parser| {
                parser.block_use().map(|block| op.generic_targets.push(block))
            })?;
        }
        if self.eat("<") {
            self.properties(op)?;
            self.expect(">")?;
        }
        self.optional_regions(op)?;
        self.optional_attributes(op)?;
        self.expect(":")?;
        self.op_signature(op, &operands)?;
        if self.context.traits(op.opcode).contains(Traits::SEGMENTED) {
            let given = op.attrs.ints(self.context, Segments::PROPERTY).unwrap_or_default();
            let sizes: Sizes = given.iter().map(|&size| size as u32 as usize).collect();
            op.attrs.remove(self.context, Segments::PROPERTY);
            self.set_segments(op, &sizes)?;
        }
        Ok(())
    }

    /// Says how many operands each entry has, for an op with several that are optional or variadic.
    pub fn set_segments(&self, op: &mut OperationState, sizes: &[usize]) -> Result<()> {
        let Some(segments) = self.context.op_def(op.opcode).segments() else { return Ok(()) };
        let name = || self.context.op_name(op.opcode);
        match segments.pack(sizes).filter(|_| sizes.iter().sum::<usize>() == op.operands.len()) {
            Some(bits) => op.props |= bits,
            None if sizes.iter().any(|&size| size > Segments::MAX_SIZE) => {
                bail!(op.loc, "this list of '{}' may have at most {} operands", name(), Segments::MAX_SIZE)
            }
            None => bail!(op.loc, "'{}' needs an '{}' that fits its operands", name(), Segments::PROPERTY),
        }
        Ok(())
    }

    pub(super) fn drop_implied_properties(&mut self, op: Op) -> Result<()> {
        let (context, body) = (self.context, &mut self.scope.body);
        let Some(implied) = context.interface::<ImpliedProperties>(body.opcode(op)) else { return Ok(()) };
        for (name, value) in (implied.of)(context, body, op).iter() {
            let name = context.text(name);
            match body.attrs(op).get(context, name) {
                Some(given) if given == value => drop(body.attrs_mut(op).remove(context, name)),
                Some(_) if !context.op_def(body.opcode(op)).is_property(name) => {
                    bail!(body.loc(op), "'{name}' must be {} here", context.display_attr(value))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn properties(&mut self, op: &mut OperationState) -> Result<()> {
        let def = self.context.op_def(op.opcode);
        if def.traits.contains(Traits::UNREGISTERED) {
            op.attrs.insert(self.context, UNREGISTERED_PROPERTIES, self.attribute()?);
            return Ok(());
        }
        let known =
            || def.fields.iter().map(|field| &field.name).chain(def.attrs.iter().map(|attr| &attr.name));
        let opcode = op.opcode;
        self.op_dictionary(op, |parser, name, loc| {
            let is_implied = || {
                let implied = parser.context.interface::<ImpliedProperties>(opcode);
                implied.is_some_and(|implied| implied.names.contains(&name))
                    || def.traits.contains(Traits::SEGMENTED) && name == Segments::PROPERTY
                    || def.traits.contains(Traits::SYMBOL)
                        && [builtin::SYMBOL_NAME, builtin::SYMBOL_VISIBILITY].contains(&name)
            };
            if !known().any(|known| known == name) && !is_implied() {
                let hint = suggestion(name, known());
                bail!(loc, "'{}' has no property '{name}'{hint}", parser.context.op_name(opcode));
            }
            Ok(())
        })
    }

    fn optional_regions(&mut self, op: &mut OperationState) -> Result<()> {
        if self.peek() != b'(' {
            return Ok(());
        }
        self.delimited("(", ")", |parser| parser.region(&[]).map(|region| op.regions.push(region)))
    }

    fn op_signature(&mut self, op: &mut OperationState, operands: &[Operand<'a>]) -> Result<()> {
        let (loc, (inputs, results)) = (self.loc(), self.signature()?);
        op.types = results;
        self.resolve_all(operands, &inputs, loc, &mut op.operands)
    }

    /// `operands [successors] (regions) {attributes} : result types`, or with `: (types) -> types` at the end.
    fn default_form(&mut self, op: &mut OperationState) -> Result<()> {
        let operands = self.operands()?;
        if self.peek() == b'[' {
            self.delimited("[", "]", |parser| parser.successor(op))?;
        }
        self.optional_regions(op)?;
        self.optional_attributes(op)?;
        if self.eat(":") {
            if self.peek() == b'(' {
                return self.op_signature(op, &operands);
            }
            op.types = self.types()?;
        }
        operands
            .iter()
            .try_for_each(|&operand| self.resolve_untyped(operand).map(|value| op.operands.push(value)))
    }
}
