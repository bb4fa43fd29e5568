//! The intrinsics `llvm.nvvm.*`. Those that name the lanes which take part become `ptx` ops.

use waveloom_core::{Build, Node, Opcode, Type, Value};
use waveloom_dialects::cfg::{self, Axis, Ordering, Scope};
use waveloom_dialects::ptx::{self, Shuffle, Vote};
use waveloom_dialects::{alu, arith, math};

use super::Intrinsic;
use crate::emitter::Emitter;

#[derive(Clone, Copy)]
pub enum Nvvm {
    /// One op with no operands.
    Register(Opcode),
    WarpSize,
    /// The lanes of the warp, from the comparison of their numbers with this one's.
    LaneMask {
        below: bool,
        own: bool,
    },
    /// With the barrier's number as an argument, or without.
    Barrier,
    Fence(Scope),
    WarpSync,
    /// `llvm.trap`
    Trap,
    Shuffle(Shuffle),
    Vote(Vote),
    Ballot,
    /// One instruction on an `f32`.
    Approximate(Opcode),
}

pub fn named(stem: &[u8]) -> Option<Intrinsic> {
    use Intrinsic::{Coordinate, Float, Int, Unflagged};
    if let Some(register) = stem.strip_prefix(b"read.ptx.sreg.")
        && let [name @ .., b'.', axis @ b'x'..=b'z'] = register
    {
        let opcode = match name {
            b"tid" => cfg::LOCAL_ID,
            b"ntid" => cfg::GROUP_SIZE,
            b"ctaid" => cfg::GROUP_ID,
            b"nctaid" => cfg::GROUP_COUNT,
            _ => return None,
        };
        return Some(Coordinate(opcode, Axis::ALL[usize::from(axis - b'x')]));
    }
    Some(match stem {
        b"sqrt.f" | b"sqrt.rn.f" | b"sqrt.rn.d" => Unflagged(math::SQRT),
        b"sqrt.approx.f" | b"sqrt.approx.ftz.f" => Unflagged(alu::NATIVE_SQRT),
        b"rsqrt.approx.f" | b"rsqrt.approx.ftz.f" | b"rsqrt.approx.d" => Unflagged(alu::NATIVE_RSQRT),
        b"rcp.approx.ftz.f" => Unflagged(alu::NATIVE_RCP),
        b"ex2.approx" | b"ex2.approx.ftz" | b"ex2.approx.f" | b"ex2.approx.ftz.f" => {
            Unflagged(alu::NATIVE_EXP2)
        }
        b"lg2.approx.f" | b"lg2.approx.ftz.f" => Unflagged(alu::NATIVE_LOG2),
        b"fabs" => Unflagged(math::ABSF),
        b"fma.rn.f" | b"fma.rn.d" => Float(math::FMA, 3),
        b"div.rn.f" | b"div.rn.d" => Float(arith::DIVF, 2),
        b"div.full" | b"div.approx.f" => Float(alu::DIVF_APPROX, 2),
        b"fmin.f" | b"fmin.d" => Float(arith::MINNUMF, 2),
        b"fmax.f" | b"fmax.d" => Float(arith::MAXNUMF, 2),
        b"mulhi.i" | b"mulhi.ll" => Int(alu::MULHIS, 2),
        b"mulhi.ui" | b"mulhi.ull" => Int(alu::MULHIU, 2),
        _ => Intrinsic::Nvvm(own(stem)?),
    })
}

fn own(stem: &[u8]) -> Option<Nvvm> {
    Some(match stem {
        b"read.ptx.sreg.laneid" => Nvvm::Register(cfg::LANE_ID),
        b"read.ptx.sreg.warpsize" => Nvvm::WarpSize,
        b"read.ptx.sreg.lanemask.eq" => Nvvm::LaneMask { below: false, own: true },
        b"read.ptx.sreg.lanemask.lt" => Nvvm::LaneMask { below: true, own: false },
        b"read.ptx.sreg.lanemask.le" => Nvvm::LaneMask { below: true, own: true },
        b"activemask" => Nvvm::Register(ptx::ACTIVEMASK),
        b"barrier0" | b"barrier.cta.sync.aligned.all" => Nvvm::Barrier,
        b"membar.cta" => Nvvm::Fence(Scope::Group),
        b"membar.gl" => Nvvm::Fence(Scope::Device),
        b"membar.sys" => Nvvm::Fence(Scope::System),
        b"bar.warp.sync" => Nvvm::WarpSync,
        b"shfl.sync.up" => Nvvm::Shuffle(Shuffle::Up),
        b"shfl.sync.down" => Nvvm::Shuffle(Shuffle::Down),
        b"shfl.sync.bfly" => Nvvm::Shuffle(Shuffle::Bfly),
        b"shfl.sync.idx" => Nvvm::Shuffle(Shuffle::Idx),
        b"vote.all.sync" => Nvvm::Vote(Vote::All),
        b"vote.any.sync" => Nvvm::Vote(Vote::Any),
        b"vote.uni.sync" => Nvvm::Vote(Vote::Uni),
        b"vote.ballot.sync" => Nvvm::Ballot,
        b"sin.approx.f" | b"sin.approx.ftz.f" => Nvvm::Approximate(ptx::SIN),
        b"cos.approx.f" | b"cos.approx.ftz.f" => Nvvm::Approximate(ptx::COS),
        _ => return None,
    })
}

impl Nvvm {
    pub(super) fn accepts(self, inputs: &[Type], results: &[Type]) -> bool {
        const WORD: Type = Type::I32;
        match (self, inputs, results) {
            (Nvvm::Shuffle(_), &[WORD, value @ (WORD | Type::F32), WORD, WORD], &[result]) => value == result,
            (Nvvm::Register(_) | Nvvm::WarpSize | Nvvm::LaneMask { .. }, [], [WORD])
            | (Nvvm::Barrier, [] | [WORD], [])
            | (Nvvm::Fence(_) | Nvvm::Trap, [], [])
            | (Nvvm::WarpSync, [WORD], [])
            | (Nvvm::Vote(_), [WORD, Type::I1], [Type::I1])
            | (Nvvm::Ballot, [WORD, Type::I1], [WORD])
            | (Nvvm::Approximate(_), [Type::F32], [Type::F32]) => true,
            _ => false,
        }
    }

    /// Gives the result, if there is one. Every barrier is for the whole group, so its number makes no difference.
    pub(super) fn expand(
        self,
        out: &mut Emitter<'_>,
        arguments: &[Value],
        results: &[Type],
    ) -> Option<Value> {
        match self {
            Nvvm::Barrier => {
                cfg::fence(out, Ordering::Release, Scope::Group);
                cfg::barrier(out);
                cfg::fence(out, Ordering::Acquire, Scope::Group);
            }
            Nvvm::Fence(scope) => drop(cfg::fence(out, Ordering::SeqCst, scope)),
            Nvvm::Trap => drop(out.op(Node::new(ptx::TRAP, &[], &[]))),
            Nvvm::WarpSync => drop(out.op(Node::new(ptx::WARP_SYNC, arguments, &[]))),
            Nvvm::Register(opcode) | Nvvm::Approximate(opcode) => {
                return Some(out.value(Node::new(opcode, arguments, results)));
            }
            Nvvm::WarpSize => return Some(arith::int(out, Type::I32, ptx::WARP_SIZE.into())),
            Nvvm::LaneMask { below, own } => {
                let (lane, first) =
                    (cfg::lane_id(out), arith::int(out, Type::I32, if below && own { 2 } else { 1 }));
                let (bit, borrow) = (arith::shli(out, first, lane), arith::int(out, Type::I32, below.into()));
                return Some(arith::subi(out, bit, borrow));
            }
            Nvvm::Shuffle(mode) => {
                return Some(among(
                    out,
                    Node::new(ptx::SHFL, arguments, results).with_props(ptx::ShflProps { mode }),
                ));
            }
            Nvvm::Vote(mode) => {
                return Some(among(
                    out,
                    Node::new(ptx::VOTE, arguments, results).with_props(ptx::VoteProps { mode }),
                ));
            }
            Nvvm::Ballot => return Some(among(out, Node::new(ptx::BALLOT, arguments, results))),
        }
        None
    }
}

/// An intrinsic names the members first, and its instruction last.
fn among(out: &mut Emitter<'_>, node: Node<'_>) -> Value {
    let operands = [&node.operands[1..], &node.operands[..1]].concat();
    out.value(Node { operands: &operands, ..node })
}
