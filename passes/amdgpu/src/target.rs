//! The chip that a module is compiled for.

use waveloom_core::{Attributes, Context, Loc, Result, bail};
use waveloom_dialects::cfg::attrs;
use waveloom_gcn_isa::Chip;

/// The chip that a module's attributes name, or gfx942 if they name none.
pub fn chip_of(context: &Context, module: &Attributes, loc: Loc) -> Result<&'static Chip> {
    let Some(name) = module.string(context, attrs::TARGET) else { return Ok(&Chip::GFX942) };
    let Some(chip) = Chip::from_name(name) else { bail!(loc, "'{name}' is not a supported AMDGPU target") };
    Ok(chip)
}
