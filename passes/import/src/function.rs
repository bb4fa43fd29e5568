//! Function definitions: the header, the parameters and the list of blocks.

use rustc_hash::FxHashMap;
use waveloom_core::analysis::Dominance;
use waveloom_core::{
    Attr, AttrData, Attributes, Block, Body, Context, Loc, Name, Op, Result, Type, Unit, bail, builtin,
};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Access, Space, attrs};

use crate::Reader;
use crate::attributes::{FunctionAttributes, ParameterAttributes};
use crate::emitter::Emitter;
use crate::global::variable_size;
use crate::instruction::Flow;
use crate::metadata::{Attachments, Reference};
use crate::module::Symbol;
use crate::operand::Parts;
use crate::transfer::{Place, Source};
use crate::types::Ty;

/// A function that has been read, with what is still to be looked up for it.
pub struct Function {
    pub name: Name,
    pub symbol: Symbol,
    pub unit: Unit,
    pub attributes: FunctionAttributes,
    pub groups: Vec<(Loc, u64)>,
    pub group_size: Option<Reference>,
    pub approximable: Vec<(Op, Reference)>,
}

/// What instructions need to know of the function and the block that they are in.
#[derive(Default)]
pub struct Current {
    pub is_kernel: bool,
    pub returns: Ty,
    pub in_entry: bool,
    pub allows_phi: bool,
    /// The `f32` divisions and square roots that have `!fpmath`.
    pub approximable: Vec<(Op, Reference)>,
}

/// The dictionary for each set of facts about an argument. Most arguments have the same few.
pub type ArgumentAttrs = FxHashMap<ArgumentFacts, Attr>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArgumentFacts {
    no_alias: bool,
    read_only: bool,
    align: Option<u32>,
    referenced_size: Option<u64>,
}

impl ArgumentFacts {
    fn to_attr(self, context: &Context) -> Attr {
        let mut all = Attributes::default();
        for (name, is_set) in [(attrs::NO_ALIAS, self.no_alias), (attrs::READ_ONLY, self.read_only)] {
            if is_set {
                all.set(context, name, AttrData::Unit);
            }
        }
        if let Some(align) = self.align {
            all.set_int(context, attrs::ALIGN, align.into());
        }
        if let Some(size) = self.referenced_size {
            all.set_int(context, attrs::BY_REFERENCE, size);
        }
        context.attr(AttrData::Dictionary(all))
    }
}

impl Reader<'_> {
    /// What follows `define`.
    pub(crate) fn function(&mut self) -> Result<Function> {
        let context = self.context;
        let is_kernel = self.linkage_and_convention()?;
        self.parameter_attributes()?;
        let returns = self.return_type()?;
        let (loc, name) = (self.lexer.loc(), self.symbol_name()?);
        let is_kernel = is_kernel || self.annotated_kernels.contains(context.text(name).as_bytes());
        if is_kernel && returns != Ty::VOID {
            bail!(loc, "a kernel must return 'void'");
        }
        self.function = Current { is_kernel, returns, in_entry: true, ..Current::default() };

        let instructions = self.lexer.lines_in_body();
        self.out = Emitter::new(context, instructions);
        self.locals.reserve(instructions);

        let mut argument_attrs = Vec::new();
        self.lexer.expect(b'(')?;
        self.list(b')', |reader| reader.parameter(&mut argument_attrs))?;
        let body = &self.out.body;
        let inputs: Vec<Type> = body.args(self.out.entry).iter().map(|&argument| body.ty(argument)).collect();
        let signature = self.signature(&inputs, returns);
        let symbol = if is_kernel { Symbol::Kernel } else { Symbol::Function(signature) };
        self.define_symbol(name, loc, symbol)?;

        let mut unit = Unit::new(cfg::FUNC, loc);
        unit.attrs.set_string(context, builtin::SYMBOL_NAME, context.text(name));
        unit.attrs.set(context, builtin::FUNCTION_TYPE, AttrData::Type(signature));
        if is_kernel {
            unit.attrs.set(context, attrs::KERNEL, AttrData::Unit);
        }
        let none = self.argument_attrs(&ParameterAttributes::default());
        if argument_attrs.iter().any(|&attr| attr != none) {
            unit.attrs.set(context, attrs::ARG_ATTRS, AttrData::Array(argument_attrs.into()));
        }

        let (mut attributes, mut groups, mut attachments) =
            (FunctionAttributes::default(), Vec::new(), Attachments::default());
        while !self.lexer.eat(b'{') {
            match self.lexer.peek() {
                b'#' => groups.push((self.lexer.loc(), self.group_number()?)),
                b'!' => self.attachment(&mut attachments)?,
                _ => self.function_attribute(&mut attributes)?,
            }
        }
        unit.body = self.blocks()?;
        attributes.is_unoptimized |= spills_argument(&unit.body);
        let approximable = std::mem::take(&mut self.function.approximable);
        Ok(Function {
            name,
            symbol,
            unit,
            attributes,
            groups,
            group_size: attachments.group_size,
            approximable,
        })
    }

    pub(crate) fn signature(&self, inputs: &[Type], returns: Ty) -> Type {
        let results: Vec<Type> = self.types.leaves(returns).into_iter().map(|(ty, _)| ty).collect();
        self.context.function_type(inputs, &results)
    }

    /// Adds a parameter's arguments to the entry block, and their attributes to `argument_attrs`.
    fn parameter(&mut self, argument_attrs: &mut Vec<Attr>) -> Result<()> {
        let (loc, entry) = (self.lexer.loc(), self.out.entry);
        (self.out.loc, self.out.constant_loc) = (loc, loc);
        if self.lexer.eat_word("...") {
            bail!(loc, "variadic functions are not supported");
        }
        let ty = self.value_type()?;
        let mut stated = self.parameter_attributes()?;
        let name = if self.lexer.peek() == b'%' { Some(self.lexer.local()?) } else { None };
        let (layout, is_kernel) = (self.types.layout(ty), self.function.is_kernel);
        let is_pointer_to = |space: Space| ty == Ty::Single(space.ptr());
        if is_kernel && stated.by_reference.is_some() && !is_pointer_to(Space::Constant) {
            bail!(loc, "a kernel's 'byref' parameter must be a 'ptr addrspace(4)'");
        }
        // NVPTX passes structs so, to kernels too.
        let is_flat_copy = stated.by_value.is_some() && self.is_nvptx() && is_pointer_to(Space::Flat);
        if stated.by_value.is_some() && !is_flat_copy && (is_kernel || !is_pointer_to(Space::Private)) {
            bail!(
                loc,
                "'byval' is supported only on a 'ptr addrspace(5)' of a function that is not a kernel"
            );
        }

        let mut parts = Parts::new();
        if is_kernel && (matches!(ty, Ty::Aggregate(_)) || layout.size != layout.align.into()) {
            // As separate or naturally aligned arguments, it would lie elsewhere than the host puts it.
            stated = ParameterAttributes { by_reference: Some(ty), ..Default::default() };
            let address = self.out.body.add_arg_at(entry, Space::Constant.ptr(), loc);
            self.load_parts(
                ty,
                address,
                Access { invariant: true, ..Access::aligned(layout.align) },
                &mut parts,
            );
        } else if is_kernel && is_flat_copy {
            stated.by_reference = stated.by_value;
            // As in llc, a stated alignment can raise that of the argument's place, but not lower it.
            stated.align = stated.align.max(stated.by_value.map(|ty| self.types.layout(ty).align));
            parts.push(self.out.body.add_arg_at(entry, Space::Constant.ptr(), loc));
        } else {
            self.add_arguments(entry, ty, loc, &mut parts);
        }
        // Nothing writes a kernel's arguments, but a function may write its caller's original through another pointer.
        let is_read_in_place = is_kernel && stated.read_only;
        if let Some(copied) = stated.by_value.filter(|_| !is_read_in_place) {
            let layout = self.types.layout(copied);
            let align = stated.align.unwrap_or(layout.align);
            let size = variable_size(loc, layout.size, align)?;
            let copy = cfg::alloca(&mut self.out, Space::Private.ptr(), size, align);
            let length = arith::int(&mut self.out, Type::I32, size.into());
            let place = |address| Place { address, access: Access::aligned(align) };
            self.out.transfer(place(copy), Source::Apart(place(parts[0])), length);
            let ParameterAttributes { by_reference, align, .. } = stated;
            stated = ParameterAttributes {
                by_reference,
                align: align.filter(|_| is_kernel),
                ..Default::default()
            };
            parts[0] = copy;
        }
        if is_flat_copy && self.out.body.ty(parts[0]) != Space::Flat.ptr() {
            parts[0] = cfg::space_cast(&mut self.out, parts[0], Space::Flat.ptr());
        }
        argument_attrs.resize(self.out.body.args(entry).len(), self.argument_attrs(&stated));
        self.define_value(name, loc, ty, &parts)
    }

    /// Gives a block an argument for each part of a type.
    pub(crate) fn add_arguments(&mut self, block: Block, ty: Ty, loc: Loc, parts: &mut Parts) {
        for &(ty, _) in &self.types.leaves(ty) {
            parts.push(self.out.body.add_arg_at(block, ty, loc));
        }
    }

    fn argument_attrs(&mut self, stated: &ParameterAttributes) -> Attr {
        let referenced =
            stated.by_reference.filter(|_| self.function.is_kernel).map(|ty| self.types.layout(ty));
        let facts = ArgumentFacts {
            no_alias: stated.no_alias,
            read_only: stated.read_only,
            align: stated.align.or(referenced.map(|layout| layout.align)),
            referenced_size: referenced.map(|layout| layout.size),
        };
        *self.argument_attrs.entry(facts).or_insert_with(|| facts.to_attr(self.context))
    }

    /// Reads up to the closing brace, and checks the function as a whole. Unreachable blocks are dropped.
    fn blocks(&mut self) -> Result<Body> {
        let (mut label, _) = self.define_label(Some(self.out.entry))?;
        loop {
            while self.instruction()? == Flow::Continues {}
            self.locals.set_last_block(label, self.out.block);
            if self.lexer.eat(b'}') {
                break;
            }
            let block;
            (label, block) = self.define_label(None)?;
            self.out.start_block(block);
            (self.function.in_entry, self.function.allows_phi) = (false, true);
        }
        self.locals.check_defined()?;
        self.phis.connect(&mut self.out.body, &mut self.locals)?;
        let dominance = Dominance::new(&self.out.body, Body::ROOT);
        self.locals.check_dominance(&dominance)?;
        self.locals.clear();
        Ok(self.out.finish(|block| dominance.is_reachable(block)))
    }
}

/// Whether the first argument goes into an alloca and nowhere else, as a front end leaves each of them.
fn spills_argument(body: &Body) -> bool {
    let defined_by = |value, opcode| body.defining_op(value).filter(|&op| body.opcode(op) == opcode);
    let first = body.entry().and_then(|entry| body.args(entry).first().copied());
    let user = first.filter(|&first| body.has_one_use(first)).and_then(|first| body.users(first).next());
    user.filter(|&op| body.opcode(op) == cfg::STORE).is_some_and(|store| {
        let pointer = cfg::StoreOp(store).address(body);
        let own = defined_by(pointer, cfg::SPACE_CAST).map_or(pointer, |cast| body.operands(cast)[0]);
        defined_by(own, cfg::ALLOCA).is_some()
    })
}
