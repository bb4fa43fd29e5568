//! Our code object against the one that LLVM's assembler makes of our assembly, on each chip.

use std::process::Command;

use object::{File, Object, ObjectSection, ObjectSymbol};
use waveloom_amdgpu::Program;
use waveloom_core::{AttrData, Builder, Context, Cursor, Loc, Unit, builtin};
use waveloom_dialects::cfg::{self, Argument, ArgumentKind, GlobalProps, KernelArguments, Space, attrs};
use waveloom_dialects::gcn::Inputs;
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_gcn_isa::Operand::{Literal, Sgpr, Vgpr};
use waveloom_gcn_isa::{Chip, Inst, Op};

use crate::build::{Block, context, kernel};

pub const ASSEMBLER: &str = "llvm-mc-22";
pub const READER: &str = "llvm-readobj-22";

const KERNELS: [&str; 7] = ["plain", "true", "12", "v0", "a b; // é #", "x\"y\\z", "it's: [odd]"];
/// Name, constancy, alignment, size and data. Kernel N takes the address of variable N, cyclically.
const VARIABLES: [(&str, bool, u32, u32, &[u8]); 4] = [
    (".str", true, 1, 3, b"hi"),
    ("a table", true, 256, 40, b"0123456789abcdefghij"),
    ("counter", false, 8, 8, &[7]),
    ("zeroes", false, 64, 100_000, &[]),
];

fn module(context: &Context, chip: &Chip) -> Unit {
    let mut module = Unit::module(Loc::UNKNOWN);
    module.attrs.set_string(context, attrs::TARGET, chip.name);
    let end = Cursor::End(module.body.entry().unwrap());
    for (name, constant, align, size, data) in VARIABLES {
        let name = context.attr(AttrData::String(name.as_bytes().into()));
        let b = &mut Builder::new(context, &mut module.body, end, Loc::UNKNOWN);
        let op = cfg::global(b, Space::Global, align, size, name).0;
        module.body.set_props(op, GlobalProps { space: Space::Global, align, size, constant }.to_bits());
        module.body.attrs_mut(op).set_string(context, "data", data);
    }
    for (index, name) in (0_u8..).zip(KERNELS) {
        let add = Inst::new(Op::VAddF32, &[Vgpr(17 * index)], &[Vgpr(0), Literal(99)]);
        let code = vec![add, Inst::new(Op::SMovB32, &[Sgpr(13 * index)], &[Literal(999)])];
        let blocks =
            [vec![2, 1], vec![0, 1], vec![]].map(|successors| Block { code: code.clone(), successors });
        let mut kernel = kernel(context, &blocks);
        let start = Cursor::start(&kernel.body, kernel.body.entry().unwrap());
        let pair = Registers { class: Class::Scalar, size: 2, at: Some(4) }.ty();
        let variable = context.name(VARIABLES[usize::from(index) % VARIABLES.len()].0);
        machine::address(&mut Builder::new(context, &mut kernel.body, start, Loc::UNKNOWN), pair, variable);

        let attributes = &mut kernel.attrs;
        attributes.set_string(context, builtin::SYMBOL_NAME, name);
        attributes.set_int(context, attrs::SHARED_SIZE, 100 * u64::from(index));
        Inputs::from_bits_truncate(u16::from(index) * 164)
            .difference(Inputs::FLAT_SCRATCH)
            .record(context, attributes);
        if index % 2 == 1 {
            attributes.set_ints(context, attrs::GROUP_SIZE, [16, 4, 1]);
            attributes.set(context, attrs::HIDDEN_ARGUMENTS, AttrData::Unit);
            attributes.set(context, attrs::FLUSH_F32, AttrData::Unit);
            attributes.set_int(context, attrs::PRIVATE_SIZE, if chip.architected_scratch { 24 } else { 0 });
            let kinds = [
                (ArgumentKind::Buffer(Space::Global), 0, 8),
                (ArgumentKind::Shared, 8, 4),
                (ArgumentKind::Value, 12, 2),
            ];
            let arguments = kinds.map(|(kind, offset, size)| Argument { kind, offset, size, align: size });
            KernelArguments(arguments.into()).record(context, attributes);
        } else {
            attributes.set_int(context, attrs::MAX_GROUP_SIZE, 256);
        }
        module.body.insert_unit(kernel, end);
    }
    module
}

/// What a tool prints for a file with these contents. It must have no complaint.
fn output(tool: &str, options: &[&str], contents: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, contents).unwrap();
    let output = Command::new(tool).args(options).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    output.stdout
}

fn section(file: &File, name: &str) -> Vec<u8> {
    file.section_by_name(name).unwrap().data().unwrap().to_vec()
}

/// Zeroes what the assembler leaves to the linker.
fn unlinked(ours: &File, theirs: &File, name: &str, width: usize) -> Vec<u8> {
    let mut bytes = section(ours, name);
    for (offset, _) in theirs.section_by_name(name).unwrap().relocations() {
        bytes[offset as usize..][..width].fill(0);
    }
    bytes
}

fn read<const N: usize>(file: &File, address: u64) -> [u8; N] {
    let bytes = file.sections().find_map(|section| section.data_range(address, N as u64).unwrap());
    bytes.unwrap().try_into().unwrap()
}

pub fn is_the_same() {
    let context = context();
    for chip in Chip::ALL {
        let module = module(&context, chip);
        let program = Program::new(&context, &module, false).unwrap();
        let object = program.object();
        assert!(object == Program::new(&context, &module, true).unwrap().object());
        output(READER, &["--all", "--hash-table", "--gnu-hash-table"], &object);
        let options = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", chip.name];
        let assembled = output(ASSEMBLER, &options, program.assembly().as_bytes());
        let (ours, theirs) = (File::parse(&*object).unwrap(), File::parse(&*assembled).unwrap());
        assert_eq!(ours.flags(), theirs.flags());
        assert_eq!(unlinked(&ours, &theirs, ".text", 4), section(&theirs, ".text"));
        assert_eq!(unlinked(&ours, &theirs, ".rodata", 8), section(&theirs, ".rodata"));
        assert_eq!(section(&ours, ".data"), section(&theirs, ".data"));
        assert_eq!(section(&ours, ".note"), section(&theirs, ".note"));

        let address = |name: &str| ours.symbol_by_name(name).map(|symbol| symbol.address());
        for (name, (variable, _, align, ..)) in KERNELS.into_iter().zip(VARIABLES.into_iter().cycle()) {
            let (entry, descriptor) = (address(name).unwrap(), address(&format!("{name}.kd")).unwrap());
            assert_eq!((entry % 256, descriptor % 64), (0, 0));
            assert_eq!(descriptor + u64::from_le_bytes(read(&ours, descriptor + 16)), entry);
            let [low, high] = [8, 16].map(|at| u64::from(u32::from_le_bytes(read(&ours, entry + at))));
            let target = (entry + 4).wrapping_add(high << 32 | low);
            assert_eq!(target % u64::from(align), 0);
            match address(variable) {
                Some(expected) => assert_eq!(target, expected),
                None => assert_eq!(&read(&ours, target), b"hi\0"),
            }
        }
    }
}
