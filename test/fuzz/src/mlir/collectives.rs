//! What work-items do together.

use super::Generator;
use super::buffers::Owner;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{I32, I64};

impl Generator {
    /// For some statements, each work-item has the parts of another. In a loop, that can be a new one each time.
    pub(super) fn change_hands(&mut self) {
        let size = self.plan.geometry.group_size() as i64;
        let counter =
            self.counters.iter().rev().find(|counter| counter.is_uniform).map(|counter| counter.name.clone());
        let turn = counter.unwrap_or_else(|| self.out.index(self.rng.i64(1..=size)));
        let (further, first) =
            (self.out.on_indices("addi", "%local", &turn), self.out.on_indices("subi", "%global", "%local"));
        let local = self.out.index_op("remui", &further, size);
        let lender = Owner { global: self.out.on_indices("addi", &first, &local), local };
        [&lender.global, &lender.local]
            .into_iter()
            .for_each(|name| self.expose(name, ["index".into(), "index".into()]));
        self.out.barrier();
        let owner = std::mem::replace(&mut self.owner, lender);
        if self.depth == 0 && self.one_in(2) {
            self.statements(2);
        } else {
            self.depth += 1;
            self.body();
            self.depth -= 1;
        }
        self.owner = owner;
        self.out.barrier();
    }

    pub(super) fn collective(&mut self) {
        let mut ty = self.type_where(|ty| ty.width() <= 64 && ty == ty.widened()).scalar();
        let (value, [ours, theirs]) = (self.variable(ty), self.combination(ty));
        let (Value { name, .. }, typed, element) = (&value, value.typed(), ty.in_mlir());
        let (lanes, signature) = (self.plan.target.wave_size(), format!("({element}) -> {element}"));
        let is_full = self.is_together && self.plan.geometry.group_size().is_multiple_of(lanes as usize);
        let exclusive = self.pick(&["", "{exclusive}"]);
        // Each takes a little shared memory.
        let may_join_group = self.is_together && self.frame.shared_bytes < 16 << 10;
        let [kernel, gpu] = match self.rng.u8(..if self.is_gpu() { 4 } else { 8 }) {
            0 => [
                format!("first_lane {typed}"),
                format!("subgroup_broadcast {name}, first_active_lane : {element}"),
            ],
            1 if may_join_group => {
                self.frame.shared_bytes += 1024;
                [
                    format!("group_reduce {ours} {typed}"),
                    format!("all_reduce {theirs} {name} uniform {{}} : {signature}"),
                ]
            }
            2 if is_full || !self.is_gpu() => return self.shuffle(&value),
            4 if may_join_group => {
                self.frame.shared_bytes += 1024;
                [format!("group_scan {ours} {name} {exclusive} : {element}"), String::new()]
            }
            5 => [format!("wave_scan {ours} {name} {exclusive} : {element}"), String::new()],
            6 => [
                format!("gather_lane {name}, {} : {element}", self.subscript(lanes.into(), None)),
                String::new(),
            ],
            7 => {
                ty = I64;
                [format!("ballot {}", self.divergent_condition().name), String::new()]
            }
            _ => [
                format!("wave_reduce {ours} {typed}"),
                format!("subgroup_reduce {theirs} {name} : {signature}"),
            ],
        };
        let name = self.out.define_either([format!("kernel.{kernel}"), format!("gpu.{gpu}")]);
        self.offer(Value { ty, name });
    }

    fn shuffle(&mut self, value: &Value) {
        let lanes = i64::from(self.plan.target.wave_size());
        // In MLIR, what a lane gets from beyond the wave is open.
        let (mode, distance) =
            (if self.is_gpu() { "xor" } else { self.word("xor up down") }, self.subscript(lanes, None));
        let (offset, width) = (self.out.as_number(&distance, I32).name, self.out.int(I32, lanes).name);
        let ([name, valid], element) = ([0; 2].map(|_| self.out.fresh("%v")), value.ty.in_mlir());
        self.out.either([
            &format!("{name} = kernel.shuffle {mode} {}, {distance} : {element}", value.name),
            &format!("{name}, {valid} = gpu.shuffle {mode} {}, {offset}, {width} : {element}", value.name),
        ]);
        self.offer(Value { ty: value.ty, name });
    }
}
