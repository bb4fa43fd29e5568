//! The instructions of one function, in their shortest encodings and with their branches resolved.

use waveloom_core::{Context, Result, Unit, bail};
use waveloom_gcn_isa::{Chip, Field, Register, RegisterFile, encode_noting};

use super::islands;
use super::variables::Variables;
use crate::listing::{Entry, Link, Listing};

/// A pair of additions that needs the distance from its own start to a variable.
pub struct Reference {
    /// The offset of the first addition, which is what `s_getpc_b64` gives.
    pub offset: usize,
    pub variable: usize,
}

impl Reference {
    /// Where the literals for the low and the high half lie, from [`Self::offset`].
    pub const LITERALS: [usize; 2] = [4, 12];
}

pub struct Code {
    pub listing: Listing,
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    /// One more than the highest register named in each file, special registers apart.
    registers: [u32; 3],
}

impl Code {
    pub fn new(context: &Context, chip: &Chip, function: &Unit, variables: &Variables) -> Result<Code> {
        let mut listing = Listing::of(context, function)?;
        for entry in listing.entries.iter_mut().filter(|entry| entry.link == Link::None) {
            entry.inst.shrink_in_place(chip);
        }
        if resolve_branches(&mut listing).is_none()
            && islands::insert(&mut listing).and_then(|()| resolve_branches(&mut listing)).is_none()
        {
            bail!(
                function.loc,
                "branches to more than {} distant blocks cross one point",
                islands::ISLAND_LIMIT
            );
        }

        let mut bytes = Vec::with_capacity(8 * listing.entries.len());
        let (mut references, mut registers) = (Vec::new(), [0; 3]);
        for entry in &listing.entries {
            let (inst, loc) = (&entry.inst, || function.body.loc(entry.op));
            if let Link::AddressLow(name) = entry.link {
                let variable = variables.index_of(context, name, loc())?;
                references.push(Reference { offset: bytes.len(), variable });
            }
            let count = |register: Register| {
                if register.file != RegisterFile::Scalar || register.end() <= chip.sgprs {
                    let count = &mut registers[register.file as usize];
                    *count = register.end().max(*count);
                }
            };
            if let Err(illegal) = encode_noting(inst, chip, &mut bytes, count) {
                bail!(loc(), "cannot encode '{}': {illegal}", inst.text(chip));
            }
        }
        Ok(Code { listing, bytes, references, registers })
    }

    pub fn registers(&self, file: RegisterFile) -> u32 {
        self.registers[file as usize]
    }
}

/// Gives each branch its offset. `None` if one is out of reach.
fn resolve_branches(listing: &mut Listing) -> Option<()> {
    let mut end = 0;
    let start = |entry: &Entry| {
        let start = end;
        end += entry.inst.size() as i32 / 4;
        start
    };
    let starts: Vec<i32> = listing.entries.iter().map(start).collect();
    for (entry, start) in listing.entries.iter_mut().zip(&starts) {
        if let Link::Label(label) = entry.link {
            let distance = starts[listing.labels[label as usize] as usize] - (start + 1);
            entry.inst = entry.inst.with(Field::Imm16, i16::try_from(distance).ok()?.into());
        }
    }
    Some(())
}
