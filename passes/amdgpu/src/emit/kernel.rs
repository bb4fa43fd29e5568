//! One kernel: its code, and what the runtime must know to launch it.

use waveloom_core::{AttrData, Context, Result, Unit, bail};
use waveloom_dialects::cfg::{KernelArguments, attrs};
use waveloom_dialects::gcn::Inputs;
use waveloom_dialects::machine;
use waveloom_gcn_isa::{Chip, Inst, Latency, Operand, RegisterFile, Usage};

use super::code::Code;
use super::metadata::Interface;
use super::variables::Variables;
use super::{can_export, descriptor};
use crate::listing::Listing;

/// What a kernel uses, counted as the code object's metadata counts it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resources {
    /// Vector registers, accumulation registers included.
    pub vgprs: u32,
    pub agprs: u32,
    /// Scalar registers, with those that the hardware keeps for itself.
    pub sgprs: u32,
    /// Static LDS for each work-group.
    pub lds_bytes: u32,
    /// Scratch memory for each work-item.
    pub scratch_bytes: u32,
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    /// Waves per SIMD, with work-groups of the largest size.
    pub waves: u32,
    pub code_bytes: u32,
}

pub struct Kernel<'a> {
    pub function: &'a Unit,
    pub name: &'a str,
    pub descriptor_name: String,
    pub code: Code,
    pub resources: Resources,
    /// What the descriptor claims: more than the kernel uses, if that is what keeps it to its `max_waves`.
    pub claimed_vgprs: u32,
    /// Where the accumulation registers start.
    pub accumulation_offset: u32,
    pub inputs: Inputs,
    /// The size of the argument block.
    pub argument_bytes: u32,
    pub flushes_f32: bool,
    /// Its entry in the metadata, as MessagePack.
    pub metadata: Vec<u8>,
}

impl<'a> Kernel<'a> {
    pub fn new(
        context: &'a Context,
        chip: &Chip,
        function: &'a Unit,
        variables: &Variables,
    ) -> Result<Kernel<'a>> {
        let (name, loc, attributes) = (function.name(context), function.loc, &function.attrs);
        if function.opcode != machine::FUNC {
            bail!(
                loc,
                "kernel '{name}' is still a '{}', not a 'machine.func'",
                context.op_name(function.opcode)
            );
        }
        if !can_export(name) {
            bail!(
                loc,
                "a kernel's name must be UTF-8 text with no control characters, and not start with a dot"
            );
        }
        let group_size = attributes.ints(context, attrs::GROUP_SIZE);
        if group_size.is_some_and(|sizes| sizes.len() != 3) {
            bail!(loc, "'{}' must have three dimensions", attrs::GROUP_SIZE);
        }
        let number =
            |name| attributes.int(context, name).map_or(0, |value| value.try_into().unwrap_or(u32::MAX));
        let (lds_bytes, scratch_bytes) = (number(attrs::SHARED_SIZE), number(attrs::PRIVATE_SIZE));
        for (kind, used, limit) in
            [("shared", lds_bytes, chip.lds_bytes), ("private", scratch_bytes, chip.scratch_bytes)]
        {
            if used > limit {
                bail!(
                    loc,
                    "kernel '{name}' needs {used} bytes of {kind} memory; the limit on {} is {limit}",
                    chip.name
                );
            }
        }

        let (code, listing) = Code::new(context, chip, function, variables)?;
        let inputs = Inputs::of(context, attributes);
        // The hardware writes the inputs whether or not an instruction names them.
        let input_vgprs = if chip.packed_work_item_ids { 1 } else { inputs.local_ids() };
        let named_vgprs = code.registers.of(RegisterFile::Vector).max(input_vgprs);
        let named_vgprs = named_vgprs + u32::from(shifts_by_last_register(chip, &listing, named_vgprs));
        let agprs = code.registers.of(RegisterFile::Accumulation);
        let vgprs = chip.vector_registers(named_vgprs, agprs);
        let sgprs = code.registers.of(RegisterFile::Scalar).max(inputs.sgprs()) + chip.extra_sgprs;
        let max_group_size = attrs::max_group_size(context, attributes);
        if chip.waves_by_vgprs(vgprs) * chip.simds * chip.wave_size < max_group_size {
            bail!(
                loc,
                "kernel '{name}' needs {vgprs} vector registers, too many for groups of {max_group_size}"
            );
        }
        let most_waves =
            Some(number(attrs::MAX_WAVES)).filter(|most| (1..chip.waves_per_simd).contains(most));
        let most_waves = most_waves.map(|most| most.max(chip.waves_of_one_group(max_group_size)));
        let claimed_vgprs = vgprs.max(most_waves.map_or(0, |most| chip.vgprs_for_waves(most + 1) + 1));
        let resources = Resources {
            vgprs,
            agprs,
            sgprs,
            lds_bytes,
            scratch_bytes: scratch_bytes.next_multiple_of(4),
            vgpr_spills: number(machine::attrs::VECTOR_SPILLS),
            sgpr_spills: number(machine::attrs::SCALAR_SPILLS),
            waves: chip.occupancy(Usage {
                vgprs: claimed_vgprs,
                sgprs,
                lds_bytes,
                group_size: max_group_size,
            }),
            code_bytes: code.bytes.len() as u32,
        };
        let interface = Interface {
            name,
            descriptor_name: [name, descriptor::SUFFIX].concat(),
            arguments: KernelArguments::of(context, function)?,
            runtime_arguments: strings(context, attributes.data(context, attrs::RUNTIME_ARGUMENTS)),
            has_hidden_arguments: attributes.has(context, attrs::HIDDEN_ARGUMENTS),
            max_group_size,
            group_size,
        };
        Ok(Kernel {
            function,
            name,
            code,
            resources,
            claimed_vgprs,
            accumulation_offset: chip.accumulation_offset(named_vgprs),
            inputs,
            argument_bytes: interface.argument_bytes(),
            flushes_f32: attributes.has(context, attrs::FLUSH_F32),
            metadata: interface.metadata(chip, &resources),
            descriptor_name: interface.descriptor_name,
        })
    }
}

/// Whether a 64-bit shift has its count in the last register that would be allocated, where the chip misreads it.
fn shifts_by_last_register(chip: &Chip, listing: &Listing, vgprs: u32) -> bool {
    let is_last = |inst: &Inst| {
        inst.info().latency == Latency::Shift64 && inst.sources[0] == Operand::Vgpr((vgprs - 1) as u8)
    };
    chip.misreads_last_shift_count
        && vgprs.is_multiple_of(chip.vgpr_granule)
        && listing.entries.iter().any(|entry| is_last(&entry.inst))
}

/// The strings in an array attribute.
fn strings<'a>(context: &'a Context, array: Option<&AttrData>) -> Vec<&'a [u8]> {
    let Some(AttrData::Array(entries)) = array else { return Vec::new() };
    let text =
        |&entry| if let AttrData::String(text) = context.attr_data(entry) { Some(&text[..]) } else { None };
    entries.iter().filter_map(text).collect()
}
