//! How many more vector registers the melded code needs than its arms did.

use rustc_hash::FxHashMap;
use waveloom_core::{Op, Type, Value};

use super::SIDES;
use super::kinds::{Cost, Kinds, registers};
use super::partners::Partners;
use super::schedule::Step;
use super::shapes::{BlockPair, Shape};

/// The most by which a melded block needs more at once than either block, or than on the way in, if that is more than
/// is allowed.
pub(super) fn excess(
    kinds: &Kinds<'_>,
    shape: &Shape,
    partners: &Partners,
    steps: &[Vec<Step>],
    allowed: u64,
) -> Option<u64> {
    let mut scan = Scan { kinds, partners, is_melded: false, live: FxHashMap::default(), now: 0, peak: 0 };
    let extra = |(pair, steps): (&BlockPair, &Vec<Step>)| {
        let (melded, on_entry) = scan.pressure(pair, steps, &SIDES);
        let mut extra = (melded - on_entry).max(0) as u64;
        for side in SIDES {
            if extra > allowed {
                extra = extra.min((melded - scan.pressure(pair, steps, &[side]).0).max(0) as u64);
            }
        }
        extra
    };
    shape.pairs.iter().zip(steps).map(extra).max().filter(|&extra| extra > allowed)
}

/// A walk from the end of a block to its start.
struct Scan<'a> {
    kinds: &'a Kinds<'a>,
    partners: &'a Partners,
    is_melded: bool,
    /// The registers of each live value. Of two partners, the lesser stands for both.
    live: FxHashMap<Value, Cost>,
    now: Cost,
    peak: Cost,
}

impl Scan<'_> {
    /// The most that is live within these sides of the steps, and what is live at their start.
    fn pressure(&mut self, pair: &BlockPair, steps: &[Step], sides: &[usize]) -> (Cost, Cost) {
        self.live.clear();
        (self.is_melded, self.now, self.peak) = (sides.len() == 2, 0, 0);
        for edge in pair.ways.iter().flat_map(|way| sides.iter().filter_map(|&side| way.0[side])) {
            self.visit(self.kinds.body.edge_op(edge));
        }
        for step in steps.iter().rev() {
            for &side in sides {
                match step {
                    Step::Shared(ops) => self.visit(ops[side]),
                    &Step::Speculated(own, op) if own == side => self.visit(op),
                    Step::Guarded(gap) | Step::Left(gap) => {
                        gap[side].iter().rev().for_each(|&op| self.visit(op))
                    }
                    Step::Speculated(..) => {}
                }
            }
        }
        (self.peak, self.now)
    }

    fn visit(&mut self, op: Op) {
        let Kinds { body, uniformity, .. } = *self.kinds;
        let name =
            |value: Value| self.partners.of_value(body, value).map_or(value, |partner| partner.min(value));
        for result in body.results(op) {
            self.now -= self.live.remove(&name(result)).unwrap_or(0);
        }
        for operand in body.all_operands(op) {
            let (name, ty) = (name(operand), body.ty(operand));
            self.live.entry(name).or_insert_with(|| {
                let is_vector = uniformity.is_divergent(operand) || self.is_melded && name != operand;
                let size = if is_vector && ty != Type::I1 { registers(ty) } else { 0 };
                self.now += size;
                size
            });
        }
        self.peak = self.peak.max(self.now);
    }
}
