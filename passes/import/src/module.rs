//! The top level of a file, and what can be settled only at its end.

use rustc_hash::FxHashMap;
use waveloom_core::pass::Workers;
use waveloom_core::{AttrData, Body, Cursor, Diagnostic, Loc, Name, Result, Type, Unit, bail};
use waveloom_dialects::cfg::{self, Space, attrs};
use waveloom_dialects::{alu, arith, math};

use crate::Reader;
use crate::ahead::ReadAhead;
use crate::function::Function;
use crate::lexer::{Shown, unescape};
use crate::vendor::FIRST_NVPTX_TARGET;

/// What a global name stands for, or what a use takes it to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Variable(Space),
    /// With the type of its signature, in which aggregates are flattened.
    Function(Type),
    Kernel,
    /// A variable that another module defines.
    External,
}

#[derive(Default)]
pub struct Symbols {
    defined: FxHashMap<Name, (Loc, Symbol)>,
    pub needs: Needs,
    /// The other names of functions.
    pub aliases: FxHashMap<Name, Name>,
    pub has_dynamic_shared: bool,
}

/// What the text read so far asks of the whole module.
#[derive(Default)]
pub struct Needs {
    uses: Vec<(Name, Loc, Symbol)>,
    pub hidden_arguments: bool,
}

impl Needs {
    pub fn add(&mut self, later: Needs) {
        self.uses.extend(later.uses);
        self.hidden_arguments |= later.hidden_arguments;
    }
}

impl Symbols {
    /// All that reading a function looks up.
    pub fn only_aliases(&self) -> Symbols {
        Symbols { aliases: self.aliases.clone(), ..Symbols::default() }
    }

    pub fn aliased(&self, name: Name) -> Name {
        self.aliases.get(&name).copied().unwrap_or(name)
    }

    pub fn use_variable(&mut self, name: Name, loc: Loc, space: Space) {
        self.needs.uses.push((name, loc, Symbol::Variable(space)));
    }

    pub fn use_function(&mut self, name: Name, loc: Loc, signature: Type) {
        self.needs.uses.push((name, loc, Symbol::Function(signature)));
    }
}

impl Reader<'_> {
    pub(crate) fn module(mut self, mut workers: Option<&Workers>) -> Result<Unit> {
        let mut module = Unit::module(self.lexer.loc());
        let end = Cursor::End(module.body.entry().expect("a module has a block"));
        let (mut functions, mut ahead) = (Vec::new(), ReadAhead::default());
        while !self.lexer.rest().is_empty() {
            match self.lexer.peek() {
                b'd' if let Some(workers) = workers.take_if(|_| self.lexer.peek_word() == b"define") => {
                    ahead = self.read_ahead(workers)?;
                }
                // A type, an alias or a triple changes how the functions below it are read.
                b'%' | b'@' | b't' => ahead = ReadAhead::default(),
                _ => {}
            }
            match self.lexer.peek() {
                b'!' => self.metadata_definition()?,
                b'%' => self.type_definition()?,
                b'@' => self.global(&mut module.body, end)?,
                b'$' | b'^' => self.lexer.skip_line(),
                _ if self.lexer.eat_word("define") => functions.push(self.next_function(&mut ahead)?),
                _ => self.directive()?,
            }
        }
        self.check_symbol_uses()?;
        if self.symbols.needs.hidden_arguments {
            self.check_code_object_version()?;
        }
        self.metadata.close();
        for function in functions {
            let function = self.settle(*function, &mut module)?;
            module.body.insert_unit(function, end);
        }
        if self.is_nvptx() && !module.attrs.has(self.context, attrs::TARGET) {
            module.attrs.set_string(self.context, attrs::TARGET, FIRST_NVPTX_TARGET);
        }
        Ok(module)
    }

    fn directive(&mut self) -> Result<()> {
        let loc = self.lexer.loc();
        match self.lexer.peek_word() {
            // Intrinsics are known by name, and a call to any other declared function is refused.
            b"declare" | b"source_filename" | b"uselistorder" | b"uselistorder_bb" => self.lexer.skip_line(),
            b"attributes" => {
                self.lexer.word();
                self.group_definition()?;
            }
            b"target" => self.target()?,
            b"module" => bail!(loc, "inline assembly is not supported"),
            _ => return Err(self.lexer.expected("a definition or a declaration")),
        }
        Ok(())
    }

    /// `@name`
    pub(crate) fn symbol_name(&mut self) -> Result<Name> {
        let loc = self.lexer.loc();
        let name = self.lexer.name(b'@')?;
        self.intern_symbol(loc, name)
    }

    pub(crate) fn intern_symbol(&self, loc: Loc, name: &[u8]) -> Result<Name> {
        match str::from_utf8(&unescape(name)) {
            Ok(text) if !text.is_empty() && !text.contains('\0') => Ok(self.context.name(text)),
            _ => bail!(loc, "a symbol's name must be UTF-8, not empty and without a zero byte"),
        }
    }

    pub(crate) fn define_symbol(&mut self, name: Name, loc: Loc, symbol: Symbol) -> Result<()> {
        let Some((first, _)) = self.symbols.defined.insert(name, (loc, symbol)) else { return Ok(()) };
        let message = format!("redefinition of '@{}'", Shown(self.context.text(name).as_bytes()));
        Err(Diagnostic::error(loc, message).with_note(first, "it is first defined here"))
    }

    fn check_symbol_uses(&self) -> Result<()> {
        for &(name, loc, wanted) in &self.symbols.needs.uses {
            let definition = self.symbols.defined.get(&name).copied();
            let found = definition.map(|(_, symbol)| symbol);
            if found == Some(wanted) {
                continue;
            }
            let name = Shown(self.context.text(name).as_bytes());
            let message = match (wanted, found) {
                (Symbol::Function(_), None) => {
                    format!("a call to the external function '@{name}' is not supported")
                }
                (Symbol::Function(_), Some(Symbol::Kernel)) => {
                    format!("the kernel '@{name}' cannot be called")
                }
                (Symbol::Function(_), Some(Symbol::Function(_))) => {
                    format!("this call does not have the signature of '@{name}'")
                }
                (Symbol::Function(_), _) => format!("'@{name}' is not a function"),
                (_, None) => format!("'@{name}' is not a variable that this module defines"),
                (_, Some(Symbol::External)) => format!("the external variable '@{name}' is not supported"),
                (_, Some(Symbol::Variable(space))) => {
                    format!("'@{name}' is in address space {}", space as u32)
                }
                (_, Some(_)) => format!("the address of the function '@{name}' is not supported"),
            };
            let error = Diagnostic::error(loc, message);
            return Err(definition
                .into_iter()
                .fold(error, |error, (loc, _)| error.with_note(loc, "it is defined here")));
        }
        Ok(())
    }

    /// Applies what attribute groups and metadata say about a function.
    fn settle(&mut self, function: Function, module: &mut Unit) -> Result<Unit> {
        let Function { mut unit, mut attributes, groups, group_size, approximable, .. } = function;
        let context = self.context;
        for (loc, number) in groups {
            attributes.merge(self.group(loc, number)?);
        }
        if attributes.flushes_f32 {
            unit.attrs.set(context, attrs::FLUSH_F32, AttrData::Unit);
        }
        if attributes.is_unoptimized || spills_argument(&unit.body) {
            unit.attrs.set(context, attrs::UNOPTIMIZED, AttrData::Unit);
        }
        if unit.attrs.has(context, attrs::KERNEL) {
            if let Some(size) = attributes.max_group_size {
                unit.attrs.set_int(context, attrs::MAX_GROUP_SIZE, size);
            }
            for (name, limit) in attrs::REGISTER_LIMITS.into_iter().zip(attributes.register_limits) {
                limit.into_iter().for_each(|limit| unit.attrs.set_int(context, name, limit));
            }
            if let Some(node) = group_size {
                unit.attrs.set_ints(context, attrs::GROUP_SIZE, self.group_size(node)?);
            }
            // Each has been checked alone, but they may contradict each other.
            cfg::verify_function_attributes(context, &unit)?;
            cfg::KernelArguments::of(context, &unit)?;
            if self.symbols.needs.hidden_arguments {
                let size = self.symbols.has_dynamic_shared.then_some("hidden_dynamic_lds_size");
                let string = |name: &str| context.attr(AttrData::String(name.as_bytes().into()));
                let names: Vec<_> = attributes.runtime_arguments().chain(size).map(string).collect();
                if !names.is_empty() {
                    unit.attrs.set(context, attrs::RUNTIME_ARGUMENTS, AttrData::Array(names.into()));
                }
            }
            if let Some((loc, processor)) = attributes.target() {
                if let Some(other) =
                    module.attrs.bytes(context, attrs::TARGET).filter(|&other| other != processor)
                {
                    bail!(
                        loc,
                        "one kernel is for '{}' and another for '{}'",
                        Shown(other),
                        Shown(&processor)
                    );
                }
                module.attrs.set_string(context, attrs::TARGET, processor);
            }
        }
        for (op, node) in approximable {
            let (ulps, body) = (self.accuracy(node)?, &mut unit.body);
            match body.opcode(op) {
                arith::DIVF if ulps >= 2.5 => body.set_opcode(op, alu::DIVF_APPROX),
                math::SQRT if ulps >= 1.0 => {
                    body.set_opcode(op, alu::SQRT_APPROX);
                    body.set_props(op, 0);
                }
                _ => {}
            }
        }
        Ok(unit)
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
