//! The functions and variables of the module, each given its place when the kernel first refers to it.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Context, Diagnostic, Loc, Name, Op, Result, SymbolTable, Traits, Unit, bail};
use waveloom_dialects::cfg::{self, GlobalOp, Pointer, Space};
use waveloom_launch::{Access, Memory, limits, zeroes};

use crate::arguments::Arguments;
use crate::memory::Objects;

/// The most bytes that are spent on moving a variable from its usual place.
const MAX_PADDING: u64 = 1 << 16;

pub(crate) struct Symbols<'c> {
    context: &'c Context,
    module: &'c Unit,
    table: SymbolTable,
    /// A function's index, or a variable's address.
    places: SecondaryMap<Op, Option<u64>>,
    global_bytes: u64,
    /// The variables whose pointers are still to be written, each after its address.
    unfilled: Vec<(u64, Op)>,
    /// The functions referred to so far.
    pub functions: Vec<&'c Unit>,
}

impl<'c> Symbols<'c> {
    pub fn of(context: &'c Context, module: &'c Unit) -> Result<Symbols<'c>> {
        let table = SymbolTable::of(context, module)?;
        Ok(Symbols {
            context,
            module,
            table,
            places: SecondaryMap::new(),
            global_bytes: 0,
            unfilled: Vec::new(),
            functions: Vec::new(),
        })
    }

    /// The index in `functions` of a function that has a body.
    pub fn function(&mut self, name: Name) -> Option<usize> {
        let op = self.table.get(name)?.op;
        let unit = self.module.body.unit(op)?;
        if !self.context.traits(unit.opcode).contains(Traits::FUNCTION) || unit.body.entry().is_none() {
            return None;
        }
        let index = self.places[op].get_or_insert_with(|| {
            self.functions.push(unit);
            self.functions.len() as u64 - 1
        });
        Some(*index as usize)
    }

    /// The address of a variable, in its own space. Those that it points to get their places too.
    pub fn variable(
        &mut self,
        name: Name,
        loc: Loc,
        arguments: &Arguments,
        (global, shared): (&mut Memory, &mut Objects),
    ) -> Result<u64> {
        let address = self.place(name, loc, arguments, (global, shared))?;
        while let Some((start, op)) = self.unfilled.pop() {
            let body = &self.module.body;
            for pointer in Pointer::all_in(self.context, body, op)? {
                let target = self.place(pointer.to, body.loc(op), arguments, (global, shared))?;
                let bytes = target.wrapping_add(pointer.addend).to_le_bytes();
                global.write(start + u64::from(pointer.offset), &bytes).expect("it is within the variable");
            }
            let variable = GlobalOp(op).props(body);
            if variable.constant || variable.space == Space::Constant {
                global.protect(start, Access::ReadOnly);
            }
        }
        Ok(address)
    }

    fn place(
        &mut self,
        name: Name,
        loc: Loc,
        arguments: &Arguments,
        (global, shared): (&mut Memory, &mut Objects),
    ) -> Result<u64> {
        let text = self.context.text(name);
        let Some(symbol) = self.table.get(name).filter(|symbol| symbol.opcode == cfg::GLOBAL) else {
            bail!(loc, "the module has no variable '@{text}'");
        };
        if let Some(address) = self.places[symbol.op] {
            return Ok(address);
        }
        let variable = GlobalOp(symbol.op).props(&self.module.body);
        let size = u64::from(variable.size);
        let address = match (variable.space, arguments.dynamic_shared) {
            (Space::Shared, Some(start)) if size == 0 => start.into(),
            (Space::Shared, _) => shared
                .push(size, variable.align.into())
                .map_err(|full| Diagnostic::error(symbol.loc, full))?
                .into(),
            (Space::Private | Space::Region, _) => {
                bail!(symbol.loc, "the interpreter has no variables in private or region memory")
            }
            _ if self.global_bytes + size > limits::BUFFER_BYTES => {
                bail!(symbol.loc, "the interpreter has room for {} bytes of variables", limits::BUFFER_BYTES)
            }
            _ => {
                self.global_bytes += size;
                let displacement = shared.choices.displacement(variable.align.into());
                let padding = if displacement > MAX_PADDING { 0 } else { displacement };
                let Some(mut bytes) = zeroes(padding + size) else {
                    bail!(symbol.loc, "there is not enough memory for this variable")
                };
                let data = symbol.attrs.bytes(self.context, "data").unwrap_or_default();
                bytes[padding as usize..].iter_mut().zip(data).for_each(|(byte, &initial)| *byte = initial);
                let address = global.map(format!("@{text}"), bytes, Access::ReadWrite) + padding;
                self.unfilled.push((address, symbol.op));
                address
            }
        };
        self.places[symbol.op] = Some(address);
        Ok(address)
    }
}
