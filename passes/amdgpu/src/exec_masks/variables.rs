//! What waits at a block with its lanes: the mask of those lanes, and the block's scalar arguments.
//!
//! Each is a variable, written where lanes leave for the block and read when the wave arrives. They are put into SSA
//! form once the wave graph is complete; until then, a placeholder op stands wherever the current value is needed.

use waveloom_core::analysis::Lists;
use waveloom_core::transform::SsaUpdater;
use waveloom_core::{Block, Body, Build, Builder, Context, Loc, Node, Op, Type, Value, builtin};
use waveloom_dialects::gcn;
use waveloom_dialects::machine::{self, Class, Registers};

use super::mask_code::{self, Known};
use super::repair::{at_end, undef_at_end};

#[derive(Clone, Copy)]
pub(super) struct Variable(u32);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The lanes that wait. It starts empty, and lanes are added.
    Lanes,
    /// An argument with a bit for each lane, which only the active lanes assign.
    PerLane(Type),
    /// An argument that all the lanes agree on.
    Uniform(Type),
}

#[derive(Clone, Copy)]
enum Access {
    /// No lanes wait yet at the end of the block.
    Start(Block),
    Set(Block, Value),
    /// The placeholder is for the value so far, combined with this one.
    Merge(Op, Value),
    Read(Op),
}

#[derive(Default)]
pub(super) struct Variables {
    kinds: Vec<Kind>,
    locs: Vec<Loc>,
    accesses: Vec<(u32, Access)>,
}

impl Kind {
    pub fn of_argument(ty: Type) -> Kind {
        match Registers::of(ty) {
            Some(Registers { class: Class::Mask, .. }) => Kind::PerLane(ty),
            _ => Kind::Uniform(ty),
        }
    }

    fn ty(self) -> Type {
        match self {
            Kind::Lanes => gcn::MASK,
            Kind::PerLane(ty) | Kind::Uniform(ty) => ty,
        }
    }
}

impl Variables {
    pub fn declare(&mut self, kind: Kind, loc: Loc) -> Variable {
        self.locs.push(loc);
        self.kinds.push(kind);
        Variable(self.kinds.len() as u32 - 1)
    }

    /// Says that no lanes wait at the end of a block, unless it writes the variable.
    pub fn start(&mut self, variable: Variable, block: Block) {
        self.accesses.push((variable.0, Access::Start(block)));
    }

    /// Records what the active lanes bring. The builder is at the end of `block`.
    pub fn write(
        &mut self,
        b: &mut Builder<'_>,
        block: Block,
        variable: Variable,
        value: Value,
        others_wait: bool,
    ) {
        let access = match self.kinds[variable.0 as usize] {
            _ if !others_wait => Access::Set(block, value),
            _ if mask_code::known(b.body(), value) == Known::Undefined => return,
            Kind::Uniform(_) => Access::Set(block, value),
            kind => Access::Merge(placeholder(b, kind.ty()), value),
        };
        self.accesses.push((variable.0, access));
    }

    /// The value at the start of the builder's block.
    pub fn read(&mut self, b: &mut Builder<'_>, variable: Variable) -> Value {
        let op = placeholder(b, self.kinds[variable.0 as usize].ty());
        self.accesses.push((variable.0, Access::Read(op)));
        b.body().result(op, 0)
    }

    pub fn resolve(self, context: &Context, body: &mut Body) {
        let accesses = Lists::new(self.kinds.len(), self.accesses.iter().copied());
        let mut resolver = Resolver {
            context,
            body,
            updater: SsaUpdater::default(),
            starts: Vec::new(),
            stand_ins: Vec::new(),
        };
        for (variable, &kind) in (0..).zip(&self.kinds) {
            resolver.updater.begin_at(kind.ty(), self.locs[variable as usize]);
            resolver.define(kind, accesses.get(variable));
            resolver.fill_placeholders(kind, accesses.get(variable));
        }
        resolver.finish();
    }
}

fn placeholder(b: &mut Builder<'_>, ty: Type) -> Op {
    b.op(Node::new(builtin::UNREALIZED_CONVERSION_CAST, &[], &[ty]))
}

struct Resolver<'a> {
    context: &'a Context,
    body: &'a mut Body,
    updater: SsaUpdater,
    starts: Vec<Value>,
    /// Placeholders that have their value as an operand. Other variables may still hold their results.
    stand_ins: Vec<Op>,
}

impl Resolver<'_> {
    fn block_of(&self, op: Op) -> Block {
        self.body.block_of(op).expect("a placeholder is in a block")
    }

    fn define(&mut self, kind: Kind, accesses: &[Access]) {
        for &access in accesses {
            if let Access::Start(block) = access {
                let b = &mut at_end(self.context, self.body, block);
                let value =
                    if kind == Kind::Lanes { mask_code::no_lanes(b) } else { machine::undef(b, kind.ty()) };
                self.updater.define(block, value);
                self.starts.push(value);
            }
        }
        for &access in accesses {
            match access {
                Access::Set(block, value) => self.updater.define(block, value),
                Access::Merge(op, _) => self.updater.define(self.block_of(op), self.body.result(op, 0)),
                Access::Start(_) | Access::Read(_) => {}
            }
        }
    }

    #[inline(never)]
    fn fill_placeholders(&mut self, kind: Kind, accesses: &[Access]) {
        let context = self.context;
        for &access in accesses {
            let (Access::Merge(op, _) | Access::Read(op)) = access else { continue };
            let undef = |body: &mut Body, block| undef_at_end(context, body, block, kind.ty());
            let block = self.block_of(op);
            let old = self.updater.value_at_start(self.body, block, undef);
            let b = &mut Builder::before(context, self.body, op);
            let value = match (access, kind) {
                (Access::Merge(_, new), Kind::Lanes) => mask_code::union(b, old, new),
                (Access::Merge(_, new), _) => mask_code::merge(b, old, new),
                _ => old,
            };
            self.body.set_operands(op, &[value]);
            self.stand_ins.push(op);
        }
    }

    fn finish(self) {
        let body = self.body;
        for op in self.stand_ins {
            body.replace(op, &[body.operands(op)[0]]);
        }
        let mut unused = self.starts;
        while let Some(value) = unused.pop() {
            if let Some(op) = body.defining_op(value).filter(|_| !body.is_used(value)) {
                unused.extend_from_slice(body.operands(op));
                body.erase(op);
            }
        }
    }
}
