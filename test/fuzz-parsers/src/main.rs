//! libFuzzer on the target that `FUZZ_TARGET` names.
//!
//! A panic does not end the run: the shortest input for each kind goes into the directory `FUZZ_FINDINGS`, beside its
//! message.

#![no_main]

mod mutate;

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, panic};

use libfuzzer_sys::{Corpus, fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};

/// Panics are of one kind if they have the same place, and this many of their first letters.
const TELLING_LETTERS: usize = 55;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let target = env::var("FUZZ_TARGET").ok().and_then(|name| waveloom_fuzz_parsers::target(&name));
    let target = target.expect("FUZZ_TARGET names a target");
    panic::set_hook(Box::new(|info| *LAST_PANIC.lock().unwrap() = info.to_string()));
    target
});
static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
static SHORTEST: LazyLock<Mutex<HashMap<u64, usize>>> = LazyLock::new(Mutex::default);

fuzz_target!(|input: &[u8]| -> Corpus {
    let target = *TARGET;
    if panic::catch_unwind(|| target(input)).is_ok() {
        return Corpus::Keep;
    }
    let message = LAST_PANIC.lock().unwrap().clone();
    record(input, &message);
    Corpus::Reject
});

fuzz_mutator!(|input: &mut [u8], length: usize, longest: usize, seed: u32| {
    if seed.is_multiple_of(2) || input.starts_with(b"\x7fELF") {
        return fuzzer_mutate(input, length, longest);
    }
    let changed = mutate::splice(&input[..length], &input[..length], seed);
    fill(&mut input[..longest], &changed)
});

fuzz_crossover!(|input: &[u8], other: &[u8], room: &mut [u8], seed: u32| {
    fill(room, &mutate::splice(input, other, seed))
});

fn fill(room: &mut [u8], bytes: &[u8]) -> usize {
    let length = bytes.len().min(room.len());
    room[..length].copy_from_slice(&bytes[..length]);
    length
}

fn record(input: &[u8], message: &str) {
    let mut lines = message.lines();
    let mut hasher = DefaultHasher::new();
    lines.next().hash(&mut hasher);
    let letters = lines.next().unwrap_or_default().chars().filter(char::is_ascii_alphabetic);
    letters.take(TELLING_LETTERS).collect::<String>().hash(&mut hasher);
    let kind = hasher.finish();
    let mut shortest = SHORTEST.lock().unwrap();
    if shortest.get(&kind).is_none_or(|&length| input.len() < length) {
        shortest.insert(kind, input.len());
        let directory = PathBuf::from(env::var_os("FUZZ_FINDINGS").unwrap_or_default());
        let path = directory.join(format!("panic-{kind:016x}"));
        fs::write(&path, input).and_then(|()| fs::write(path.with_extension("txt"), message)).unwrap();
    }
}
