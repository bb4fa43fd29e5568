//! Where a kernel's arguments lie in the block of memory that a launch passes.

use waveloom_core::{AttrData, Attributes, Context, Result, Unit, bail};

use super::{Space, attrs, byte_size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Value,
    /// A pointer to a buffer in global, constant or flat memory.
    Buffer(Space),
    /// The address of dynamic shared memory, which the launch allocates with the argument's `align`.
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub kind: ArgumentKind,
    pub offset: u32,
    pub size: u32,
    /// For a pointer the alignment of what it points to; otherwise its own.
    pub align: u32,
}

/// Arguments in order, each at its natural alignment. Sizes round up to a power of two, as a 3-vector's does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelArguments(pub Vec<Argument>);

const KINDS: [(&str, ArgumentKind); 5] = [
    ("value", ArgumentKind::Value),
    ("global", ArgumentKind::Buffer(Space::Global)),
    ("constant", ArgumentKind::Buffer(Space::Constant)),
    ("flat", ArgumentKind::Buffer(Space::Flat)),
    ("shared", ArgumentKind::Shared),
];

impl KernelArguments {
    /// The most bytes of arguments that a kernel may take.
    pub const LIMIT: u64 = 1 << 16;
    /// The size of the block of hidden arguments.
    pub const HIDDEN_SIZE: u32 = 256;

    /// The layout that a kernel records, or else the one that follows from its signature.
    pub fn of(context: &Context, kernel: &Unit) -> Result<KernelArguments> {
        let Some(recorded) = kernel.attrs.data(context, attrs::ARGUMENTS) else {
            return Self::from_signature(context, kernel);
        };
        let read = |attr| {
            let AttrData::Dictionary(entry) = context.attr_data(attr) else { return None };
            let number = |name| entry.int(context, name).filter(|&n| n <= Self::LIMIT).map(|n| n as u32);
            let (_, kind) =
                KINDS.into_iter().find(|&(name, _)| entry.string(context, "kind") == Some(name))?;
            let align = number("align").filter(|align| align.is_power_of_two())?;
            Some(Argument { kind, offset: number("offset")?, size: number("size")?, align })
        };
        if let AttrData::Array(entries) = recorded
            && let Some(arguments) = entries.iter().copied().map(read).collect()
        {
            return Ok(KernelArguments(arguments));
        }
        bail!(
            kernel.loc,
            "'arguments' must list a kind, an offset, a size and an alignment for each argument"
        )
    }

    fn from_signature(context: &Context, kernel: &Unit) -> Result<KernelArguments> {
        let inputs = kernel.attrs.signature(context).map_or(&[][..], |(inputs, _)| inputs);
        let (mut arguments, mut end) = (Vec::with_capacity(inputs.len()), 0_u64);
        for (index, &ty) in inputs.iter().enumerate() {
            let own = attrs::of_argument(context, &kernel.attrs, index);
            let stated = own.int(context, attrs::ALIGN).filter(|&n| n.is_power_of_two() && n <= Self::LIMIT);
            let natural = byte_size(ty).next_power_of_two();
            let (kind, size, align) = match (own.int(context, attrs::BY_REFERENCE), Space::of(ty)) {
                (Some(size), _) => (ArgumentKind::Value, size, stated.unwrap_or(8)),
                _ if byte_size(ty) == 0 => {
                    bail!(kernel.loc, "a kernel cannot take the type of argument {index}")
                }
                (_, None) => (ArgumentKind::Value, natural, natural),
                _ if ty.is_vector() => (ArgumentKind::Value, natural, natural),
                (_, Some(Space::Shared)) => (ArgumentKind::Shared, natural, natural),
                (_, Some(Space::Private | Space::Region)) => {
                    bail!(kernel.loc, "argument {index} of a kernel cannot point to private or region memory")
                }
                (_, Some(space)) => (ArgumentKind::Buffer(space), natural, natural),
            };
            let offset = end.next_multiple_of(align);
            end = offset.saturating_add(size);
            if end > Self::LIMIT {
                bail!(kernel.loc, "the kernel's arguments take more than {} bytes", Self::LIMIT);
            }
            let align = if kind == ArgumentKind::Value { align } else { stated.unwrap_or(1) };
            arguments.push(Argument { kind, offset: offset as u32, size: size as u32, align: align as u32 });
        }
        Ok(KernelArguments(arguments))
    }

    /// Records the layout, for levels where the function no longer has the signature.
    pub fn record(&self, context: &Context, kernel: &mut Attributes) {
        // An argument differs from the one before in little but its offset, and only that is interned anew.
        let (mut entry, mut before) = (Attributes::default(), None::<Argument>);
        let entry = |&argument: &Argument| {
            let before = before.replace(argument);
            if before.is_none_or(|before| before.kind != argument.kind) {
                let (kind, _) =
                    KINDS.into_iter().find(|&(_, kind)| kind == argument.kind).expect("all are listed");
                entry.set_string(context, "kind", kind);
            }
            let numbers = |it: Argument| [("offset", it.offset), ("size", it.size), ("align", it.align)];
            for (index, (name, number)) in numbers(argument).into_iter().enumerate() {
                if before.is_none_or(|before| numbers(before)[index].1 != number) {
                    entry.set_int(context, name, number.into());
                }
            }
            context.attr(AttrData::Dictionary(entry.clone()))
        };
        kernel.set(context, attrs::ARGUMENTS, AttrData::Array(self.0.iter().map(entry).collect()));
    }

    /// The end of the last argument.
    pub fn size(&self) -> u32 {
        self.0.last().map_or(0, |last| last.offset + last.size)
    }

    /// Where the hidden arguments start.
    pub fn hidden_offset(&self) -> u32 {
        self.size().next_multiple_of(8)
    }
}
