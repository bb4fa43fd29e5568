//! Applying what attribute groups and metadata say about functions, which is known only at the end of a file.

use waveloom_core::pass::{Workers, map_in_runs};
use waveloom_core::{AttrData, Context, Result, Unit, bail};
use waveloom_dialects::cfg::{self, attrs};
use waveloom_dialects::{alu, arith, math};

use crate::Reader;
use crate::function::Function;
use crate::lexer::Shown;
use crate::module::{Symbol, Symbols};

impl Reader<'_> {
    pub(crate) fn settle(
        &mut self,
        functions: &mut [Box<Function>],
        module: &mut Unit,
        workers: Option<&Workers>,
    ) -> Result<()> {
        functions.iter_mut().try_for_each(|function| self.look_up(function))?;
        let (context, symbols) = (self.context, &self.symbols);
        let record_run = |run: &mut [Box<Function>]| {
            run.iter_mut().try_for_each(|function| record_attributes(context, symbols, function))
        };
        let recorded = map_in_runs(workers, functions, |function| &function.unit, record_run)?;
        recorded.into_iter().collect::<Result<()>>()?;
        if let Some(target) = common_target(functions)? {
            module.attrs.set_string(context, attrs::TARGET, target);
        }
        Ok(())
    }

    /// The part that reads the text.
    fn look_up(&mut self, function: &mut Function) -> Result<()> {
        for &(loc, number) in &function.groups {
            function.attributes.merge(self.group(loc, number)?);
        }
        if let Some(node) = function.group_size.filter(|_| function.symbol == Symbol::Kernel) {
            function.attributes.group_size = Some(self.group_size(node)?);
        }
        for &(op, node) in &function.approximable {
            let (ulps, body) = (self.accuracy(node)?, &mut function.unit.body);
            match body.opcode(op) {
                arith::DIVF if ulps >= 2.5 => body.set_opcode(op, alu::DIVF_APPROX),
                math::SQRT if ulps >= 1.0 => {
                    body.set_opcode(op, alu::SQRT_APPROX);
                    body.set_props(op, 0);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn record_attributes(context: &Context, symbols: &Symbols, function: &mut Function) -> Result<()> {
    let Function { unit, attributes, symbol, .. } = function;
    if attributes.flushes_f32 {
        unit.attrs.set(context, attrs::FLUSH_F32, AttrData::Unit);
    }
    if attributes.is_unoptimized {
        unit.attrs.set(context, attrs::UNOPTIMIZED, AttrData::Unit);
    }
    if *symbol != Symbol::Kernel {
        return Ok(());
    }
    if let Some(size) = attributes.max_group_size {
        unit.attrs.set_int(context, attrs::MAX_GROUP_SIZE, size);
    }
    for (name, limit) in attrs::REGISTER_LIMITS.into_iter().zip(attributes.register_limits) {
        limit.into_iter().for_each(|limit| unit.attrs.set_int(context, name, limit));
    }
    if let Some(sizes) = attributes.group_size {
        unit.attrs.set_ints(context, attrs::GROUP_SIZE, sizes);
    }
    // Each has been checked alone, but they may contradict each other.
    cfg::verify_function_attributes(context, unit)?;
    cfg::KernelArguments::of(context, unit)?;
    if symbols.needs.hidden_arguments {
        let size = symbols.has_dynamic_shared.then_some("hidden_dynamic_lds_size");
        let string = |name: &str| context.attr(AttrData::String(name.as_bytes().into()));
        let names: Vec<_> = attributes.runtime_arguments().chain(size).map(string).collect();
        if !names.is_empty() {
            unit.attrs.set(context, attrs::RUNTIME_ARGUMENTS, AttrData::Array(names.into()));
        }
    }
    Ok(())
}

/// The processor that the kernels are for, if any names one.
fn common_target(functions: &[Box<Function>]) -> Result<Option<Vec<u8>>> {
    let kernels = functions.iter().filter(|function| function.symbol == Symbol::Kernel);
    let mut targets = kernels.filter_map(|kernel| kernel.attributes.target());
    let Some((_, first)) = targets.next() else { return Ok(None) };
    if let Some((loc, other)) = targets.find(|(_, other)| *other != first) {
        bail!(loc, "one kernel is for '{}' and another for '{}'", Shown(&first), Shown(&other));
    }
    Ok(Some(first))
}
