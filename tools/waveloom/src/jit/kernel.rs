//! Building modules of the `kernel` dialect. Mistakes are left to the verifier, so no method can fail.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::Location;

use waveloom_core::verify::verify;
use waveloom_core::{
    Attr, AttrData, Attributes, Block, Body, Builder, Context, Cursor, Diagnostic, Loc, LocationData, Op,
    Result, Type, TypeData, Unit, Value, builtin,
};
use waveloom_dialects::cfg::{Axis, attrs};
use waveloom_dialects::kernel;

use super::{Operand, Val};

/// The place in the Rust source that called the outermost of the functions that track their caller.
#[track_caller]
fn caller(context: &Context) -> Loc {
    let place = Location::caller();
    let file =
        LocationData::File { file: context.name(place.file()), line: place.line(), column: place.column() };
    Loc::from_attr(context.attr(AttrData::Location(file)))
}

/// The kernels of one compilation. Its types and attributes mean nothing in another.
pub struct Module<'c> {
    context: &'c Context,
    unit: Unit,
    /// The first that the verifier would not find.
    error: Option<Diagnostic>,
}

impl<'c> Module<'c> {
    /// Gives a verified module.
    pub(super) fn build(context: &'c Context, build: impl FnOnce(&mut Module<'c>)) -> Result<Unit> {
        let mut module = Module { context, unit: Unit::module(Loc::UNKNOWN), error: None };
        build(&mut module);
        module.error.map_or_else(|| verify(context, &module.unit), Err)?;
        Ok(module.unit)
    }

    pub fn context(&self) -> &'c Context {
        self.context
    }

    /// The module so far, to add to in any other way.
    pub fn unit_mut(&mut self) -> &mut Unit {
        &mut self.unit
    }

    /// The type of a buffer in global memory with one dimension of any size. It is passed as an address.
    pub fn buffer(&self, element: Type) -> Type {
        self.shaped_buffer(element, &[None])
    }

    /// The same for any shape, in which `None` is a size that is known only at run time.
    pub fn shaped_buffer(&self, element: Type, shape: &[Option<u64>]) -> Type {
        buffer_type(self.context, element, shape.into(), None)
    }

    /// Adds a kernel. `build` gets its arguments.
    #[track_caller]
    pub fn kernel<const N: usize>(
        &mut self,
        name: &str,
        arguments: [Type; N],
        build: impl for<'k> FnOnce(Kernel<'k>, [Val<'k>; N]),
    ) {
        self.kernel_of(name, &arguments, |kernel, values| {
            build(kernel, std::array::from_fn(|index| values[index]))
        });
    }

    /// The same, for a number of arguments that is known only at run time.
    #[track_caller]
    pub fn kernel_of(
        &mut self,
        name: &str,
        arguments: &[Type],
        build: impl for<'k> FnOnce(Kernel<'k>, &[Val<'k>]),
    ) {
        let (context, loc) = (self.context, caller(self.context));
        let mut unit = Unit::new(kernel::FUNC, loc);
        unit.attrs.set_string(context, builtin::SYMBOL_NAME, name);
        unit.attrs.set(
            context,
            builtin::FUNCTION_TYPE,
            AttrData::Type(context.function_type(arguments, &[])),
        );
        let block = unit.body.add_block(Body::ROOT);
        let values: Vec<Value> = arguments.iter().map(|&ty| unit.body.add_arg_at(block, ty, loc)).collect();
        let state = RefCell::new(State { unit, block, error: None });
        let kernel = Kernel { context, state: &state, brand: PhantomData };
        build(kernel, &values.into_iter().map(|value| kernel.val(value)).collect::<Vec<_>>());
        kernel.with_builder(|b| kernel::r#return(b, &[]));

        let State { unit, error, .. } = state.into_inner();
        self.error = self.error.take().or(error);
        let end = Cursor::End(self.unit.body.entry().expect("a module has a block"));
        self.unit.body.insert_unit(unit, end);
    }
}

fn buffer_type(context: &Context, element: Type, shape: Box<[Option<u64>]>, space: Option<Attr>) -> Type {
    context.intern_type(TypeData::MemRef { shape, element, layout: None, space })
}

/// A kernel while it is built. Each op goes after the last, inside the loops and conditions whose closures are running.
#[derive(Clone, Copy)]
pub struct Kernel<'k> {
    context: &'k Context,
    state: &'k RefCell<State>,
    /// Makes the lifetime exact, so that the values of two kernels cannot meet.
    brand: PhantomData<fn(&'k ()) -> &'k ()>,
}

struct State {
    unit: Unit,
    block: Block,
    error: Option<Diagnostic>,
}

impl<'k> Kernel<'k> {
    pub fn context(self) -> &'k Context {
        self.context
    }

    /// Promises the size of a work-group.
    pub fn set_group_size(self, size: [u32; 3]) {
        self.state.borrow_mut().unit.attrs.set_ints(self.context, attrs::GROUP_SIZE, size);
    }

    /// Changes the kernel's attributes, which [`attrs`] names.
    pub fn set_attributes(self, change: impl FnOnce(&Context, &mut Attributes) + 'static) {
        change(self.context, &mut self.state.borrow_mut().unit.attrs);
    }

    /// Builds any op that gives one value, with the function that its declaration generates.
    ///
    /// ```
    /// # use waveloom::{Type, dialects::{kernel, math}, jit::Jit};
    /// # Jit::for_target("gfx942")?.build(|module| module.kernel("k", [Type::F32], |k, [x]| {
    /// let root = k.op([x], |b, [x]| math::sqrt(b, x));
    /// let sum = k.op([root], |b, [root]| kernel::wave_reduce(b, root, kernel::Combine::Fadd));
    /// # assert_eq!(sum.ty(), Type::F32);
    /// # }))?;
    /// # Ok::<(), waveloom::jit::Error>(())
    /// ```
    #[track_caller]
    pub fn op<const N: usize>(
        self,
        operands: [Val<'k>; N],
        build: impl FnOnce(&mut Builder<'_>, [Value; N]) -> Value + 'static,
    ) -> Val<'k> {
        self.val(self.ops(operands, build))
    }

    /// The same for ops that give no value or several. The closure borrows nothing, so it cannot come back here.
    #[track_caller]
    pub fn ops<const N: usize, T>(
        self,
        operands: [Val<'k>; N],
        build: impl FnOnce(&mut Builder<'_>, [Value; N]) -> T + 'static,
    ) -> T {
        self.with_builder(|b| build(b, operands.map(Val::value)))
    }

    /// A value that [`Self::ops`] built in this kernel.
    pub fn val(self, value: Value) -> Val<'k> {
        Val { kernel: self, value, ty: self.state.borrow().unit.body.ty(value) }
    }

    #[track_caller]
    pub(super) fn with_builder<T>(self, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        let State { unit, block, .. } = &mut *self.state.borrow_mut();
        build(&mut Builder::new(self.context, &mut unit.body, Cursor::End(*block), caller(self.context)))
    }

    #[track_caller]
    pub(super) fn fail(self, message: String) {
        let error = Diagnostic::error(caller(self.context), message);
        self.state.borrow_mut().error.get_or_insert(error);
    }

    /// A number as a value of a type; in each lane, if that is a vector.
    #[track_caller]
    pub fn constant(self, ty: Type, number: impl Operand<'k>) -> Val<'k> {
        number.to_val(self, ty)
    }

    /// The work-item's place in the grid.
    #[track_caller]
    pub fn global_id(self, axis: Axis) -> Val<'k> {
        self.op([], move |b, []| kernel::global_id(b, axis))
    }

    /// The number of work-items in the grid.
    #[track_caller]
    pub fn global_size(self, axis: Axis) -> Val<'k> {
        self.op([], move |b, []| kernel::global_size(b, axis))
    }

    /// The work-item's place in its group.
    #[track_caller]
    pub fn local_id(self, axis: Axis) -> Val<'k> {
        self.op([], move |b, []| kernel::local_id(b, axis))
    }

    /// The group's place in the grid.
    #[track_caller]
    pub fn group_id(self, axis: Axis) -> Val<'k> {
        self.op([], move |b, []| kernel::group_id(b, axis))
    }

    /// A buffer that the work-group shares.
    #[track_caller]
    pub fn shared(self, element: Type, shape: &[u64]) -> Val<'k> {
        self.allocate(element, shape, kernel::shared_attr(self.context))
    }

    /// A buffer that each work-item has for itself.
    #[track_caller]
    pub fn private(self, element: Type, shape: &[u64]) -> Val<'k> {
        self.allocate(element, shape, kernel::private_attr(self.context))
    }

    #[track_caller]
    fn allocate(self, element: Type, shape: &[u64], space: Attr) -> Val<'k> {
        let ty = buffer_type(self.context, element, shape.iter().copied().map(Some).collect(), Some(space));
        self.op([], move |b, []| kernel::alloc(b, ty))
    }

    /// Waits for the rest of the work-group, and makes what they wrote visible.
    #[track_caller]
    pub fn barrier(self) {
        self.with_builder(|b| kernel::barrier(b));
    }

    /// `if condition { then }`.
    #[track_caller]
    pub fn when(self, condition: Val<'k>, then: impl FnOnce()) {
        let op = self.with_builder(|b| kernel::r#if(b, condition.value, &[])).0;
        self.yielding(op, 0, [], |[]| {
            then();
            []
        });
    }

    /// `if condition { then } else { otherwise }`, which both give values of the same types.
    #[track_caller]
    pub fn if_else<const N: usize>(
        self,
        condition: Val<'k>,
        then: impl FnOnce() -> [Val<'k>; N],
        otherwise: impl FnOnce() -> [Val<'k>; N],
    ) -> [Val<'k>; N] {
        let op = self.with_builder(|b| kernel::r#if(b, condition.value, &[Type::NONE; N])).0;
        let yielded = self.yielding(op, 0, [], |[]| then());
        self.yielding(op, 1, [], |[]| otherwise());
        self.results(op, yielded)
    }

    /// Runs `body` for each counter from `lower`, in steps, while that is below `upper`. It gets the values that the
    /// loop carries, `initial` at first, and gives their next ones. The last of those are the result.
    ///
    /// The counter has the type of the bounds, which is `index` if all are numbers.
    #[track_caller]
    pub fn for_range<const N: usize>(
        self,
        (lower, upper, step): (impl Operand<'k>, impl Operand<'k>, impl Operand<'k>),
        initial: [Val<'k>; N],
        body: impl FnOnce(Val<'k>, [Val<'k>; N]) -> [Val<'k>; N],
    ) -> [Val<'k>; N] {
        let ty = lower.own_type().or(upper.own_type()).or(step.own_type()).unwrap_or(Type::INDEX);
        let [lower, upper, step] =
            [lower.to_val(self, ty), upper.to_val(self, ty), step.to_val(self, ty)].map(Val::value);
        let (values, types) = (initial.map(Val::value), initial.map(Val::ty));
        let op = self.with_builder(|b| kernel::r#for(b, lower, upper, step, &values, &types)).0;
        let outer = self.enter(op, 0);
        let next = body(self.argument(ty), types.map(|ty| self.argument(ty)));
        self.leave(outer, |b| kernel::r#yield(b, &next.map(Val::value)));
        self.results(op, initial)
    }

    /// Runs `body` on the values that the loop carries while `condition` holds of them, and gives their last ones.
    #[track_caller]
    pub fn while_loop<const N: usize>(
        self,
        initial: [Val<'k>; N],
        condition: impl FnOnce([Val<'k>; N]) -> Val<'k>,
        body: impl FnOnce([Val<'k>; N]) -> [Val<'k>; N],
    ) -> [Val<'k>; N] {
        let types = initial.map(Val::ty);
        let op = self.with_builder(|b| kernel::r#while(b, &initial.map(Val::value), &types)).0;
        let (outer, carried) = (self.enter(op, 0), types.map(|ty| self.argument(ty)));
        let holds = condition(carried);
        self.leave(outer, |b| kernel::condition(b, holds.value, &carried.map(Val::value)));
        self.yielding(op, 1, types, body);
        self.results(op, initial)
    }

    /// Fills a region with a block that takes arguments, and yields what `body` gives.
    #[track_caller]
    fn yielding<const M: usize, const N: usize>(
        self,
        op: Op,
        region: usize,
        types: [Type; M],
        body: impl FnOnce([Val<'k>; M]) -> [Val<'k>; N],
    ) -> [Val<'k>; N] {
        let outer = self.enter(op, region);
        let values = body(types.map(|ty| self.argument(ty)));
        self.leave(outer, |b| kernel::r#yield(b, &values.map(Val::value)));
        values
    }

    /// Goes on in a new block of an op's region, and gives the block to come back to.
    fn enter(self, op: Op, region: usize) -> Block {
        let State { unit, block, .. } = &mut *self.state.borrow_mut();
        std::mem::replace(block, unit.body.add_block(unit.body.regions(op)[region]))
    }

    fn argument(self, ty: Type) -> Val<'k> {
        let State { unit, block, .. } = &mut *self.state.borrow_mut();
        Val { kernel: self, value: unit.body.add_arg(*block, ty), ty }
    }

    #[track_caller]
    fn leave<T>(self, outer: Block, terminate: impl FnOnce(&mut Builder<'_>) -> T) {
        self.with_builder(terminate);
        self.state.borrow_mut().block = outer;
    }

    /// An op's results, which get the types of these values.
    fn results<const N: usize>(self, op: Op, like: [Val<'k>; N]) -> [Val<'k>; N] {
        let body = &mut self.state.borrow_mut().unit.body;
        std::array::from_fn(|index| {
            let value = body.result(op, index);
            body.set_type(value, like[index].ty);
            Val { value, ..like[index] }
        })
    }
}
