//! What the hardware puts in registers before a kernel starts.

use waveloom_core::bitflags::bitflags;
use waveloom_core::{AttrData, Attributes, Context};

bitflags! {
    /// The inputs that a kernel's descriptor enables. The scalar ones are packed from s0, in this order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u8 {
        const ARGUMENTS = 1 << 0;
        const GROUP_ID_X = 1 << 1;
        const GROUP_ID_Y = 1 << 2;
        const GROUP_ID_Z = 1 << 3;
        /// The local id in x is always there.
        const LOCAL_ID_Y = 1 << 4;
        const LOCAL_ID_Z = 1 << 5;
    }
}

impl Inputs {
    /// The attribute of a `machine.func` that lists them.
    pub const ATTR: &str = "inputs";

    pub fn of(context: &Context, function: &Attributes) -> Inputs {
        let Some(AttrData::Array(names)) = function.data(context, Self::ATTR) else { return Inputs::empty() };
        let named = |&name| match context.attr_data(name) {
            AttrData::String(name) => Inputs::from_name(&String::from_utf8_lossy(name).to_uppercase()),
            _ => None,
        };
        names.iter().filter_map(named).collect()
    }

    pub fn record(self, context: &Context, function: &mut Attributes) {
        let name =
            |(name, _): (&str, _)| context.attr(AttrData::String(name.to_lowercase().into_bytes().into()));
        function.set(context, Self::ATTR, AttrData::Array(self.iter_names().map(name).collect()));
    }

    /// The number of user SGPRs, which come before the group ids.
    pub fn user_sgprs(self) -> u32 {
        if self.contains(Inputs::ARGUMENTS) { 2 } else { 0 }
    }

    /// The first register of one of the scalar inputs among these.
    pub fn sgpr_of(self, input: Inputs) -> u32 {
        let before = Inputs::from_bits_truncate(self.bits() & (input.bits() - 1));
        before.user_sgprs() + before.difference(Inputs::ARGUMENTS).bits().count_ones()
    }
}
