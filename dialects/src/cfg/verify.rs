//! What the declarations of the `cfg` dialect cannot say.

use waveloom_core::dialect::{Dialect, VerifyUnit};
use waveloom_core::verify::{Surroundings, VerifyInUnit, same_types};
use waveloom_core::{AttrData, Body, Context, Name, Op, Result, Symbol, Traits, Type, Unit, bail};

use super::attrs::GROUP_LIMIT;
use super::*;

pub(super) fn attach(dialect: Dialect) -> Dialect {
    dialect
        .with_verifier(&[GLOBAL], global)
        .with_verifier(&[SWITCH], switch)
        .with_verifier(&[SHUFFLE], shuffle)
        .with_verifier(&[BITCAST, PTR_TO_INT, INT_TO_PTR, SPACE_CAST], cast)
        .with_verifier(&[PTR_ADD, ALLOCA, HIDDEN_ARGUMENTS], pointer_result)
        .with_verifier(&[LOAD, STORE, ATOMIC_UPDATE, COMPARE_EXCHANGE], access)
        .with_verifier(&[FENCE], fence)
        .with_verifier(&[FIRST_LANE, READ_LANE, GATHER_LANE], lane_value)
        .with_interface(FUNC, VerifyUnit(function))
        .with_interface(RETURN, VerifyInUnit(|around, op| crate::func::verify_return(around, op, None)))
        .with_interface(CALL, VerifyInUnit(call))
        .with_interface(ADDRESS_OF, VerifyInUnit(address_of))
}

/// Checks the attributes that a function keeps at every level.
pub fn function_attributes(context: &Context, function: &Unit) -> Result<()> {
    let (loc, own) = (function.loc, &function.attrs);
    let fits = |size: u64| (1..=GROUP_LIMIT).contains(&size);
    let size = match own.ints(context, attrs::GROUP_SIZE) {
        Some(&[x, y, z]) if fits(x.saturating_mul(y).saturating_mul(z)) => x * y * z,
        _ if !own.has(context, attrs::GROUP_SIZE) => 1,
        _ => {
            bail!(loc, "'group_size' must be an array<i32: x, y, z> of 1 to {GROUP_LIMIT} work-items in all")
        }
    };
    let is_count = |count: &u64| (1..=i32::MAX as u64).contains(count);
    if own.has(context, attrs::GRID_SIZE)
        && !own
            .ints(context, attrs::GRID_SIZE)
            .is_some_and(|counts| counts.len() == 3 && counts.iter().all(is_count))
    {
        bail!(loc, "'grid_size' must be an array<i32: x, y, z> of positive numbers");
    }
    let admits_size = |most| fits(most) && most >= size;
    if own.has(context, attrs::MAX_GROUP_SIZE)
        && !own.int(context, attrs::MAX_GROUP_SIZE).is_some_and(admits_size)
    {
        bail!(loc, "'max_group_size' must be an integer from {size} to {GROUP_LIMIT}");
    }
    for name in attrs::REGISTER_LIMITS {
        if own.has(context, name)
            && own.int(context, name).is_none_or(|it| !(1..=i32::MAX as u64).contains(&it))
        {
            bail!(loc, "'{name}' must be a positive integer");
        }
    }
    if own.int(context, attrs::MAX_WAVES).is_some_and(|most| own.int(context, attrs::MIN_WAVES) > Some(most))
    {
        bail!(loc, "'min_waves' must not exceed 'max_waves'");
    }
    for name in [
        attrs::KERNEL,
        attrs::FLUSH_F32,
        attrs::UNOPTIMIZED,
        attrs::ACCURATE_MATH,
        attrs::STRUCTURIZED,
        attrs::HIDDEN_ARGUMENTS,
    ] {
        if own.data(context, name).is_some_and(|data| *data != AttrData::Unit) {
            bail!(loc, "'{name}' takes no value");
        }
    }
    for name in [attrs::SHARED_SIZE, attrs::PRIVATE_SIZE] {
        if own.has(context, name) && own.int(context, name).is_none_or(|size| size > u32::MAX.into()) {
            bail!(loc, "'{name}' must be a number of bytes below 4 GiB");
        }
    }
    Ok(())
}

/// Checks a function of the cfg level or a lower one.
pub fn function(context: &Context, function: &Unit) -> Result<()> {
    function_attributes(context, function)?;
    let (inputs, results) = function.attrs.signature(context).unwrap_or_default();
    if function.opcode != FUNC && !inputs.is_empty() {
        bail!(function.loc, "'{}' takes no values", context.op_name(function.opcode));
    }
    for (index, &ty) in inputs.iter().enumerate() {
        let own = attrs::of_argument(context, &function.attrs, index);
        let number = |name| own.has(context, name).then(|| own.int(context, name).unwrap_or(0));
        if number(attrs::ALIGN).is_some_and(|align| !align.is_power_of_two()) {
            bail!(function.loc, "'{}' of argument {index} must be a power of two", attrs::ALIGN);
        }
        if own.has(context, attrs::BY_REFERENCE)
            && (own.int(context, attrs::BY_REFERENCE).is_none() || ty != Space::Constant.ptr())
        {
            bail!(
                function.loc,
                "'{}' needs a size, and a constant pointer as its argument",
                attrs::BY_REFERENCE
            );
        }
    }
    if !function.attrs.has(context, attrs::KERNEL) {
        return Ok(());
    }
    if !results.is_empty() {
        bail!(function.loc, "a kernel has no results: write them to a buffer");
    }
    KernelArguments::of(context, function).map(drop)
}

fn call(&Surroundings { context, unit, symbols }: &Surroundings<'_>, op: Op) -> Result<()> {
    let (body, name, loc) = (&unit.body, CallOp(op).callee(&unit.body), unit.body.loc(op));
    let callee = symbols.get(name).filter(|callee| context.traits(callee.opcode).contains(Traits::FUNCTION));
    // Functions are lowered one by one, so a device function may not have had its turn.
    let signature = |callee: &Symbol| match callee.attrs.has(context, crate::kernel::DEVICE) {
        true => crate::kernel::lowered_attributes(context, &callee.attrs).signature(context),
        false => callee.attrs.signature(context),
    };
    let Some((inputs, results)) = callee.and_then(signature) else {
        bail!(loc, "'@{}' is not a function", context.text(name));
    };
    let (passed, taken) =
        (body.operands(op).iter().map(|&it| body.ty(it)), body.results(op).map(|it| body.ty(it)));
    same_types(
        context,
        loc,
        ("the values passed", passed),
        ("the callee's arguments", inputs.iter().copied()),
    )?;
    same_types(context, loc, ("the call's results", taken), ("the callee's", results.iter().copied()))
}

/// The variable that an op names.
pub fn variable<'a>(around: &Surroundings<'a>, op: Op, name: Name) -> Result<&'a Symbol> {
    match around.symbols.get(name).filter(|symbol| symbol.opcode == GLOBAL) {
        Some(symbol) => Ok(symbol),
        None => bail!(around.unit.body.loc(op), "'@{}' is not a 'cfg.global'", around.context.text(name)),
    }
}

fn address_of(around: &Surroundings<'_>, op: Op) -> Result<()> {
    let (context, body) = (around.context, &around.unit.body);
    let wanted =
        GlobalProps::from_bits(variable(around, op, AddressOfOp(op).global(body))?.props).space.ptr();
    if body.ty(body.result(op, 0)) != wanted {
        bail!(body.loc(op), "the address of this variable is a '{}'", context.display(wanted));
    }
    Ok(())
}

fn global(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (GlobalProps { space, size, .. }, loc) = (GlobalOp(op).props(body), body.loc(op));
    if !Pointer::all_in(context, body, op)?.is_empty() && space == Space::Shared {
        bail!(loc, "shared memory cannot have initial pointers");
    }
    match (space, body.attrs(op).bytes(context, "data")) {
        (Space::Flat | Space::Region | Space::Private, _) => {
            bail!(loc, "a variable must be in global, constant or shared memory")
        }
        (Space::Shared, Some(_)) => bail!(loc, "shared memory cannot have initial data"),
        (_, Some(data)) if data.len() > size as usize => {
            bail!(loc, "the data has {} bytes, but the variable only {size}", data.len())
        }
        _ => Ok(()),
    }
}

fn switch(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, ty) = (body.loc(op), body.ty(SwitchOp(op).value(body)));
    let mut cases = body.attrs(op).ints(context, syntax::CASES).unwrap_or_default().to_vec();
    if cases.len() != SwitchOp(op).targets(body).len() {
        bail!(loc, "a switch needs one case for each successor after the default");
    }
    cases.sort_unstable();
    if let Some(pair) = cases.windows(2).find(|pair| pair[0] == pair[1]) {
        bail!(loc, "the case {} is given twice", pair[0]);
    }
    if let Some(case) = cases.last().filter(|case| case.unbounded_shr(ty.width()) != 0) {
        bail!(loc, "the case {case} does not fit in '{}'", context.display(ty));
    }
    Ok(())
}

fn shuffle(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (loc, source) = (body.loc(op), body.ty(body.operands(op)[0]));
    let Some(AttrData::DenseArray { element: Type::I32, bits: mask }) = body.attrs(op).data(context, "mask")
    else {
        bail!(loc, "the mask must be an array<i32>");
    };
    let result = body.ty(body.result(op, 0));
    if result.element() != source.element() || result.lanes() as usize != mask.len() {
        bail!(loc, "the result needs the operands' element type, and a lane for each entry of the mask");
    }
    let lanes = 2 * source.lanes();
    if let Some(entry) =
        mask.iter().map(|&entry| entry as u32).find(|&entry| entry >= lanes && entry != u32::MAX)
    {
        bail!(loc, "the mask's entry {} is neither -1 nor one of the {lanes} lanes", entry as i32);
    }
    Ok(())
}

fn cast(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (from, to) = (body.ty(body.operands(op)[0]), body.ty(body.result(op, 0)));
    let (is_pointer, is_int) = (|ty| Space::of(ty).is_some(), |ty: Type| ty.element().is_int());
    let reason = match body.opcode(op) {
        BITCAST if bit_size(from) != bit_size(to) => "the widths differ",
        BITCAST => return Ok(()),
        _ if from.is_vector() != to.is_vector() => "the shapes differ",
        PTR_TO_INT if !is_pointer(from) || !is_int(to) => "it takes a pointer and gives an integer",
        INT_TO_PTR if !is_int(from) || !is_pointer(to) => "it takes an integer and gives a pointer",
        SPACE_CAST if !is_pointer(from) || !is_pointer(to) => "it takes a pointer and gives a pointer",
        _ => return Ok(()),
    };
    let (name, from, to) = (context.op_name(body.opcode(op)), context.display(from), context.display(to));
    bail!(body.loc(op), "'{name}' cannot turn '{from}' into '{to}': {reason}")
}

fn pointer_result(context: &Context, body: &Body, op: Op) -> Result<()> {
    let wanted = match (body.opcode(op), Space::of(body.ty(body.result(op, 0)))) {
        (ALLOCA, Some(Space::Private | Space::Shared))
        | (HIDDEN_ARGUMENTS, Some(Space::Constant))
        | (PTR_ADD, Some(_)) => {
            return Ok(());
        }
        (ALLOCA, _) => "a private or a shared pointer",
        (HIDDEN_ARGUMENTS, _) => "a constant pointer",
        _ => "a pointer",
    };
    bail!(body.loc(op), "'{}' gives {wanted}", context.op_name(body.opcode(op)))
}

fn access(context: &Context, body: &Body, op: Op) -> Result<()> {
    let (opcode, Access { ordering, update, .. }) = (body.opcode(op), Access::from_bits(body.props(op)));
    let ty = body.ty(if opcode == STORE { StoreOp(op).value(body) } else { body.result(op, 0) });
    let reason = match (opcode, ordering) {
        _ if bit_size(ty) == 0 => "memory holds only numbers, pointers and vectors of them",
        (LOAD, Ordering::Release | Ordering::AcqRel) => "a load cannot release",
        (STORE, Ordering::Acquire | Ordering::AcqRel) => "a store cannot acquire",
        (ATOMIC_UPDATE, _) if !update.admits(ty) => "this update does not apply to that type",
        (LOAD | STORE | COMPARE_EXCHANGE, _) if update != Update::default() => "it takes no 'update'",
        _ => return Ok(()),
    };
    bail!(body.loc(op), "invalid '{}' of '{}': {reason}", context.op_name(opcode), context.display(ty))
}

fn fence(_: &Context, body: &Body, op: Op) -> Result<()> {
    let ordering = FenceOp(op).ordering(body);
    if !ordering.acquires() && !ordering.releases() {
        bail!(body.loc(op), "a fence must acquire or release");
    }
    Ok(())
}

fn lane_value(context: &Context, body: &Body, op: Op) -> Result<()> {
    let ty = body.ty(body.result(op, 0));
    if bit_size(ty) == 0 {
        bail!(body.loc(op), "a value of type '{}' cannot move between lanes", context.display(ty));
    }
    Ok(())
}
