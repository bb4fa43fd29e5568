//! Variables that are read and written block by block, in reverse post-order, and then put into SSA form.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Builder, Context, Cursor, Loc, Type, Value};
use waveloom_dialects::cfg;

/// With no more variables or blocks than this, walking the blocks for each variable beats analysing them first.
const FEW: usize = 32;

pub struct Variables {
    variables: Vec<Variable>,
    /// The placeholders for values that come from other blocks, in the order of the blocks.
    placeholders: Vec<Value>,
}

struct Variable {
    ty: Type,
    loc: Loc,
    /// Its value after the last read or write, in that block.
    current: Option<(Block, Value)>,
    writes: Vec<(Block, Value)>,
    /// The blocks that read it before they write it, each with a placeholder.
    inherited: Vec<(Block, Value)>,
}

impl Variables {
    pub fn new(types: &[(Type, Loc)]) -> Variables {
        let variable =
            |&(ty, loc)| Variable { ty, loc, current: None, writes: Vec::new(), inherited: Vec::new() };
        Variables { variables: types.iter().map(variable).collect(), placeholders: Vec::new() }
    }

    pub fn ty(&self, variable: u32) -> Type {
        self.variables[variable as usize].ty
    }

    pub fn read(&mut self, body: &mut Body, block: Block, variable: u32) -> Value {
        let variable = &mut self.variables[variable as usize];
        if let Some((_, value)) = variable.current.filter(|&(last, _)| last == block) {
            return value;
        }
        let placeholder = body.placeholder(variable.ty);
        variable.current = Some((block, placeholder));
        variable.inherited.push((block, placeholder));
        self.placeholders.push(placeholder);
        placeholder
    }

    pub fn write(&mut self, block: Block, variable: u32, value: Value) {
        let variable = &mut self.variables[variable as usize];
        variable.current = Some((block, value));
        variable.writes.push((block, value));
    }

    /// Replaces the placeholders, adding block arguments where writes meet.
    #[inline(never)]
    pub fn finish(self, context: &Context, body: &mut Body) {
        let are_many = self.variables.len().min(body.blocks(Body::ROOT).len()) > FEW;
        let mut updater = if are_many { SsaUpdater::with_shortcuts(body) } else { SsaUpdater::default() };
        let mut meant = SecondaryMap::<Value, PackedOption<Value>>::new();
        for Variable { ty, loc, writes, inherited, .. } in self.variables {
            updater.begin_at(ty, loc);
            writes.into_iter().for_each(|(block, value)| updater.define(block, value));
            let undef = |body: &mut Body, block| {
                let at = Cursor::start(body, block);
                cfg::undef(&mut Builder::new(context, body, at, loc), ty)
            };
            for (block, placeholder) in inherited {
                meant[placeholder] = updater.value_at_start(body, block, undef).into();
            }
        }
        // One placeholder may mean another. That one is in a dominating block, and so is settled first.
        for placeholder in self.placeholders {
            let value = meant[placeholder].expect("each placeholder was asked for");
            let value = meant[value].expand().unwrap_or(value);
            meant[placeholder] = value.into();
            body.replace_all_uses(placeholder, value);
        }
    }
}
