//! Moves a batch's loads to the start of its window.
//!
//! The recursion here is as deep as a member's needs are many, or the window is long.

use rustc_hash::FxHashMap;
use waveloom_core::{
    Block, Body, Build, Builder, Context, Cursor, Definition, Edge, Loc, Node, Op, Type, Value,
};
use waveloom_dialects::{arith, cfg};

use super::window::{Place, Window, test_of};
use super::{Batch, Member};
use crate::jumps::Values;
use crate::merge_cfg::View;
use crate::merge_cfg::numbering::Numbering;

/// The work-items for which a boolean has a certain value; `None` stands for all.
type Guard = Option<(Value, bool)>;

struct Hoister<'a> {
    context: &'a Context,
    body: &'a mut Body,
    view: &'a View,
    window: Window,
    head: Block,
    /// The block that all work-items run next, which has no terminator yet.
    current: Block,
    loc: Loc,
    guards: FxHashMap<Place, Guard>,
    numbering: Numbering,
}

#[inline(never)]
pub(super) fn apply(context: &Context, body: &mut Body, view: &View, batch: Batch) {
    let Batch { mut window, members, .. } = batch;
    let (head, loc) = (window.block(0), context.without_counts(body.loc(window.start)));
    window.split_head(body);
    let mut hoister = Hoister {
        context,
        body,
        view,
        window,
        head,
        current: head,
        loc,
        guards: FxHashMap::default(),
        numbering: Numbering::default(),
    };
    members.iter().for_each(|member| hoister.hoist(member));
    let rest = hoister.window.block(0);
    cfg::br(&mut hoister.builder(), (rest, &[]));
}

impl Hoister<'_> {
    fn builder(&mut self) -> Builder<'_> {
        Builder::new(self.context, self.body, Cursor::End(self.current), self.loc)
    }

    fn hoist(&mut self, Member { place, loads }: &Member) {
        let Some((test, holds)) = self.guard(*place) else {
            for &load in loads {
                self.lift(self.body.result(load, 0));
            }
            return;
        };
        let [arm, join] = [(); 2].map(|()| self.body.add_block(Body::ROOT));
        let (mut copies, mut loaded, mut otherwise) = (FxHashMap::default(), Values::new(), Values::new());
        for &load in loads {
            let (value, address) = (self.body.result(load, 0), self.body.operands(load)[0]);
            let (ty, address) = (self.body.ty(value), self.copy(address, arm, &mut copies));
            let merged = self.body.add_arg_like(join, value);
            otherwise.push(match self.alternative(load) {
                Some((arg, constant)) => {
                    self.body.replace_all_uses(arg, merged);
                    self.copy_op(constant, &[], Cursor::start(self.body, self.head))
                }
                None => {
                    let top = Cursor::start(self.body, self.head);
                    cfg::undef(&mut Builder::new(self.context, self.body, top, self.loc), ty)
                }
            });
            self.body.replace_all_uses(value, merged);
            self.body.set_operand(load, 0, address);
            self.body.move_to(load, Cursor::End(arm));
            loaded.push(value);
        }
        let ways = [(arm, &[][..]), (join, &otherwise)];
        cfg::cond_br(&mut self.builder(), test, ways[usize::from(!holds)], ways[usize::from(holds)]);
        self.current = arm;
        cfg::br(&mut self.builder(), (join, &loaded));
        self.current = join;
    }

    /// For `c ? p[i] : 0`: the argument that joins the two, and the constant. The new guard can give just that.
    fn alternative(&self, load: Op) -> Option<(Value, Op)> {
        let (body, value) = (&*self.body, self.body.result(load, 0));
        let (own, index) = body.edge_of_use(body.uses(value).next().filter(|_| body.has_one_use(value))?)?;
        let (join, cycles) = (body.edge_target(own), &self.view.cycles);
        let is_sure = body.outgoing(body.block_of(load)?) == [own]
            && self.view.dominance.strictly_dominates(self.head, join)
            && cycles.innermost(join) == cycles.innermost(self.head);
        let mut others =
            body.incoming(join).iter().filter(|&&edge| edge != own).map(|&it| body.edge_args(it)[index]);
        let first = others.next().filter(|&first| is_sure && others.all(|other| other == first))?;
        let constant =
            body.defining_op(first).filter(|&op| body.opcode(op) == arith::CONSTANT && body.is_plain(op))?;
        Some((body.args(join)[index], constant))
    }

    fn home(&self, value: Value) -> Option<Place> {
        self.window.place(self.body.defining_block(value)?)
    }

    /// Computes a value for all work-items from now on, and there alone.
    fn lift(&mut self, value: Value) -> Value {
        if self.home(value).is_none() {
            return value;
        }
        match self.body.def(value) {
            Definition::Result(op, _) => {
                for index in 0..self.body.operands(op).len() {
                    self.lift(self.body.operands(op)[index]);
                }
                self.body.move_to(op, Cursor::End(self.current));
                self.numbering.reuse(self.context, self.body, value)
            }
            Definition::Argument(block, index) => {
                let incoming = self.body.incoming(block);
                let edges = [incoming[0], incoming[incoming.len() - 1]];
                let guard = self.guard_of_edge(edges[0]);
                let passed = edges.map(|edge| self.lift(self.body.edge_args(edge)[index]));
                let chosen = guard.map_or(passed[0], |(test, holds)| {
                    arith::select(
                        &mut self.builder(),
                        test,
                        passed[usize::from(!holds)],
                        passed[usize::from(holds)],
                    )
                });
                self.body.replace_all_uses(value, chosen);
                chosen
            }
        }
    }

    /// Computes a value under a guard.
    fn copy(&mut self, value: Value, arm: Block, copies: &mut FxHashMap<Value, Value>) -> Value {
        if let Some(&copy) = copies.get(&value) {
            return copy;
        }
        let is_own = self.home(value).is_some() && !self.window.is_shared(self.body, value);
        let op = self.body.defining_op(value).filter(|&op| is_own && self.body.results(op).len() == 1);
        let Some(op) = op else { return self.lift(value) };
        let operands: Values = (0..self.body.operands(op).len())
            .map(|at| self.copy(self.body.operands(op)[at], arm, copies))
            .collect();
        let copy = self.copy_op(op, &operands, Cursor::End(arm));
        copies.insert(value, copy);
        copy
    }

    fn copy_op(&mut self, op: Op, operands: &[Value], at: Cursor) -> Value {
        let body = &mut *self.body;
        let types = body.result_types(op);
        let node = Node { opcode: body.opcode(op), operands, types: &types, props: body.props(op) };
        let (loc, attributes) = (body.loc(op), body.attrs(op).clone());
        let copy = Builder::new(self.context, body, at, loc).op(node);
        if !attributes.is_empty() {
            *body.attrs_mut(copy) = attributes;
        }
        body.result(copy, 0)
    }

    /// The work-items that come to a block.
    fn guard(&mut self, place: Place) -> Guard {
        let place = Some(self.window.leader(place)).filter(|&leader| leader > 0)?;
        if let Some(&guard) = self.guards.get(&place) {
            return guard;
        }
        let edges = self.body.incoming(self.window.block(place)).to_vec();
        let mut guard = self.guard_of_edge(edges[0]);
        for &edge in &edges[1..] {
            let either = guard.zip(self.guard_of_edge(edge));
            guard =
                either.map(|((a, a_holds), (b, b_holds))| (self.both((a, !a_holds), (b, !b_holds)), false));
        }
        self.guards.insert(place, guard);
        guard
    }

    fn guard_of_edge(&mut self, edge: Edge) -> Guard {
        let before = self.guard(self.window.source(self.body, edge));
        let own = test_of(self.body, edge).map(|(test, holds)| (self.lift(test), holds));
        match (before, own) {
            (Some(before), Some(own)) => Some((self.both(before, own), true)),
            _ => before.or(own),
        }
    }

    /// The second may be poison where the first fails, so this is a select and not an `andi`.
    fn both(&mut self, first: (Value, bool), second: (Value, bool)) -> Value {
        let [no, yes] = [0, 1].map(|bit| self.build(|b| arith::int(b, Type::I1, bit)));
        let [first, second] = [first, second]
            .map(|(test, holds)| if holds { test } else { self.build(|b| arith::xori(b, test, yes)) });
        self.build(|b| arith::select(b, first, second, no))
    }

    fn build(&mut self, make: impl FnOnce(&mut Builder<'_>) -> Value) -> Value {
        let value = make(&mut self.builder());
        self.numbering.reuse(self.context, self.body, value)
    }
}
