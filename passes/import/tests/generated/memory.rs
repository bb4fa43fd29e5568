//! Block transfers and private memory, against an array of bytes.

use std::fmt::Write;

use fastrand::Rng;

use crate::{check_kernel, known};

#[test]
fn transfers_of_any_length_and_overlap() {
    const SIZE: usize = 400;
    let mut rng = Rng::with_seed(1);
    let input: Vec<u8> = (0..SIZE).map(|_| rng.u8(..)).collect();
    for length in [0, 1, 3, 15, 16, 17, 31, 256, 257, 272, 303] {
        for (stated, to, from) in [&length.to_string(), "%length"]
            .into_iter()
            .flat_map(|stated| [(stated, 8, 13), (stated, 13, 8), (stated, 64, 0)])
        {
            let check = |call: String, change: &dyn Fn(&mut [u8])| {
                let body = format!(
                    "call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 16 %out, ptr addrspace(1) align 16 %in, i64 {SIZE}, i1 false)
                    %length = add i16 0, {length}
                    %byte = load i8, ptr addrspace(1) %in
                    %to = getelementptr i8, ptr addrspace(1) %out, i32 {to}
                    %from = getelementptr i8, ptr addrspace(1) %out, i32 {from}
                    call void @llvm.{call}, i16 {stated}, i1 false)"
                );
                let mut expected = input.clone();
                change(&mut expected);
                check_kernel(&body, &input, &known(&expected));
            };
            let target = "ptr addrspace(1) %to";
            check(format!("memmove.p1.p1.i16({target}, ptr addrspace(1) %from"), &|bytes| {
                bytes.copy_within(from..from + length, to)
            });
            check(format!("memcpy.p1.p1.i16({target}, ptr addrspace(1) %in"), &|bytes| {
                bytes[to..][..length].copy_from_slice(&input[..length])
            });
            check(format!("memset.p1.i16({target}, i8 %byte"), &|bytes| bytes[to..][..length].fill(input[0]));
            check(format!("memset.p1.i16({target}, i8 -3"), &|bytes| bytes[to..][..length].fill(253));
        }
    }
}

/// Types with their sizes and those of their lanes, the narrow ones last.
const TYPES: [(&str, usize, usize); 10] = [
    ("i32", 4, 4),
    ("<2 x i32>", 8, 4),
    ("<3 x i32>", 12, 4),
    ("ptr addrspace(3)", 4, 4),
    ("i64", 8, 8),
    ("i128", 16, 16),
    ("i16", 2, 2),
    ("<2 x i16>", 4, 2),
    ("<4 x i8>", 4, 1),
    ("i8", 1, 1),
];

/// A random kernel that moves bytes from its input through two allocas to its output, and the same steps on arrays.
struct Mover {
    rng: Rng,
    size: usize,
    types: usize,
    computes_indices: bool,
    input: Vec<u8>,
    code: String,
    names: usize,
}

/// Copies bytes between the input (0), the allocas (1 and 2) and the output (3).
#[derive(Clone, Copy)]
struct Move {
    from: (usize, usize),
    to: (usize, usize),
    size: usize,
}

const PLACES: [(&str, u32); 4] = [("%in", 1), ("%a", 5), ("%b", 5), ("%out", 1)];

impl Mover {
    fn name(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    /// A number that the compiler cannot see.
    fn hidden(&mut self, number: usize) -> String {
        let name = self.name();
        writeln!(self.code, "%p{name} = getelementptr i8, ptr addrspace(1) %in, i32 {}", self.input.len())
            .unwrap();
        writeln!(self.code, "%h{name} = load i8, ptr addrspace(1) %p{name}").unwrap();
        self.input.push(number as u8);
        format!("%h{name}")
    }

    fn address(&mut self, place: usize, size: usize, align: usize) -> (usize, String) {
        let offset = self.rng.usize(..=(self.size - size) / align) * align;
        let (base, space) = PLACES[place];
        let step = if self.rng.bool() { align } else { 1 };
        let known = self.rng.usize(..=offset / step) * step;
        let index = (offset - known) / step;
        let index =
            if self.computes_indices && self.rng.bool() { self.hidden(index) } else { index.to_string() };
        let (name, ty) = (self.name(), format!("ptr addrspace({space})"));
        writeln!(self.code, "%x{name} = getelementptr [{step} x i8], {ty} {base}, i8 {index}, i32 {known}")
            .unwrap();
        (offset, format!("{ty} %x{name}, align {align}"))
    }

    fn statements(&mut self, depth: usize) -> Vec<Move> {
        let mut moves = Vec::new();
        for _ in 0..self.rng.usize(1..5) {
            let name = self.name();
            if depth < 3 && self.rng.u8(..3) == 0 {
                // A loop of 0 to 2 rounds.
                let rounds = self.rng.usize(..3);
                let count = self.hidden(rounds);
                writeln!(
                    self.code,
                    "br label %before{name}\nbefore{name}:\nbr label %head{name}\nhead{name}:
                    %i{name} = phi i8 [0, %before{name}], [%next{name}, %latch{name}]
                    %more{name} = icmp ult i8 %i{name}, {count}
                    br i1 %more{name}, label %body{name}, label %after{name}\nbody{name}:"
                )
                .unwrap();
                let body = self.statements(depth + 1);
                moves.extend(body.repeat(rounds));
                writeln!(
                    self.code,
                    "br label %latch{name}\nlatch{name}:\n%next{name} = add i8 %i{name}, 1
                    br label %head{name}\nafter{name}:"
                )
                .unwrap();
            } else {
                let (ty, size, align) = TYPES[self.rng.usize(..self.types)];
                let (source, target) = (self.rng.usize(0..3), self.rng.usize(1..4));
                let ((from, load), (to, store)) =
                    (self.address(source, size, align), self.address(target, size, align));
                writeln!(self.code, "%v{name} = load {ty}, {load}\nstore {ty} %v{name}, {store}").unwrap();
                moves.push(Move { from: (source, from), to: (target, to), size });
            }
        }
        moves
    }
}

#[test]
fn promoted_allocas_hold_what_memory_would() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let (size, types) = [(64, 3), (64, 6), (32, 8), (16, 10)][rng.usize(..4)];
        let input: Vec<u8> = (0..size).map(|_| rng.u8(..)).collect();
        let mut memory = [known(&input), vec![None; size], known(&input), vec![Some(0); size]];
        let code = format!(
            "%a = alloca [{size} x i8], align 16, addrspace(5)
            %b = alloca [{size} x i8], align 16, addrspace(5)
            call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 16 %b, ptr addrspace(1) align 16 %in, i32 {size}, i1 false)\n"
        );
        let mut mover = Mover { computes_indices: rng.bool(), rng, size, types, input, code, names: 0 };
        for Move { from, to, size } in (0..4).flat_map(|_| mover.statements(0)) {
            let bytes = memory[from.0][from.1..][..size].to_vec();
            memory[to.0][to.1..][..size].copy_from_slice(&bytes);
        }
        let promoted = check_kernel(&mover.code, &mover.input, &memory[3]);
        assert!(!promoted.contains("cfg.alloca"), "seed {seed}:\n{promoted}");
    }
}
