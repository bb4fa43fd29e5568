//! Every row, in every encoding and on every chip, against LLVM's assembler: it must turn our text into our
//! bytes, and the decoder must turn those back into the instruction.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use waveloom_gcn_isa::*;

const ASSEMBLER: &str = "llvm-mc-22";
const ENCODINGS: [Encoding; 5] =
    [Encoding::Fixed, Encoding::E32, Encoding::E64, Encoding::Sdwa, Encoding::Dpp];
const SAMPLES: usize = 12;

fn main() {
    let skip = std::env::var_os("WAVELOOM_NO_SKIP").is_none()
        && Command::new(ASSEMBLER).arg("--version").output().is_err();
    let trials =
        Chip::ALL.map(|chip| Trial::test(chip.name, move || round_trip(chip)).with_ignored_flag(skip));
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
}

fn random_operand(random: &mut TestRng, position: &OperandInfo) -> Operand {
    loop {
        let aligned = if position.dwords() == 1 { !0 } else { !3 };
        let operand = match random.random_range(0..10) {
            0..3 => Operand::Vgpr(random.random::<u8>() & aligned),
            3 => Operand::Agpr(random.random::<u8>() & aligned),
            4 => Operand::Sgpr(random.random_range(0..102) & aligned),
            5 => Operand::VCC,
            6 => Operand::Inline(random.random_range(128..=208)),
            7 => Operand::Inline(random.random_range(240..=248)),
            8 if matches!(position.ty, ValueType::B16 | ValueType::F16) => {
                Operand::Literal(random.random::<u16>().into())
            }
            8 => Operand::Literal(random.random::<u32>() >> random.random_range(0..32)),
            _ => Operand::Off,
        };
        if position.allowed.admits(operand) {
            return operand;
        }
    }
}

fn random_instruction(random: &mut TestRng, chip: &Chip, op: Op, encoding: Encoding) -> Inst {
    let info = op.info();
    let mut inst = Inst { encoding, ..Inst::new(op, &[], &[]) };
    for _ in 0..100_000 {
        for (destination, position) in inst.destinations.iter_mut().zip(info.destinations()) {
            *destination = random_operand(random, position);
        }
        for (source, position) in inst.sources.iter_mut().zip(info.sources()) {
            *source = match position.slot {
                Slot::Tied(destination) => inst.destinations[usize::from(destination)],
                _ => random_operand(random, position),
            };
        }
        let clobbers = info.early_clobber
            && inst
                .written_registers()
                .any(|written| inst.read_registers().any(|read| read.overlaps(written)));
        if inst.check(chip).is_err() || clobbers {
            continue;
        }
        for field in info.fields_in(encoding).iter() {
            let changed = inst.with(field, random.random::<i32>() >> random.random_range(8..32));
            inst = if changed.check(chip).is_ok() { changed } else { inst };
        }
        return inst;
    }
    panic!("no legal operands found for {} in {encoding:?}", op.name());
}

/// LLVM's bytes for each line, or its complaint.
fn assemble(chip: &Chip, source: &str) -> Result<Vec<Result<Vec<u8>, String>>, Failed> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, source)?;
    let output = Command::new(ASSEMBLER)
        .args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", "-mcpu", chip.name])
        .arg(file.path())
        .output()?;
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    let error = |line: &str| {
        let (place, message) = line.split_once(": error: ")?;
        Some((place.rsplit(':').nth(1)?.parse().ok()?, message.to_owned()))
    };
    let mut errors: BTreeMap<usize, String> = stderr.lines().filter_map(error).collect();
    let mut encodings = stdout.lines().filter_map(|line| line.split_once("encoding: [")).map(|(_, list)| {
        let bytes = list.trim_end_matches(']').split(',');
        bytes.map(|byte| u8::from_str_radix(&byte[2..], 16).map_err(|error| error.to_string())).collect()
    });
    let results = (1..=source.lines().count()).map(|line| match errors.remove(&line) {
        Some(message) => Err(message),
        None => encodings.next().unwrap_or(Err("no output".to_owned())),
    });
    Ok(results.collect())
}

fn round_trip(chip: &Chip) -> Result<(), Failed> {
    let mut random = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut instructions = Vec::new();
    for &op in Op::ALL.iter().filter(|&&op| chip.has(op)) {
        for encoding in ENCODINGS.into_iter().filter(|&encoding| op.info().has_encoding(encoding)) {
            instructions.extend((0..SAMPLES).map(|_| random_instruction(&mut random, chip, op, encoding)));
        }
    }
    let mut source = String::new();
    for inst in &instructions {
        writeln!(source, "{}", inst.text(chip))?;
    }
    let mut failures = BTreeMap::new();
    for (inst, expected) in instructions.iter().zip(assemble(chip, &source)?) {
        let mut bytes = Vec::new();
        encode(inst, chip, &mut bytes)?;
        let failure = match (expected, decode(&bytes, chip)) {
            (Err(message), _) => message,
            (Ok(expected), _) if expected != bytes => format!("{bytes:02x?} should be {expected:02x?}"),
            (_, decoded) if decoded != Ok(*inst) => format!("decodes as {decoded:?}"),
            _ => continue,
        };
        failures.insert((inst.op, inst.encoding as u8), format!("{}: {failure}\n", inst.text(chip)));
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.into_values().collect::<String>().into()) }
}
