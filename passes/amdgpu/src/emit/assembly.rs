//! A program as text for LLVM's assembler.

use std::fmt::{self, Display, Formatter};

use waveloom_dialects::cfg::Pointer;
use waveloom_gcn_isa::Register;

use super::code::Reference;
use super::kernel::Kernel;
use super::metadata::Metadata;
use super::variables::{Section, Variable, Variables};
use super::{CACHE_LINE, ENTRY_ALIGNMENT, PADDING, Program, descriptor};
use crate::listing::Link;

pub struct Assembly<'a>(pub &'a Program<'a>);

impl Display for Assembly<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let program = self.0;
        writeln!(
            f,
            "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version 5\n\t.text",
            program.target_id()
        )?;
        for (index, kernel) in program.kernels.iter().enumerate() {
            self.code(f, index, kernel)?;
        }
        if program.chip.prefetch_bytes > 0 {
            writeln!(f, "\n\t.p2alignl {}, {PADDING:#x}", CACHE_LINE.ilog2())?;
            writeln!(f, "\t.fill {}, 4, {PADDING:#x}", program.chip.prefetch_bytes / 4)?;
        }
        writeln!(f, "\n\t.section .rodata, \"a\", @progbits")?;
        for kernel in &program.kernels {
            self.descriptor(f, kernel)?;
        }
        writeln!(f, "\t.p2align {}", program.variables.alignment_of(Section::ReadOnly).ilog2())?;
        for (index, variable) in program.variables.all.iter().enumerate() {
            self::variable(f, &program.variables, index, variable)?;
        }
        writeln!(f, "\n\t.amdgpu_metadata\n{}\n\t.end_amdgpu_metadata", Metadata::of(program).to_yaml())
    }
}

impl Assembly<'_> {
    fn code(&self, f: &mut Formatter, index: usize, kernel: &Kernel) -> fmt::Result {
        let listing = self.0.listing(kernel);
        let mut is_target = vec![false; listing.entries.len()];
        for entry in &listing.entries {
            if let Link::Label(label) = entry.link {
                is_target[listing.labels[label as usize] as usize] = true;
            }
        }
        writeln!(f, "\n\t.p2align {}", ENTRY_ALIGNMENT.ilog2())?;
        define(f, kernel.name, "function", kernel.code.bytes.len())?;
        let mut references = kernel.code.references.iter();
        let mut variable = 0;
        for (at, entry) in listing.entries.iter().enumerate() {
            if is_target[at] {
                writeln!(f, ".L{index}_{at}:")?;
            }
            let (inst, name) = (&entry.inst, entry.inst.op.mnemonic());
            let mut add = |half, literal| {
                let register: Register = inst.written_registers().next().ok_or(fmt::Error)?;
                if half == "lo" {
                    variable = references.next().ok_or(fmt::Error)?.variable;
                }
                writeln!(f, "\t{name} {register}, {register}, .Lvariable{variable}@rel32@{half}+{literal}")
            };
            match entry.link {
                Link::None => writeln!(f, "\t{}", inst.text(self.0.chip))?,
                Link::Label(label) => writeln!(f, "\t{name} .L{index}_{}", listing.labels[label as usize])?,
                Link::AddressLow(_) => add("lo", Reference::LITERALS[0])?,
                Link::AddressHigh(_) => add("hi", Reference::LITERALS[1])?,
            }
        }
        Ok(())
    }

    fn descriptor(&self, f: &mut Formatter, kernel: &Kernel) -> fmt::Result {
        writeln!(f, "\n\t.p2align {}", descriptor::SIZE.ilog2())?;
        // `.amdhsa_kernel` does not undo escapes, so for such a name the descriptor is spelled out.
        if kernel.name.contains(ESCAPED) {
            let bytes = descriptor::bytes(self.0.chip, kernel, 0);
            define(f, &kernel.descriptor_name, "object", descriptor::SIZE)?;
            data(f, &bytes[..descriptor::ENTRY_OFFSET])?;
            writeln!(f, "\t.quad {}@rel64 + {}", Symbol(kernel.name), descriptor::ENTRY_OFFSET)?;
            return data(f, &bytes[descriptor::ENTRY_OFFSET + 8..]);
        }
        writeln!(f, "\t.amdhsa_kernel {}", Symbol(kernel.name))?;
        for setting in descriptor::settings(self.0.chip, kernel) {
            writeln!(f, "\t\t.amdhsa_{} {}", setting.directive, setting.value)?;
        }
        writeln!(f, "\t.end_amdhsa_kernel")
    }
}

fn variable(f: &mut Formatter, all: &Variables, index: usize, variable: &Variable) -> fmt::Result {
    let section = match variable.section {
        Section::ReadOnly => ".rodata, \"a\", @progbits",
        Section::Writable => ".data, \"aw\", @progbits",
        Section::Zeroed => ".bss, \"aw\", @nobits",
    };
    writeln!(f, "\n\t.section {section}\n\t.p2align {}", variable.align.ilog2())?;
    if let Some(name) = variable.symbol {
        define(f, name, "object", variable.size)?;
    }
    writeln!(f, ".Lvariable{index}:")?;
    let mut done = 0;
    for &pointer in &variable.pointers {
        contents(f, variable, done..pointer.offset as usize)?;
        writeln!(f, "\t.quad .Lvariable{}{:+}", all.target_of(pointer), pointer.addend as i64)?;
        done = (pointer.offset + Pointer::SIZE) as usize;
    }
    contents(f, variable, done..variable.size)
}

fn contents(f: &mut Formatter, variable: &Variable, range: std::ops::Range<usize>) -> fmt::Result {
    let stored = variable.data.get(range.start..range.end.min(variable.data.len())).unwrap_or_default();
    data(f, stored)?;
    match range.len() - stored.len() {
        0 => Ok(()),
        rest => writeln!(f, "\t.zero {rest}"),
    }
}

fn define(f: &mut Formatter, name: &str, kind: &str, size: usize) -> fmt::Result {
    let name = Symbol(name);
    writeln!(
        f,
        "\t.globl {name}\n\t.protected {name}\n\t.type {name}, @{kind}\n\t.size {name}, {size}\n{name}:"
    )
}

fn data(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    for line in bytes.chunks(16) {
        let mut before = "\t.byte ";
        for byte in line {
            write!(f, "{}{byte:#04x}", std::mem::replace(&mut before, ", "))?;
        }
        writeln!(f)?;
    }
    Ok(())
}

const ESCAPED: [char; 2] = ['"', '\\'];

/// A name, quoted unless it is an identifier.
struct Symbol<'a>(&'a str);

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = self.0;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if name.chars().all(is_plain) && !name.starts_with(|c: char| c.is_ascii_digit()) {
            return f.write_str(name);
        }
        write!(f, "\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
    }
}
