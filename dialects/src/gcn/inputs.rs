//! What the hardware puts in registers before a kernel starts.

use waveloom_core::bitflags::{Flags, bitflags};
use waveloom_core::{AttrData, Attributes, Context};

bitflags! {
    /// The inputs that a kernel's descriptor enables. The scalar ones are packed from s0, in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        /// The descriptor of scratch memory, on chips that do not set its base themselves.
        const SCRATCH_BUFFER = 1 << 0;
        const DISPATCH_PACKET = 1 << 1;
        const ARGUMENTS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        /// The base for reaching scratch memory through flat addresses, on those same chips.
        const FLAT_SCRATCH = 1 << 4;
        const GROUP_ID_X = 1 << 5;
        const GROUP_ID_Y = 1 << 6;
        const GROUP_ID_Z = 1 << 7;
        /// The local id in x is always there.
        const LOCAL_ID_Y = 1 << 8;
        const LOCAL_ID_Z = 1 << 9;
    }
}

impl Inputs {
    /// The attribute of a `machine.func` that lists them.
    pub const ATTR: &str = "inputs";

    pub fn of(context: &Context, function: &Attributes) -> Inputs {
        let Some(AttrData::Array(names)) = function.data(context, Self::ATTR) else { return Inputs::empty() };
        let named = |&name| match context.attr_data(name) {
            AttrData::String(name) => Inputs::FLAGS
                .iter()
                .find(|flag| flag.name().as_bytes().eq_ignore_ascii_case(name))
                .map(|flag| *flag.value()),
            _ => None,
        };
        names.iter().filter_map(named).collect()
    }

    pub fn record(self, context: &Context, function: &mut Attributes) {
        let name =
            |(name, _): (&str, _)| context.attr(AttrData::String(name.to_lowercase().into_bytes().into()));
        function.set(context, Self::ATTR, AttrData::Array(self.iter_names().map(name).collect()));
    }

    /// The scalar registers of one input.
    pub const fn size(self) -> u32 {
        match self {
            Inputs::SCRATCH_BUFFER => 4,
            Inputs::GROUP_ID_X | Inputs::GROUP_ID_Y | Inputs::GROUP_ID_Z => 1,
            Inputs::LOCAL_ID_Y | Inputs::LOCAL_ID_Z => 0,
            _ => 2,
        }
    }

    /// The scalar registers of all these inputs. The wave's offset in a scratch buffer comes in the next one.
    pub fn sgprs(self) -> u32 {
        self.iter().map(Inputs::size).sum()
    }

    /// Along how many axes the local id is given.
    pub fn local_ids(self) -> u32 {
        if self.contains(Inputs::LOCAL_ID_Z) { 3 } else { 1 + u32::from(self.contains(Inputs::LOCAL_ID_Y)) }
    }

    /// The number of user SGPRs, which come before the group ids.
    pub fn user_sgprs(self) -> u32 {
        self.sgpr_of(Inputs::GROUP_ID_X)
    }

    /// The first register of one of the scalar inputs among these.
    pub fn sgpr_of(self, input: Inputs) -> u32 {
        Inputs::from_bits_truncate(self.bits() & (input.bits() - 1)).sgprs()
    }
}
