//! The instructions of one function, in their shortest encodings and with their branches resolved.

use waveloom_core::{Context, Result, Unit, bail};
use waveloom_gcn_isa::{Chip, RegisterCounts, encode_counting};

use super::islands;
use super::variables::Variables;
use crate::listing::{Link, Listing};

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
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    pub registers: RegisterCounts,
}

impl Code {
    /// Also gives the instructions that the bytes stand for, but for what their links fill in.
    pub fn new(
        context: &Context,
        chip: &Chip,
        function: &Unit,
        variables: &Variables,
    ) -> Result<(Code, Listing)> {
        let mut listing = Listing::of(context, function)?;
        let encode = |listing: &mut Listing| Code::encode(context, chip, function, variables, listing);
        let mut code = encode(&mut listing)?;
        if code.is_none() && islands::insert(&mut listing).is_some() {
            code = encode(&mut listing)?;
        }
        let Some(code) = code else {
            bail!(
                function.loc,
                "branches to more than {} distant blocks cross one point",
                islands::ISLAND_LIMIT
            );
        };
        Ok((code, listing))
    }

    /// Shrinks and encodes each instruction. `None` if a branch's target is out of reach.
    fn encode(
        context: &Context,
        chip: &Chip,
        function: &Unit,
        variables: &Variables,
        listing: &mut Listing,
    ) -> Result<Option<Code>> {
        let Listing { entries, labels, .. } = listing;
        let (mut bytes, mut offsets) = (Vec::with_capacity(8 * entries.len()), vec![0; entries.len()]);
        let (mut references, mut branches) = (Vec::new(), Vec::with_capacity(labels.len() - 1));
        let mut registers = RegisterCounts::default();
        for (entry, offset) in entries.iter_mut().zip(&mut offsets) {
            let loc = || function.body.loc(entry.op);
            *offset = bytes.len() as u32;
            match entry.link {
                Link::None => entry.inst.shrink_in_place(chip),
                Link::Label(label) => branches.push((*offset, label)),
                Link::AddressLow(name) => {
                    let variable = variables.index_of(context, name, loc())?;
                    references.push(Reference { offset: bytes.len(), variable });
                }
                Link::AddressHigh(_) => {}
            }
            if let Err(illegal) = encode_counting(&entry.inst, chip, &mut bytes, &mut registers) {
                bail!(loc(), "cannot encode '{}': {illegal}", entry.inst.text(chip));
            }
        }
        // A branch is one dword, whose low half counts the dwords from its end to its target.
        for (offset, label) in branches {
            let target = offsets[labels[label as usize] as usize];
            let Ok(distance) = i16::try_from((i64::from(target) - i64::from(offset)) / 4 - 1) else {
                return Ok(None);
            };
            bytes[offset as usize..][..2].copy_from_slice(&distance.to_le_bytes());
        }
        Ok(Some(Code { bytes, references, registers }))
    }
}
