//! Reading affine maps, integer sets and strided layouts.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::{AffineMap, AffineTerm, AttrData, IntegerSet, Result, bail};

/// The names of a map's dimensions and symbols, and the terms of the expression being read.
#[derive(Default)]
struct Inputs<'a> {
    by_name: FxHashMap<&'a str, AffineTerm>,
    dimensions: u32,
    symbols: u32,
    terms: Vec<AffineTerm>,
}

impl<'a> Parser<'a> {
    /// `<(d0)[s0] -> (d0 + s0)>`.
    pub(super) fn affine_map(&mut self) -> Result<AttrData> {
        let results = |parser: &mut Self, inputs: &mut Inputs<'a>| parser.affine_sum(inputs).map(drop);
        self.affine_list("->", results).map(AttrData::AffineMap)
    }

    /// `<(d0)[s0] : (d0 >= 0, d0 == s0)>`.
    pub(super) fn integer_set(&mut self) -> Result<AttrData> {
        let mut is_equality = Vec::new();
        let constraints = self.affine_list(":", |parser, inputs| {
            parser.affine_sum(inputs)?;
            let Some(relation) = [">", "<", "="].into_iter().find(|mark| parser.eat(mark)) else {
                return Err(parser.expected("'>=', '<=' or '=='"));
            };
            parser.expect("=")?;
            let left = inputs.terms.len();
            parser.affine_sum(inputs)?;
            if relation == "<" {
                inputs.terms.rotate_left(left);
            }
            match inputs.terms.last() {
                Some(AffineTerm::Constant(0)) => drop(inputs.terms.pop()),
                _ => inputs.terms.push(AffineTerm::Subtract),
            }
            is_equality.push(relation == "=");
            Ok(())
        })?;
        Ok(AttrData::IntegerSet(IntegerSet { constraints, is_equality: is_equality.into() }))
    }

    /// `<[?, 1], offset: 4>`.
    pub(super) fn strided_layout(&mut self) -> Result<AttrData> {
        let number = |parser: &mut Self| if parser.eat("?") { Ok(None) } else { parser.integer().map(Some) };
        let (mut strides, mut offset) = (Vec::new(), Some(0));
        self.expect("<")?;
        self.delimited("[", "]", |parser| number(parser).map(|stride| strides.push(stride)))?;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = number(self)?;
        }
        self.expect(">")?;
        Ok(AttrData::Strided { strides: strides.into(), offset })
    }

    fn affine_list(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self, &mut Inputs<'a>) -> Result<()>,
    ) -> Result<AffineMap> {
        let (mut inputs, mut results) = (Inputs::default(), Vec::new());
        self.expect("<")?;
        self.delimited("(", ")", |parser| parser.affine_input(&mut inputs, false))?;
        if self.peek() == b'[' {
            self.delimited("[", "]", |parser| parser.affine_input(&mut inputs, true))?;
        }
        self.expect(separator)?;
        self.delimited("(", ")", |parser| {
            item(parser, &mut inputs).map(|()| results.push(std::mem::take(&mut inputs.terms).into()))
        })?;
        self.expect(">")?;
        Ok(AffineMap { dimensions: inputs.dimensions, symbols: inputs.symbols, results: results.into() })
    }

    fn affine_input(&mut self, inputs: &mut Inputs<'a>, is_symbol: bool) -> Result<()> {
        let (loc, name) = (self.loc(), self.keyword("a name")?);
        let (count, term): (_, fn(u32) -> AffineTerm) = match is_symbol {
            true => (&mut inputs.symbols, AffineTerm::Symbol),
            false => (&mut inputs.dimensions, AffineTerm::Dimension),
        };
        if inputs.by_name.insert(name, term(*count)).is_some() {
            bail!(loc, "redefinition of '{name}'");
        }
        *count += 1;
        Ok(())
    }

    /// Like the two below, it gives whether the expression depends on a dimension.
    fn affine_sum(&mut self, inputs: &mut Inputs<'a>) -> Result<bool> {
        const OPERATORS: [(&str, AffineTerm); 2] = [("+", AffineTerm::Add), ("-", AffineTerm::Subtract)];
        let mut varies = self.affine_product(inputs)?;
        while let Some((_, operator)) = OPERATORS.into_iter().find(|(mark, _)| self.eat(mark)) {
            varies |= self.affine_product(inputs)?;
            inputs.terms.push(operator);
        }
        Ok(varies)
    }

    fn affine_product(&mut self, inputs: &mut Inputs<'a>) -> Result<bool> {
        use AffineTerm::*;
        const OPERATORS: [(&str, AffineTerm); 4] =
            [("*", Multiply), ("floordiv", FloorDiv), ("ceildiv", CeilDiv), ("mod", Mod)];
        let (mut varies, mut depth) = (self.affine_operand(inputs)?, self.depth);
        while let (loc, Some((word, operator))) =
            (self.loc(), OPERATORS.into_iter().find(|(mark, _)| self.eat(mark)))
        {
            // Each is printed with parentheses around the last.
            depth += 1;
            self.reach_depth(depth)?;
            if self.affine_operand(inputs)? {
                if operator != Multiply || varies {
                    bail!(loc, "this is not affine: the right of '{word}' depends on a dimension");
                }
                varies = true;
            }
            inputs.terms.push(operator);
        }
        Ok(varies)
    }

    fn affine_operand(&mut self, inputs: &mut Inputs<'a>) -> Result<bool> {
        if self.eat("(") {
            let varies = self.nested(|parser| parser.affine_sum(inputs))?;
            return self.expect(")").map(|()| varies);
        }
        if self.eat("-") {
            let varies = self.nested(|parser| parser.affine_operand(inputs))?;
            match inputs.terms.last_mut() {
                Some(AffineTerm::Constant(value)) => *value = -*value,
                // Printed, each would take parentheses, and so twice the depth.
                Some(AffineTerm::Negate) => drop(inputs.terms.pop()),
                _ => inputs.terms.push(AffineTerm::Negate),
            }
            return Ok(varies);
        }
        let term = if self.peek().is_ascii_digit() {
            AffineTerm::Constant(self.integer()?)
        } else {
            let (loc, name) = (self.loc(), self.keyword("an affine expression")?);
            let Some(&term) = inputs.by_name.get(name) else {
                bail!(loc, "'{name}' is not a dimension or a symbol")
            };
            term
        };
        inputs.terms.push(term);
        Ok(matches!(term, AffineTerm::Dimension(_)))
    }
}
