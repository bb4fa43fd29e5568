//! What a piece of code does to memory.

use waveloom_core::smallvec::SmallVec;
use waveloom_core::{Body, Context, Op, Traits, Value};
use waveloom_dialects::kernel::{self, Buffer};

use super::linear::Linear;
use super::{Verdict, Words, cost};

/// Past these, code is not analysed, which bounds the work for each loop.
pub const MAX_OPS: usize = 2048;
const MAX_ACCESSES: usize = 128;

/// A load or a store.
#[derive(Clone, Debug)]
pub struct Access<'c> {
    pub op: Op,
    pub target: Value,
    pub buffer: Buffer<'c>,
    pub subscripts: SmallVec<[Linear; 2]>,
    /// How many elements of the last dimension it covers.
    pub length: u32,
    pub writes: bool,
}

impl<'c> Access<'c> {
    pub fn of(context: &'c Context, body: &Body, op: Op) -> Option<Access<'c>> {
        let writes = match body.opcode(op) {
            kernel::LOAD | kernel::LOAD_VECTOR => false,
            kernel::STORE | kernel::STORE_VECTOR => true,
            _ => return None,
        };
        let (target, indices) = kernel::accessed_element(body, op);
        let buffer = Buffer::of(context, body.ty(target)).ok()?;
        let subscripts = indices.iter().map(|&index| Linear::of(body, index)).collect();
        let length = kernel::accessed_vector(body, op).map_or(1, |(vector, _)| body.ty(vector).lanes());
        Some(Access { op, target, buffer, subscripts, length, writes })
    }

    /// How many elements its place moves with something, given how fast each term of a subscript does.
    pub fn rate(&self, rate_of: impl Fn(Value) -> Option<i64> + Copy) -> Option<i64> {
        let mut dimensions = self.subscripts.iter().zip(self.buffer.static_strides());
        dimensions.try_fold(rate_of(self.target)?, |sum: i64, (subscript, stride)| {
            match subscript.rate(rate_of)? {
                0 => Some(sum),
                rate => sum.checked_add(rate.checked_mul(stride? as i64)?),
            }
        })
    }
}

#[derive(Debug, Default)]
pub struct Footprint<'c> {
    /// In the order of the code.
    pub accesses: Vec<Access<'c>>,
    /// About how many instructions it makes. Counting stops somewhere past [`MAX_OPS`].
    pub size: usize,
    pub has_loop: bool,
    /// The first op that depends on which work-items run it together.
    pub convergent: Option<Op>,
    /// The first atomic whose result is used, through which one work-item may wait for another.
    listener: Option<Op>,
    /// The first op that no access may pass: a barrier, a fence, an atomic, a call or one that is not known.
    obstacle: Option<Op>,
}

impl<'c> Footprint<'c> {
    pub fn of(context: &'c Context, body: &Body, ops: impl IntoIterator<Item = Op>) -> Footprint<'c> {
        let with_inside =
            |op: Op| [op].into_iter().chain(body.regions(op).iter().flat_map(|&it| body.walk(it)));
        let traits = |op| context.traits(body.opcode(op));
        let all =
            ops.into_iter().flat_map(with_inside).filter(|&op| !traits(op).contains(Traits::TERMINATOR));
        let mut footprint = Footprint::default();
        for (count, op) in all.take(MAX_OPS + 1).enumerate() {
            footprint.size += if count == MAX_OPS { MAX_OPS + 1 } else { cost::size(body.opcode(op)) };
            match body.opcode(op) {
                kernel::FOR | kernel::WHILE => footprint.has_loop = true,
                kernel::IF | kernel::ALLOC => {}
                _ if traits(op).intersects(Traits::CONVERGENT | Traits::UNREGISTERED) => {
                    footprint.convergent.get_or_insert(op);
                    footprint.obstacle =
                        footprint.obstacle.or((!traits(op).contains(Traits::PURE)).then_some(op));
                }
                _ if traits(op).contains(Traits::PURE) => {}
                _ => match Access::of(context, body, op) {
                    Some(access) => footprint.accesses.push(access),
                    None => {
                        footprint.obstacle.get_or_insert(op);
                        let listens = body.results(op).any(|result| body.is_used(result));
                        footprint.listener = footprint.listener.or(listens.then_some(op));
                    }
                },
            }
        }
        footprint
    }

    /// Whether its accesses can be told apart, and moved as their dependences allow.
    pub fn allow_motion(&self, body: &Body) -> Verdict<()> {
        match self.obstacle {
            Some(op) => Err(Words::about("no access may pass $", body, &[op])),
            _ if self.size > MAX_OPS || self.accesses.len() > MAX_ACCESSES => {
                Err(format!("more than {MAX_OPS} ops or {MAX_ACCESSES} accesses would have to be analysed")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// Whether its iterations may be run by other sets of work-items together.
    pub fn allow_regrouping(&self, body: &Body) -> Verdict<()> {
        let reason = |op| Words::about("$ depends on which work-items run together", body, &[op]);
        self.convergent.or(self.listener).map(reason).map_or(Ok(()), Err)
    }

    /// Both of the above.
    pub fn allow_reordering(&self, body: &Body) -> Verdict<()> {
        self.allow_motion(body).and_then(|()| self.allow_regrouping(body))
    }
}
