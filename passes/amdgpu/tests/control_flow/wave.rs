//! Runs wave form, with junk wherever a value is undefined.

use fastrand::Rng;
use waveloom_core::entity::SecondaryMap;
use waveloom_core::{Body, Op, Value};
use waveloom_dialects::gcn;
use waveloom_dialects::gcn::isa::{self, Op as Row};
use waveloom_dialects::machine::{self, Class, Registers};

use crate::{LANES, Trace};

const ALL: u64 = (1 << LANES) - 1;

struct Wave<'a> {
    body: &'a Body,
    rng: &'a mut Rng,
    exec: u64,
    /// The value that SCC holds, if any.
    flag: Option<Value>,
    scalars: SecondaryMap<Value, u64>,
    vectors: Vec<[u32; LANES]>,
    traces: Vec<Trace>,
}

pub fn run(body: &Body, group: u32, rng: &mut Rng) -> Vec<Trace> {
    let vectors = vec![[rng.u32(..); LANES]; 2048];
    let traces = vec![Trace::new(); LANES];
    let mut wave = Wave { body, rng, exec: ALL, flag: None, scalars: SecondaryMap::new(), vectors, traces };
    let mut block = body.entry().unwrap();
    for _ in 0..100_000 {
        body.ops(block).for_each(|op| wave.execute(op, group));
        let op = body.last_op(block).unwrap();
        let edge = body.edges(op)[match body.opcode(op) {
            machine::RETURN => return wave.traces,
            machine::BR => 0,
            machine::ACTIVE_BR => usize::from(wave.exec == 0),
            opcode => {
                let flag = body.operands(op)[0];
                assert!(opcode == machine::COND_BR && wave.flag == Some(flag) && wave.exec != 0);
                usize::from(wave.scalars[flag] == 0)
            }
        }];
        block = body.edge_target(edge);
        let passed: Vec<u64> = body.edge_args(edge).iter().map(|&value| wave.scalar(value)).collect();
        body.args(block).iter().zip(passed).for_each(|(&arg, bits)| wave.set_scalar(arg, bits));
    }
    panic!("the wave does not end");
}

impl Wave<'_> {
    fn register(&self, value: Value) -> Option<usize> {
        let registers = Registers::of(self.body.ty(value)).filter(|found| found.class == Class::Vector)?;
        Some(registers.at.unwrap() as usize)
    }

    fn scalar(&self, value: Value) -> u64 {
        assert!(self.register(value).is_none());
        if self.body.ty(value) == gcn::EXEC { self.exec } else { self.scalars[value] }
    }

    fn set_scalar(&mut self, value: Value, bits: u64) {
        *(if self.body.ty(value) == gcn::EXEC { &mut self.exec } else { &mut self.scalars[value] }) = bits;
    }

    fn lanes(&self, value: Value) -> [u32; LANES] {
        self.register(value)
            .map_or_else(|| [self.scalar(value) as u32; LANES], |register| self.vectors[register])
    }

    fn active(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec;
        assert_eq!(exec & !ALL, 0);
        (0..LANES).filter(move |lane| exec >> lane & 1 != 0)
    }

    fn set_lanes(&mut self, value: Value, of_lane: impl Fn(usize) -> u32) {
        match self.register(value) {
            Some(register) => self.active().for_each(|lane| self.vectors[register][lane] = of_lane(lane)),
            None => {
                let junk = self.rng.u64(..) & !self.exec;
                self.scalars[value] =
                    self.active().fold(junk, |bits, lane| bits | u64::from(of_lane(lane)) << lane);
            }
        }
    }

    fn execute(&mut self, op: Op, group: u32) {
        let body = self.body;
        let result = || body.result(op, 0);
        match body.opcode(op) {
            machine::IMM => self.scalars[result()] = body.props(op),
            machine::UNDEF => self.scalars[result()] = self.rng.u64(..),
            machine::LIVE_IN if self.register(result()).is_some() => {
                self.set_lanes(result(), |lane| lane as u32)
            }
            machine::LIVE_IN => self.scalars[result()] = group.into(),
            machine::COPY => {
                let sources: Vec<_> = body.operands(op).iter().map(|&source| self.lanes(source)).collect();
                body.results(op)
                    .zip(sources)
                    .for_each(|(result, lanes)| self.set_lanes(result, |lane| lanes[lane]));
            }
            opcode => match gcn::row(opcode) {
                Some(row) if row.info().unit() == isa::Unit::Scalar => self.execute_scalar(op, row),
                Some(row) => self.execute_vector(op, row),
                None => assert!(opcode == machine::REG || body.next(op).is_none()),
            },
        }
    }

    fn execute_scalar(&mut self, op: Op, row: Row) {
        let sources = self.body.operands(op);
        let (first, second) = (self.scalar(sources[0]), self.scalar(sources[sources.len() - 1]));
        let bits = match row {
            Row::SMovB32 | Row::SMovB64 => first,
            Row::SAddI32 => first.wrapping_add(second),
            Row::SSubI32 => first.wrapping_sub(second),
            Row::SMulI32 => first.wrapping_mul(second),
            Row::SLshrB32 => (first as u32).wrapping_shr(second as u32).into(),
            Row::SAndB64 => first & second,
            Row::SOrB64 => first | second,
            Row::SXorB64 => first ^ second,
            Row::SAndn2B64 => first & !second,
            Row::SOrn2B64 => first | !second,
            Row::SAndSaveexecB64 | Row::SAndn1SaveexecB64 => {
                let narrowed = self.exec & if row == Row::SAndSaveexecB64 { first } else { !first };
                std::mem::replace(&mut self.exec, narrowed)
            }
            _ => panic!("unexpected {}", row.name()),
        };
        self.body.results(op).for_each(|result| self.set_scalar(result, bits));
        if row.info().writes.contains(isa::Implicit::SCC) {
            self.flag = self.body.results(op).nth(1);
        }
    }

    fn execute_vector(&mut self, op: Op, row: Row) {
        let sources = self.body.operands(op);
        let (first, second) = (self.lanes(sources[0]), self.lanes(sources[1.min(sources.len() - 1)]));
        let mask = sources.get(2).map_or(0, |&mask| self.scalar(mask));
        if row == Row::DsWriteB32 {
            return self.active().for_each(|lane| self.traces[lane].push(first[lane]));
        }
        let result = self.body.result(op, 0);
        if row == Row::VReadfirstlaneB32 {
            return self.set_scalar(result, first[self.active().next().expect("a lane is active")].into());
        }
        self.set_lanes(result, |lane| {
            let (first, second) = (first[lane], second[lane]);
            match row {
                Row::VMovB32 => first,
                Row::VAddU32 => first.wrapping_add(second),
                Row::VSubU32 => first.wrapping_sub(second),
                Row::VMulLoU32 => first.wrapping_mul(second),
                Row::VLshrrevB32 => second.wrapping_shr(first),
                Row::VCmpEqU32 => (first == second).into(),
                Row::VCmpLtU32 => (first < second).into(),
                Row::VCmpLeU32 => (first <= second).into(),
                Row::VCndmaskB32 => [first, second][(mask >> lane & 1) as usize],
                _ => panic!("unexpected {}", row.name()),
            }
        });
    }
}
