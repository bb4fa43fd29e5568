//! Terminators. Their edges get arguments later, from the phis.

use rustc_hash::FxHashSet;
use waveloom_core::{Block, Result, Type, bail};
use waveloom_dialects::cfg;

use crate::Reader;
use crate::operand::Parts;
use crate::types::{Class, Ty};

impl Reader<'_> {
    /// `label %name`
    fn successor(&mut self) -> Result<Block> {
        self.lexer.expect_word("label")?;
        let (loc, name) = (self.lexer.loc(), self.lexer.local()?);
        let (_, block) = self.mention_label(name, loc, None)?;
        if block == self.out.entry {
            bail!(loc, "the entry block cannot be branched to");
        }
        Ok(block)
    }

    fn next_successor(&mut self) -> Result<Block> {
        self.lexer.expect(b',')?;
        self.successor()
    }

    pub(super) fn branch(&mut self) -> Result<()> {
        if self.lexer.peek() == b'l' {
            let target = self.successor()?;
            cfg::br(&mut self.out, (target, &[]));
        } else {
            let condition = self.value_of_type(Type::I1)?;
            let (if_true, if_false) = (self.next_successor()?, self.next_successor()?);
            cfg::cond_br(&mut self.out, condition, (if_true, &[]), (if_false, &[]));
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn switch(&mut self) -> Result<()> {
        let (loc, ty) = (self.lexer.loc(), self.scalar_of_class(Class::Int)?);
        if ty.width() > 64 {
            bail!(loc, "a switch on more than 64 bits is not supported");
        }
        let value = self.value(ty)?;
        let default = self.next_successor()?;
        let (mut cases, mut targets, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        self.lexer.expect(b'[')?;
        while !self.lexer.eat(b']') {
            self.expect_type(Ty::Single(ty))?;
            let (loc, case) = (self.lexer.loc(), self.literal(ty)? as u64);
            if !seen.insert(case) {
                bail!(loc, "this switch already has this case");
            }
            cases.push(case);
            targets.push((self.next_successor()?, &[][..]));
        }
        let cases = self.out.ints(Type::I64, cases.into());
        cfg::switch(&mut self.out, value, cases, (default, &[]), &targets);
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Result<()> {
        let (returns, mut parts) = (self.function.returns, Parts::new());
        if returns != Ty::VOID || !self.lexer.eat_word("void") {
            self.expect_type(returns)?;
            self.parts(returns, &mut parts)?;
        }
        cfg::r#return(&mut self.out, &parts);
        Ok(())
    }
}
