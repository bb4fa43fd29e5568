//! The top level of a file, and its symbols.

use rustc_hash::FxHashMap;
use waveloom_core::pass::Workers;
use waveloom_core::{Cursor, Diagnostic, Loc, Name, Result, Type, Unit, bail};
use waveloom_dialects::cfg::{Space, attrs};

use crate::Reader;
use crate::ahead::ReadAhead;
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
    pub(crate) fn module(mut self, workers: Option<&Workers>) -> Result<Unit> {
        let mut idle_workers = workers;
        let mut module = Unit::module(self.lexer.loc());
        let end = Cursor::End(module.body.entry().expect("a module has a block"));
        let (mut functions, mut ahead) = (Vec::new(), ReadAhead::default());
        while !self.lexer.rest().is_empty() {
            match self.lexer.peek() {
                b'd' if let Some(workers) = idle_workers.take_if(|_| self.lexer.peek_word() == b"define") => {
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
        self.settle(&mut functions, &mut module, workers)?;
        for function in functions {
            module.body.insert_unit(function.unit, end);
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
}
