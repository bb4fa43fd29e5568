//! The addresses that a variable holds from the start.

use waveloom_core::{AttrData, Attributes, Body, Context, Name, Op, Result, bail};

use super::GlobalOp;

const ATTR: &str = "pointers";

/// Eight bytes of a `cfg.global`, which hold the address of a variable in global or constant memory plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub offset: u32,
    pub to: Name,
    pub addend: u64,
}

impl Pointer {
    pub const SIZE: u32 = 8;

    pub fn all_in(context: &Context, module: &Body, global: Op) -> Result<Vec<Pointer>> {
        let Some(AttrData::Array(entries)) = module.attrs(global).data(context, ATTR) else {
            return Ok(Vec::new());
        };
        let last = GlobalOp(global).props(module).size.checked_sub(Self::SIZE);
        let read = |&attr| {
            let AttrData::Dictionary(entry) = context.attr_data(attr) else { return None };
            let offset =
                entry.int(context, "offset")?.try_into().ok().filter(|&offset| Some(offset) <= last)?;
            Some(Pointer {
                offset,
                to: context.name(entry.string(context, "to")?),
                addend: entry.int(context, "addend")?,
            })
        };
        let Some(pointers) = entries.iter().map(read).collect() else {
            bail!(
                module.loc(global),
                "each of '{ATTR}' needs an 'offset' within the variable, 'to' and 'addend'"
            );
        };
        Ok(pointers)
    }

    pub fn record(context: &Context, pointers: &[Pointer], global: &mut Attributes) {
        let entry = |pointer: &Pointer| {
            let mut entry = Attributes::default();
            entry.set_int(context, "offset", pointer.offset.into());
            entry.set_string(context, "to", context.text(pointer.to));
            entry.set_int(context, "addend", pointer.addend);
            context.attr(AttrData::Dictionary(entry))
        };
        if !pointers.is_empty() {
            global.set(context, ATTR, AttrData::Array(pointers.iter().map(entry).collect()));
        }
    }
}
