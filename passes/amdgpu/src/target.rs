//! The chip that a module is compiled for, and the settings that it is loaded under.

use std::fmt;

use waveloom_core::{Attributes, Context, Loc, Result, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_gcn_isa::Chip;

/// A chip with its features, written as in `gfx942:sramecc+:xnack-`. Code for a feature that is left out loads
/// whether that is on or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetId {
    pub chip: &'static Chip,
    pub sramecc: Option<bool>,
    /// Whether a page fault replays memory instructions.
    pub xnack: Option<bool>,
}

impl TargetId {
    /// The target that a module's attributes name, or gfx942 if they name none.
    pub fn of(context: &Context, module: &Attributes, loc: Loc) -> Result<TargetId> {
        let text = module.string(context, attrs::TARGET).unwrap_or(Chip::GFX942.name);
        TargetId::parse(text, loc)
    }

    pub fn parse(text: &str, loc: Loc) -> Result<TargetId> {
        let mut words = text.split(':');
        let name = words.next().unwrap_or_default();
        let Some(chip) = Chip::from_name(name) else {
            let known = Chip::ALL.map(|chip| chip.name).join(", ");
            bail!(loc, "'{name}' is not a supported AMDGPU target: those are {known}");
        };
        let mut target = TargetId { chip, sramecc: None, xnack: None };
        for word in words {
            let feature = match word {
                "sramecc+" | "sramecc-" => &mut target.sramecc,
                "xnack+" | "xnack-" => &mut target.xnack,
                _ => bail!(
                    loc,
                    "'{word}' is not a target feature: write xnack or sramecc, with + or - after it"
                ),
            };
            if feature.replace(word.ends_with('+')).is_some() {
                bail!(loc, "the target sets '{}' twice", &word[..word.len() - 1]);
            }
        }
        Ok(target)
    }

    /// The flags of the ELF header. Each feature has two bits: 1 for either setting, 2 for off, 3 for on.
    pub fn e_flags(self) -> u32 {
        let bits = |feature: Option<bool>| feature.map_or(1, |is_on| 2 + u32::from(is_on));
        self.chip.e_flags & 0xff | bits(self.xnack) << 8 | bits(self.sramecc) << 10
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chip.name)?;
        for (name, feature) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            feature.map_or(Ok(()), |is_on| write!(f, ":{name}{}", if is_on { '+' } else { '-' }))?;
        }
        Ok(())
    }
}

pub fn chip_of(context: &Context, module: &Attributes, loc: Loc) -> Result<&'static Chip> {
    Ok(TargetId::of(context, module, loc)?.chip)
}
