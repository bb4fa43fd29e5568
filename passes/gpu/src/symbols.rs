//! Which symbols of the `gpu.module`s are needed, and what each is called once they share one module.

use rustc_hash::{FxHashMap, FxHashSet};
use waveloom_core::builtin::SYMBOL_NAME;
use waveloom_core::memory::check_memory_for_variable;
use waveloom_core::pass::PassContext;
use waveloom_core::{AttrData, Body, Context, Cursor, Loc, Name, Node, Op, Result, Unit, bail};
use waveloom_dialects::cfg::{self, GlobalProps, Space, Vendor};
use waveloom_dialects::kernel::Buffer;
use waveloom_dialects::{func, gpu, memref};

use crate::memrefs::MemRef;
use crate::{function, units_in};

/// The most bytes that the globals of a module may be given to start with.
const MAX_INITIAL_BYTES: u64 = 1 << 28;
/// Enough for any element of a buffer.
const DYNAMIC_SHARED_ALIGN: u32 = 16;

/// One `gpu.module`, as the functions in it see it.
pub(crate) struct DeviceModule<'a> {
    unit: &'a Unit,
    /// The functions and globals that are needed, the kernels first.
    needed: Vec<Op>,
    /// The new name of each.
    pub names: FxHashMap<Name, Name>,
    /// The variable that stands for dynamic shared memory, if that is used.
    pub dynamic_shared: Option<Name>,
    /// The functions that may wait for the group, themselves or in one that they call.
    pub waiting: FxHashSet<Name>,
    pub vendor: Vendor,
}

pub(crate) struct Plan<'a>(Vec<DeviceModule<'a>>);

pub(crate) enum Definition {
    Function(Box<Unit>),
    Global(Global),
}

pub(crate) struct Global {
    name: Name,
    loc: Loc,
    props: GlobalProps,
    data: Vec<u8>,
}

/// The names that are taken, and how often a number has been added to each.
#[derive(Default)]
struct Names(FxHashMap<Name, u32>);

impl Names {
    fn try_take(&mut self, name: Name) -> Option<Name> {
        (!self.0.contains_key(&name)).then(|| self.0.insert(name, 0)).map(|_| name)
    }

    /// The name itself if it is free, and otherwise with a number after it.
    fn take(&mut self, context: &Context, wanted: Name) -> Name {
        let mut name = wanted;
        while self.try_take(name).is_none() {
            let count = self.0.entry(wanted).or_default();
            name = context.name(&format!("{}_{count}", context.text(wanted)));
            *count += 1;
        }
        name
    }
}

pub(crate) fn is_kernel(context: &Context, function: &Unit) -> bool {
    function.attrs.has(context, gpu::KERNEL)
}

impl<'a> Plan<'a> {
    /// `kept` are the ops of the module that stay beside what is converted.
    #[inline(never)]
    pub fn new(module: &'a Unit, kept: &[Op], pass: &PassContext<'_>) -> Result<Plan<'a>> {
        let (context, vendor) = (pass.context, Vendor::of(pass.context, &module.attrs));
        let mut taken =
            Names(kept.iter().filter_map(|&op| Some((module.body.symbol_name(context, op)?, 0))).collect());
        let units = units_in(module).filter(|unit| unit.opcode == gpu::MODULE);
        let mut modules =
            units.map(|unit| DeviceModule::new(context, unit, vendor)).collect::<Result<Vec<_>>>()?;

        // A kernel's name is how it is launched, so each that can keep its own does before any other is chosen.
        for module in &mut modules {
            for (_, kernel) in module.unit.children().filter(|(_, unit)| is_kernel(context, unit)) {
                let own = context.name(kernel.name(context));
                module.names.extend(taken.try_take(own).map(|name| (own, name)));
            }
        }
        for module in &mut modules {
            let (body, outer) = (&module.unit.body, module.unit.name(context));
            for &op in &module.needed {
                let own = body.symbol_name(context, op).expect("it was found by its name");
                let kernel = body.unit(op).filter(|unit| is_kernel(context, unit));
                module.names.entry(own).or_insert_with(|| {
                    let Some(kernel) = kernel else { return taken.take(context, own) };
                    let inner = context.text(own);
                    let wanted =
                        if outer.starts_with(inner) { outer.into() } else { format!("{outer}_{inner}") };
                    let name = taken.take(context, context.name(&wanted));
                    pass.remark(kernel.loc, || {
                        format!("'@{outer}::@{inner}' is named '{}'", context.text(name))
                    });
                    name
                });
            }
            module.dynamic_shared = module.dynamic_shared.map(|wanted| taken.take(context, wanted));
        }
        Ok(Plan(modules))
    }

    #[inline(never)]
    pub fn convert(self, pass: &mut PassContext<'_>) -> Result<Vec<Definition>> {
        let (mut definitions, mut room) = (Vec::new(), MAX_INITIAL_BYTES);
        for module in &self.0 {
            let (context, body) = (pass.context, &module.unit.body);
            for &op in &module.needed {
                let name = module.names[&body.symbol_name(context, op).expect("it was found by its name")];
                definitions.push(match body.unit(op) {
                    Some(unit) => Definition::Function(function::convert(unit, name, module, pass)?.into()),
                    None => Definition::Global(Global::of(context, body, op, name, &mut room)?),
                });
            }
            let props =
                GlobalProps { space: Space::Shared, align: DYNAMIC_SHARED_ALIGN, size: 0, constant: false };
            let variable = |name| Global { name, loc: module.unit.loc, props, data: Vec::new() };
            definitions.extend(module.dynamic_shared.map(variable).map(Definition::Global));
        }
        Ok(definitions)
    }
}

impl<'a> DeviceModule<'a> {
    /// It has no names yet.
    fn new(context: &Context, unit: &'a Unit, vendor: Vendor) -> Result<DeviceModule<'a>> {
        let outer = &unit.body;
        let symbols: FxHashMap<Name, Op> =
            outer.ops_in(Body::ROOT).filter_map(|op| Some((outer.symbol_name(context, op)?, op))).collect();
        let mut needed: Vec<Op> =
            unit.children().filter(|(_, it)| is_kernel(context, it)).map(|(op, _)| op).collect();
        let (mut seen, mut done) = (needed.iter().copied().collect::<FxHashSet<Op>>(), 0);
        let (mut dynamic_shared, mut found_waiting) = (None, Vec::new());
        let mut users: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        while let Some(&next) = needed.get(done) {
            done += 1;
            let Some(function @ Unit { body, .. }) = outer.unit(next) else { continue };
            let own = context.name(function.name(context));
            for op in body.walk(Body::ROOT) {
                let name = match body.opcode(op) {
                    func::CALL => func::CallOp(op).callee(body),
                    memref::GET_GLOBAL => memref::GetGlobalOp(op).name(body),
                    opcode => {
                        found_waiting.extend(function::waits(body, op).then_some(own));
                        if opcode == gpu::DYNAMIC_SHARED_MEMORY {
                            dynamic_shared = Some(context.name("dynamic_shared_memory"));
                        }
                        continue;
                    }
                };
                let is_defined =
                    |&&op: &&Op| outer.unit(op).is_none_or(|callee| callee.body.entry().is_some());
                let Some(&symbol) = symbols.get(&name).filter(is_defined) else {
                    let name = context.text(name);
                    bail!(
                        body.loc(op),
                        "'@{name}' is not defined in this gpu.module, and no library is linked"
                    );
                };
                needed.extend(seen.insert(symbol).then_some(symbol));
                users.entry(name).or_default().push(own);
            }
        }
        let mut waiting = FxHashSet::default();
        while let Some(name) = found_waiting.pop() {
            waiting.insert(name);
            found_waiting.extend(users.remove(&name).unwrap_or_default());
        }
        Ok(DeviceModule { unit, needed, names: FxHashMap::default(), dynamic_shared, waiting, vendor })
    }
}

impl Global {
    /// `room` is how many bytes of initial values are still allowed.
    fn of(context: &Context, module: &Body, op: Op, name: Name, room: &mut u64) -> Result<Global> {
        let (loc, attrs) = (module.loc(op), module.attrs(op));
        let memref = MemRef::of(context, attrs.ty(context, "type").expect("a global has a type"), loc)?;
        let buffer = Buffer::of(context, memref.buffer_type(context)).expect("the memref has been checked");
        let Some(size) = buffer.size().and_then(|size| u32::try_from(size).ok()).filter(|&size| size > 0)
        else {
            bail!(loc, "a 'memref.global' needs a static size, from 1 byte to under 4 GiB");
        };
        if memref.space == Space::Private || memref.strides.is_some() {
            bail!(loc, "a 'memref.global' in private memory or with a layout is not supported");
        }
        let elements = match attrs.get(context, "initial_value") {
            None if memref.space != Space::Shared => {
                bail!(loc, "this global is defined elsewhere, and nothing is linked")
            }
            Some(value) if *context.attr_data(value) != AttrData::Unit => match context.dense_bits(value) {
                Some(bits) if memref.space != Space::Shared => bits,
                Some(_) => bail!(loc, "workgroup memory cannot have an initial value"),
                None => bail!(loc, "the initial value of a global must be a 'dense' list of numbers"),
            },
            _ => Vec::new(),
        };
        let mut data = Vec::new();
        if elements.iter().any(|&bits| bits != 0) {
            if u64::from(size) > *room || buffer.element.is_vector() {
                bail!(
                    loc,
                    "initial values are of scalars, and have at most {MAX_INITIAL_BYTES} bytes in all"
                );
            }
            *room -= u64::from(size);
            check_memory_for_variable(size.into(), loc)?;
            let bytes = |bits: &u128| bits.to_le_bytes().into_iter().take(buffer.element_size() as usize);
            data.extend(elements.iter().flat_map(bytes));
            data = data.repeat(size as usize / data.len());
        }
        let wanted = attrs.int(context, "alignment").unwrap_or(1);
        let Some(align) = u32::try_from(wanted).ok().filter(|align| align.is_power_of_two()) else {
            bail!(loc, "an alignment is a power of two below 4 GiB");
        };
        let constant = memref::GlobalOp(op).constant(module) && memref.space != Space::Shared;
        let props =
            GlobalProps { space: memref.space, align: align.max(buffer.element_size()), size, constant };
        Ok(Global { name, loc, props, data })
    }

    pub fn insert(self, context: &Context, module: &mut Body, at: Cursor) {
        let op = module.create(Node::new(cfg::GLOBAL, &[], &[]).with_props(self.props), self.loc);
        module.insert(op, at);
        module.attrs_mut(op).set_string(context, SYMBOL_NAME, context.text(self.name));
        if !self.data.is_empty() {
            module.attrs_mut(op).set(context, "data", AttrData::String(self.data.into()));
        }
    }
}
