//! The `infer-address-spaces` pass: accesses through a flat pointer use the space that it plainly comes from.
//!
//! A flat pointer has a space if it is cast from there, or is made by `cfg.ptr_add`, `arith.select` and block arguments
//! from pointers that all have that space. One that the host wrote, as an argument or in constant memory, is global.
//! Each gets a twin in its space, for accesses alone: other uses keep the flat pointer, whose arithmetic does not wrap
//! at 32 bits.
//!
//! Requires nothing, and keeps the blocks and their edges. It leaves what it made dead for later passes to remove.

use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::entity::{EntityRef, SecondaryMap};
use waveloom_core::pass::{PassContext, PassDef, Preserved};
use waveloom_core::rewrite::Parts;
use waveloom_core::{Body, Build, Builder, Context, Cursor, Node, Result, Type, Unit, Value};
use waveloom_dialects::arith;
use waveloom_dialects::cfg::{self, Space};

pub const INFER_ADDRESS_SPACES: PassDef = PassDef {
    name: "infer-address-spaces",
    summary: "Makes accesses through flat pointers use the space that those come from",
    anchor: Some(cfg::FUNC),
    options: &[],
    create: |_| Box::new(infer),
};

const FLAT: Type = Space::Flat.ptr();

/// `Flat` where no other space is known.
type Spaces = SecondaryMap<Value, Space>;

fn infer(function: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
    let (context, body) = (pass.context, &mut function.body);
    if !(0..body.value_count()).any(|index| body.ty(Value::new(index)) == FLAT) {
        return Ok(Preserved::Everything);
    }
    let arguments = body.entry().filter(|_| function.attrs.has(context, cfg::attrs::KERNEL));
    let arguments = arguments.map_or(&[][..], |entry| body.args(entry));
    let mut found: Vec<(Value, Space)> =
        arguments.iter().filter(|&&it| body.ty(it) == FLAT).map(|&it| (it, Space::Global)).collect();
    for op in body.ops_in(Body::ROOT).filter(|&op| matches!(body.opcode(op), cfg::SPACE_CAST | cfg::LOAD)) {
        let result = body.result(op, 0);
        match (body.opcode(op), Space::of(body.ty(body.operands(op)[0]))) {
            _ if body.ty(result) != FLAT => {}
            (cfg::SPACE_CAST, Some(space)) if space != Space::Flat => found.push((result, space)),
            (cfg::LOAD, Some(Space::Constant)) => found.push((result, Space::Global)),
            _ => {}
        }
    }
    if found.is_empty() {
        return Ok(Preserved::Everything);
    }
    let source_count = found.len();
    let spaces = spread(body, &mut found);
    let (sources, derived) = found.split_at(source_count);
    let derived: Vec<Value> =
        derived.iter().map(|&(it, _)| it).filter(|&it| spaces[it] != Space::Flat).collect();

    let mut twins: SecondaryMap<Value, PackedOption<Value>> = SecondaryMap::new();
    for &(source, space) in sources {
        twins[source] = source_twin(context, body, source, space).into();
    }
    derive_twins(context, body, &derived, &spaces, &mut twins);
    for pointer in sources.iter().map(|&(source, _)| source).chain(derived) {
        redirect(body, pointer, twins[pointer].expect("each has a twin"));
    }
    Ok(Preserved::ControlFlow)
}

/// The flat pointers that are made from this one.
fn derived_from(body: &Body, pointer: Value) -> impl Iterator<Item = Value> + '_ {
    let derived = body.uses(pointer).filter_map(|slot| match (body.edge_of_use(slot), body.user(slot)) {
        (Some((edge, index)), _) => Some(body.args(body.edge_target(edge))[index]),
        (None, op) => matches!(body.opcode(op), cfg::PTR_ADD | arith::SELECT).then(|| body.result(op, 0)),
    });
    derived.filter(|&value| body.ty(value) == FLAT)
}

/// Adds the pointers that derive from those found, and gives the space of each whose inputs all agree.
fn spread(body: &Body, found: &mut Vec<(Value, Space)>) -> Spaces {
    let (mut spaces, mut agreeing) = (Spaces::new(), SecondaryMap::<Value, usize>::new());
    let (source_count, mut next) = (found.len(), 0);
    found.iter().for_each(|&(source, space)| spaces[source] = space);
    while let Some(&(pointer, space)) = found.get(next) {
        next += 1;
        for derived in derived_from(body, pointer) {
            if spaces[derived] == Space::Flat {
                spaces[derived] = space;
                found.push((derived, space));
            }
            agreeing[derived] += usize::from(spaces[derived] == space);
        }
    }
    let inputs = |pointer| match body.defining_op(pointer) {
        Some(op) => 1 + usize::from(body.opcode(op) == arith::SELECT),
        None => body.defining_block(pointer).map_or(0, |block| body.incoming(block).len()),
    };
    let mut mixed: Vec<Value> =
        found[source_count..].iter().map(|&(it, _)| it).filter(|&it| agreeing[it] != inputs(it)).collect();
    while let Some(pointer) = mixed.pop() {
        if std::mem::replace(&mut spaces[pointer], Space::Flat) != Space::Flat {
            mixed.extend(derived_from(body, pointer));
        }
    }
    spaces
}

fn source_twin(context: &Context, body: &mut Body, source: Value, space: Space) -> Value {
    let next = match body.defining_op(source) {
        Some(op) if body.opcode(op) == cfg::SPACE_CAST => return body.operands(op)[0],
        Some(op) => body.next(op),
        None => body.entry().and_then(|entry| body.first_op(entry)),
    };
    cfg::space_cast(
        &mut Builder::before(context, body, next.expect("a terminator follows")),
        source,
        space.ptr(),
    )
}

/// Loops make cycles, so all twins are made before any gets its inputs.
#[inline(never)]
fn derive_twins(
    context: &Context,
    body: &mut Body,
    derived: &[Value],
    spaces: &Spaces,
    twins: &mut SecondaryMap<Value, PackedOption<Value>>,
) {
    let mut positions = SecondaryMap::<Value, usize>::new();
    let mut is_numbered = SecondaryMap::<_, bool>::new();
    for &pointer in derived {
        let (ty, block) = (spaces[pointer].ptr(), body.defining_block(pointer).expect("it is in a block"));
        let twin = if let Some(op) = body.defining_op(pointer) {
            let (operands, types) = (Parts::from_slice(body.operands(op)), [ty]);
            let node = Node::new(body.opcode(op), &operands, &types).with_props(body.props(op));
            let loc = body.loc(op);
            Builder::new(context, body, Cursor::Before(op), loc).value(node)
        } else {
            if !std::mem::replace(&mut is_numbered[block], true) {
                body.args(block).iter().enumerate().for_each(|(position, &arg)| positions[arg] = position);
            }
            body.add_arg_at(block, ty, body.value_loc(pointer))
        };
        twins[pointer] = twin.into();
    }
    for &pointer in derived {
        let twin_of = |value: Value| twins[value].expand().unwrap_or(value);
        if let Some(op) = body.defining_op(twin_of(pointer)) {
            let operands: Parts = body.operands(op).iter().copied().map(twin_of).collect();
            body.set_operands(op, &operands);
            continue;
        }
        for edge in body.incoming(body.defining_block(pointer).expect("it is in a block")).to_vec() {
            body.push_edge_arg(edge, twin_of(body.edge_args(edge)[positions[pointer]]));
        }
    }
}

/// Has the accesses through a pointer go through its twin.
fn redirect(body: &mut Body, pointer: Value, twin: Value) {
    let is_writable = body.ty(twin) != Space::Constant.ptr();
    for op in body.users(pointer).collect::<Vec<_>>() {
        if let Some(address) = cfg::address_position(body.opcode(op))
            && (is_writable || body.opcode(op) == cfg::LOAD)
            && body.operands(op)[address] == pointer
        {
            body.set_operand(op, address, twin);
        }
    }
}
