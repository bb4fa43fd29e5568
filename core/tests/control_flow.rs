//! The analyses of control flow and the SSA updater, on random graphs, against their definitions.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use waveloom_core::analysis::{Cycles, Dominance, Liveness, PostDominance, ReversePostOrder};
use waveloom_core::transform::{SsaUpdater, is_critical, split_edge};
use waveloom_core::{Block, Body, Cursor, Definition, Loc, Node, Op, Opcode, Type, Value, builtin};

/// The analyses read only edges and operands, so any opcode serves.
const ANY: Opcode = builtin::UNREALIZED_CONVERSION_CAST;

type Blocks = BTreeSet<Block>;

fn add_op(body: &mut Body, at: Cursor, operands: &[Value], types: &[Type]) -> Op {
    let op = body.create(Node::new(ANY, operands, types), Loc::UNKNOWN);
    body.insert(op, at);
    op
}

fn add_value(body: &mut Body, block: Block) -> Value {
    let op = add_op(body, Cursor::start(body, block), &[], &[Type::I32]);
    body.result(op, 0)
}

fn graph(successors: &[Vec<usize>]) -> Body {
    let mut body = Body::new();
    let blocks: Vec<Block> = successors.iter().map(|_| body.add_block(Body::ROOT)).collect();
    for (&block, targets) in blocks.iter().zip(successors) {
        let terminator = add_op(&mut body, Cursor::End(block), &[], &[]);
        for &target in targets {
            body.add_edge(terminator, blocks[target], &[]);
        }
    }
    body
}

fn for_random_graphs(mut check: impl FnMut(&mut Body, &[Block], &mut Rng)) {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(2..13);
        let targets =
            |_| (0..[0, 1, 1, 2, 2, 2, 2, 3][rng.usize(..8)]).map(|_| rng.usize(1..count)).collect();
        let mut body = graph(&(0..count).map(targets).collect::<Vec<_>>());
        let blocks = body.blocks(Body::ROOT).to_vec();
        check(&mut body, &blocks, rng);
    }
}

/// The blocks on paths from `starts` that pass only `allowed` blocks.
fn reach(body: &Body, starts: impl IntoIterator<Item = Block>, allowed: impl Fn(Block) -> bool) -> Blocks {
    let (mut found, mut pending) = (Blocks::new(), Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        if allowed(block) && found.insert(block) {
            pending.extend(body.successors(block));
        }
    }
    found
}

#[test]
fn a_dominator_cuts_every_path_from_the_entry() {
    for_random_graphs(|body, blocks, _| {
        let (dominance, order) = (Dominance::new(body, Body::ROOT), ReversePostOrder::new(body, Body::ROOT));
        let reachable = reach(body, body.entry(), |_| true);
        assert_eq!(Blocks::from_iter(order.iter().copied()), reachable);
        assert_eq!(Blocks::from_iter(dominance.preorder()), reachable);
        for &above in blocks {
            let without = reach(body, body.entry(), |block| block != above);
            for &below in blocks {
                assert_eq!(dominance.dominates(above, below), !without.contains(&below));
            }
        }
        let last_where = |is: &dyn Fn(Block) -> bool| order.iter().copied().rfind(|&block| is(block));
        for &block in &reachable {
            let parent = last_where(&|above| dominance.strictly_dominates(above, block));
            assert_eq!(dominance.immediate_dominator(block), parent);
            let is_child = |&child: &Block| dominance.immediate_dominator(child) == Some(block);
            assert!(dominance.children(block).eq(order.iter().copied().filter(is_child)));
            for &other in &reachable {
                let common =
                    last_where(&|up| dominance.dominates(up, block) && dominance.dominates(up, other));
                assert_eq!(Some(dominance.common_dominator(block, other)), common);
            }
        }
    });
}

#[test]
fn a_post_dominator_cuts_every_path_to_an_exit() {
    for_random_graphs(|body, blocks, _| {
        let analysis = PostDominance::new(body, Body::ROOT);
        let ends = |block| body.outgoing(block).is_empty();
        let is_exit = |block| ends(block) || !reach(body, [block], |_| true).into_iter().any(ends);
        for &later in blocks {
            for &earlier in blocks {
                let escapes = reach(body, [earlier], |block| block != later).into_iter().any(is_exit);
                assert_eq!(analysis.post_dominates(later, earlier), !escapes);
            }
            let next = analysis.immediate_post_dominator(later);
            for &other in blocks.iter().filter(|&&other| other != later) {
                let follows_next = next.is_some_and(|next| analysis.post_dominates(other, next));
                assert_eq!(analysis.post_dominates(other, later), follows_next);
            }
        }
    });
}

#[test]
fn cycles_are_nested_strongly_connected_components() {
    for_random_graphs(|body, _, _| {
        let cycles = Cycles::new(body, Body::ROOT);
        let reachable = reach(body, body.entry(), |_| true);
        assert_eq!(Blocks::from_iter(cycles.order().iter().copied()), reachable);
        for parent in cycles.iter().map(Some).chain([None]) {
            let inside = parent.map_or(&cycles.order()[..], |cycle| &cycles.blocks(cycle)[1..]);
            let after = |block| reach(body, body.successors(block), |next| inside.contains(&next));
            let component =
                |&block: &Block| after(block).into_iter().filter(|&to| after(to).contains(&block)).collect();
            let expected: BTreeSet<Blocks> =
                inside.iter().map(component).filter(|set: &Blocks| !set.is_empty()).collect();
            let children = cycles.iter().filter(|&cycle| cycles.parent(cycle) == parent);
            assert_eq!(
                expected,
                children.map(|cycle| cycles.blocks(cycle).iter().copied().collect()).collect()
            );
        }
        for cycle in cycles.iter() {
            let mut sources = cycles.blocks(cycle)[1..].iter().flat_map(|&block| body.predecessors(block));
            let is_entered =
                sources.any(|source| reachable.contains(&source) && !cycles.contains(cycle, source));
            assert_eq!(cycles.is_reducible(cycle), !is_entered);
        }
        let implied = Cycles::of_order(body, cycles.order().clone());
        assert!(
            implied.iter().map(|cycle| implied.span(cycle)).eq(cycles.iter().map(|cycle| cycles.span(cycle)))
        );
        for &block in &reachable {
            assert!(
                cycles.iter().rev().filter(|&cycle| cycles.contains(cycle, block)).eq(cycles.around(block))
            );
            assert_eq!(cycles.depth(block) as usize, cycles.around(block).count());
            for target in body.successors(block) {
                let repeats = cycles.headed_by(target).is_some_and(|cycle| cycles.contains(cycle, block));
                assert_eq!(cycles.order().position(target) <= cycles.order().position(block), repeats);
            }
        }
    });
}

#[test]
fn the_order_of_cycles_does_not_depend_on_the_layout() {
    for_random_graphs(|body, blocks, rng| {
        let before = Cycles::new(body, Body::ROOT);
        let mut shuffled = blocks.to_vec();
        rng.shuffle(&mut shuffled[1..]);
        body.set_blocks(Body::ROOT, shuffled);
        assert_eq!(Cycles::new(body, Body::ROOT).order()[..], before.order()[..]);
    });
}

#[test]
fn a_value_is_live_where_a_path_leads_to_a_use() {
    for_random_graphs(|body, blocks, rng| {
        // Some graphs get more than the 64 values that are followed at a time.
        let each = if rng.u8(..10) == 0 { 24 } else { 1 };
        let homes: Vec<Block> = blocks.iter().flat_map(|&block| vec![block; each]).collect();
        let mut values: Vec<Value> = homes.iter().rev().map(|&block| add_value(body, block)).collect();
        values.reverse();
        for &block in &homes {
            add_op(body, Cursor::before_terminator(body, block), &[values[rng.usize(..values.len())]], &[]);
        }
        let counts = |value: Value| value != values[1];
        let liveness = Liveness::new(body, Body::ROOT, counts);
        let is_live = |value: Value, block: Block| {
            let reached = reach(body, [block], |next| Some(next) != body.defining_block(value));
            counts(value) && body.users(value).any(|user| reached.contains(&body.block_of(user).unwrap()))
        };
        for &block in blocks {
            assert!(values.iter().filter(|&&value| is_live(value, block)).eq(liveness.live_in(block)));
            let leaves = |&&value: &&Value| body.successors(block).any(|next| is_live(value, next));
            assert!(values.iter().filter(leaves).eq(liveness.live_out(block)));
        }
    });
}

/// Takes a random path, and checks that what the updater gave for each block is what was last assigned.
fn follow_variable(
    body: &Body,
    assigned: &BTreeMap<Block, Value>,
    asked: &BTreeMap<Block, Value>,
    rng: &mut Rng,
) {
    let (mut block, mut variable, mut args) = (body.entry().unwrap(), None, BTreeMap::new());
    let resolve = |args: &BTreeMap<Value, Value>, value: Value| match body.def(value) {
        Definition::Argument(..) => args[&value],
        Definition::Result(..) => value,
    };
    for _ in 0..20 {
        if let Some(&value) = asked.get(&block) {
            let value = resolve(&args, value);
            assert_eq!(assigned.values().any(|&other| other == value).then_some(value), variable);
        }
        variable = assigned.get(&block).copied().or(variable);
        let Some(&edge) = rng.choice(body.outgoing(block)) else { break };
        block = body.edge_target(edge);
        let passed: Vec<Value> = body.edge_args(edge).iter().map(|&value| resolve(&args, value)).collect();
        assert_eq!(passed.len(), body.args(block).len());
        args.extend(body.args(block).iter().copied().zip(passed));
    }
}

#[test]
fn the_updater_gives_the_last_assignment_with_no_needless_argument() {
    let mut updater = SsaUpdater::default();
    for_random_graphs(|body, blocks, rng| {
        updater.begin(Type::I32);
        let assigning = blocks.iter().filter(|_| rng.usize(..3) == 0);
        let assigned: BTreeMap<Block, Value> =
            assigning.map(|&block| (block, add_value(body, block))).collect();
        assigned.iter().for_each(|(&block, &value)| updater.define(block, value));
        let mut asked = BTreeMap::new();
        for _ in 0..4 {
            let block = blocks[rng.usize(..blocks.len())];
            asked.insert(block, updater.value_at_start(body, block, add_value));
        }
        for &block in &reach(body, body.entry(), |_| true) {
            for &arg in body.args(block) {
                let passed = body.incoming(block).iter().map(|&edge| body.edge_args(edge)[0]);
                assert!(BTreeSet::from_iter(passed.filter(|&value| value != arg)).len() > 1);
            }
        }
        (0..8).for_each(|_| follow_variable(body, &assigned, &asked, rng));

        let edges: Vec<_> = blocks.iter().flat_map(|&block| body.outgoing(block).to_vec()).collect();
        for edge in edges {
            let (target, block) = (body.edge_target(edge), split_edge(body, edge, ANY));
            assert!(!is_critical(body, edge) && body.successors(block).eq([target]));
        }
        (0..8).for_each(|_| follow_variable(body, &assigned, &asked, rng));
    });
}

#[test]
fn shortcuts_change_no_answer_of_the_updater() {
    for seed in 0..2000 {
        let answers = |new: fn(&Body) -> SsaUpdater| {
            let rng = &mut Rng::with_seed(seed);
            let count = rng.usize(2..60);
            // Short edges make a deep dominator tree, and the first one reaches every block.
            let targets = |block: usize| {
                let near = block.saturating_sub(4).max(1)..count.min(block + 5);
                let others = (0..rng.usize(..2)).map(|_| rng.usize(near.clone()));
                let mut targets: Vec<usize> = (block + 1..count).take(1).chain(others).collect();
                rng.shuffle(&mut targets);
                targets
            };
            let body = &mut graph(&(0..count).map(targets).collect::<Vec<_>>());
            let (blocks, mut updater) = (body.blocks(Body::ROOT).to_vec(), new(body));
            let mut values = Vec::new();
            for _ in 0..4 {
                updater.begin(Type::I32);
                for _ in 0..rng.usize(..5) {
                    let block = blocks[rng.usize(..count)];
                    updater.define(block, add_value(body, block));
                }
                for _ in 0..4 {
                    values.push(updater.value_at_start(body, blocks[rng.usize(..count)], add_value));
                }
            }
            values.extend(blocks.iter().flat_map(|&it| body.outgoing(it)).flat_map(|&it| body.edge_args(it)));
            let place = |value| match body.def(value) {
                Definition::Argument(block, index) => Ok((block, index)),
                Definition::Result(op, _) => Err(op),
            };
            Vec::from_iter(values.into_iter().map(place))
        };
        assert_eq!(answers(SsaUpdater::with_shortcuts), answers(|_| SsaUpdater::default()), "seed {seed}");
    }
}

#[test]
fn deep_nests_need_no_stack() {
    const DEPTH: usize = 30_000;
    // Block `n` heads a loop whose latch is block `2 * DEPTH + 1 - n`.
    let headers = (0..=DEPTH).map(|block| vec![block + 1]);
    let latches = (DEPTH + 1..=2 * DEPTH).map(|block| vec![2 * DEPTH + 1 - block, block + 1]);
    let body = graph(&headers.chain(latches).chain([vec![]]).collect::<Vec<_>>());
    let blocks = body.blocks(Body::ROOT);
    assert_eq!(Cycles::new(&body, Body::ROOT).depth(blocks[DEPTH]) as usize, DEPTH);
    assert!(Dominance::new(&body, Body::ROOT).preorder().eq(blocks.iter().copied()));
    assert!(PostDominance::new(&body, Body::ROOT).post_dominates(blocks[2 * DEPTH], blocks[1]));
}
