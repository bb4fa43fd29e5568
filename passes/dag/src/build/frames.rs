//! Where a kernel's variables lie in shared and in private memory.

use rustc_hash::FxHashMap;
use waveloom_core::pass::PassContext;
use waveloom_core::{Attributes, Body, Context, Op, Result, Unit, bail};
use waveloom_dialects::cfg::{self, AllocaProps, ArgumentKind, GlobalProps, KernelArguments, Space, attrs};
use waveloom_dialects::dag::Area;

use crate::Target;

/// That of the widest access.
const LEAST_ALIGN: u32 = 16;

/// Variables get their places in the order of their first use.
#[derive(Default)]
pub(super) struct Frames {
    addresses: FxHashMap<Op, (Area, u32)>,
    /// The greatest alignment of anything in them, where the frames have names.
    align: Option<u32>,
    shared_size: u32,
    private_size: u32,
}

impl Frames {
    pub fn lay_out(
        kernel: &Unit,
        arguments: &KernelArguments,
        pass: &PassContext<'_>,
        target: &dyn Target,
    ) -> Result<Frames> {
        let (body, mut frames) = (&kernel.body, Frames::default());
        let pointers = arguments.0.iter().filter(|argument| argument.kind == ArgumentKind::Shared);
        frames.align =
            target.names_places().then(|| pointers.fold(LEAST_ALIGN, |most, it| most.max(it.align)));
        let is_variable = |opcode| matches!(opcode, cfg::ALLOCA | cfg::ADDRESS_OF);
        if !body.has_op(is_variable) {
            return Ok(frames);
        }
        let (mut globals, mut dynamic) = (FxHashMap::default(), Vec::new());
        for op in body.ops_in(Body::ROOT).filter(|&op| is_variable(body.opcode(op))) {
            let space = Space::of(body.ty(body.result(op, 0))).unwrap_or_default();
            let mut place = |size, align| frames.place(space, size, align, target, body, op);
            let address = if body.opcode(op) == cfg::ALLOCA {
                let AllocaProps { size, align } = AllocaProps::from_bits(body.props(op));
                place(size, align)?
            } else {
                let name = cfg::AddressOfOp(op).global(body);
                let Some(global) = pass.symbols.get(name).filter(|symbol| symbol.opcode == cfg::GLOBAL)
                else {
                    bail!(body.loc(op), "'@{}' is not a variable", pass.context.text(name));
                };
                let GlobalProps { size, align, .. } = GlobalProps::from_bits(global.props);
                match globals.get(&name) {
                    _ if space.address_type().width() == 64 => continue,
                    _ if size == 0 && space == Space::Shared => {
                        dynamic.push((op, align));
                        continue;
                    }
                    _ if space != Space::Shared => {
                        bail!(body.loc(op), "a variable in this address space is not supported")
                    }
                    Some(&address) => address,
                    None => *globals.entry(name).insert_entry(place(size, align)?).get(),
                }
            };
            frames
                .addresses
                .insert(op, (if space == Space::Shared { Area::Shared } else { Area::Private }, address));
        }
        if let Some(&(op, align)) = dynamic.iter().max_by_key(|(_, align)| align) {
            let end = frames.place(Space::Shared, 0, align, target, body, op)?;
            let start = if target.names_places() { (Area::Dynamic, 0) } else { (Area::Shared, end) };
            frames.addresses.extend(dynamic.into_iter().map(|(op, _)| (op, start)));
        }
        Ok(frames)
    }

    fn place(
        &mut self,
        space: Space,
        size: u32,
        align: u32,
        target: &dyn Target,
        body: &Body,
        op: Op,
    ) -> Result<u32> {
        let (end, name) = match space {
            Space::Shared => (&mut self.shared_size, "shared"),
            Space::Private => (&mut self.private_size, "private"),
            _ => bail!(body.loc(op), "only shared and private memory can be allocated"),
        };
        let (start, capacity) = (u64::from(*end).next_multiple_of(align.into()), target.capacity(space));
        let needed = start + u64::from(size);
        if needed > capacity.into() {
            bail!(
                body.loc(op),
                "the kernel needs {needed} bytes of {name} memory, and the target has {capacity}"
            );
        }
        *end = needed as u32;
        self.align = self.align.map(|most| most.max(align));
        Ok(start as u32)
    }

    /// The frame and the offset of the address that an op gives, if it is in one.
    pub fn address(&self, op: Op) -> Option<(Area, u32)> {
        self.addresses.get(&op).copied()
    }

    pub fn record(&self, context: &Context, kernel: &mut Attributes) {
        if let Some(align) = self.align {
            kernel.set_int(context, attrs::FRAME_ALIGN, align.into());
        }
        kernel.set_int(context, attrs::SHARED_SIZE, self.shared_size.into());
        kernel.set_int(context, attrs::PRIVATE_SIZE, self.private_size.next_multiple_of(4).into());
    }
}
