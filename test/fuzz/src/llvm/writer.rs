//! The text of instructions. Nothing here is random.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::types::Type;

/// An operand. It prints with its type.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

/// The same for a pointer.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub space: Space,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat = 0,
    Global = 1,
    Shared = 3,
    Constant = 4,
    Private = 5,
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

impl Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ptr addrspace({})", *self as u8)
    }
}

impl Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.space, self.name)
    }
}

impl Value {
    pub fn named(ty: Type, name: &str) -> Value {
        Value { ty, name: name.into() }
    }

    pub fn constant(ty: Type, mut lane: impl FnMut() -> u128) -> Value {
        let mut literal = || ty.element.literal(lane());
        let Some(length) = ty.length else { return Value { ty, name: literal() } };
        let lanes: Vec<_> = (0..length).map(|_| format!("{} {}", ty.scalar(), literal())).collect();
        Value { ty, name: format!("<{}>", lanes.join(", ")) }
    }

    pub fn splat(ty: Type, bits: u128) -> Value {
        Value::constant(ty, || bits)
    }

    pub fn int(ty: Type, number: i64) -> Value {
        Value::splat(ty, number as u128)
    }
}

impl Pointer {
    pub fn named(space: Space, name: &str) -> Pointer {
        Pointer { space, name: name.into() }
    }
}

#[derive(Default)]
pub struct Writer {
    pub lines: Vec<String>,
    /// What stands outside the kernel.
    pub declarations: BTreeSet<String>,
    names: u32,
}

impl Writer {
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn effect(&mut self, text: impl Display) {
        self.lines.push(format!("  {text}"));
    }

    pub fn define(&mut self, text: impl Display) -> String {
        let name = self.fresh("%v");
        self.effect(format_args!("{name} = {text}"));
        name
    }

    pub fn value(&mut self, ty: Type, text: impl Display) -> Value {
        Value { ty, name: self.define(text) }
    }

    pub fn pointer(&mut self, space: Space, text: impl Display) -> Pointer {
        Pointer { space, name: self.define(text) }
    }

    pub fn binary(&mut self, op: &str, left: &Value, right: &Value) -> Value {
        self.value(left.ty, format_args!("{op} {left}, {}", right.name))
    }

    pub fn with_number(&mut self, op: &str, left: &Value, number: i64) -> Value {
        self.binary(op, left, &Value::int(left.ty, number))
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let op = if left.ty.is_float() { "fcmp" } else { "icmp" };
        self.value(left.ty.with_int(1), format_args!("{op} {predicate} {left}, {}", right.name))
    }

    pub fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        self.value(if_true.ty, format_args!("select {condition}, {if_true}, {if_false}"))
    }

    pub fn cast(&mut self, op: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty { value.clone() } else { self.value(ty, format_args!("{op} {value} to {ty}")) }
    }

    /// Truncates, or extends with this op.
    pub fn resize(&mut self, extension: &str, value: &Value, ty: Type) -> Value {
        self.cast(if value.ty.width() > ty.width() { "trunc" } else { extension }, value, ty)
    }

    /// The value with one and the same NaN for any, whose sign and payload are otherwise the target's choice.
    pub fn settle(&mut self, value: &Value) -> Value {
        if !value.ty.is_float() {
            return value.clone();
        }
        let is_nan = self.compare("uno", value, value);
        self.select(&is_nan, &Value::splat(value.ty, value.ty.element.quiet_nan()), value)
    }

    /// Declares an intrinsic, and gives the text of a call of it. The arguments come with their types.
    pub fn call(&mut self, result: impl Display, name: &str, arguments: &[(String, &str)]) -> String {
        let types: Vec<_> = arguments.iter().map(|(ty, _)| &**ty).collect();
        let arguments: Vec<_> = arguments.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
        self.declarations.insert(format!("declare {result} @llvm.{name}({})", types.join(", ")));
        format!("call {result} @llvm.{name}({})", arguments.join(", "))
    }

    fn call_on(
        &mut self,
        result: impl Display,
        name: &str,
        overloads: &[Type],
        arguments: &[&Value],
    ) -> String {
        let name = overloads.iter().fold(name.to_owned(), |name, ty| format!("{name}.{}", ty.suffix()));
        let arguments: Vec<_> = arguments.iter().map(|value| (value.ty.to_string(), &*value.name)).collect();
        self.call(result, &name, &arguments)
    }

    /// `overloads` are the types in its name.
    pub fn overloaded(&mut self, ty: Type, name: &str, overloads: &[Type], arguments: &[&Value]) -> Value {
        let call = self.call_on(ty, name, overloads, arguments);
        self.value(ty, call)
    }

    /// An intrinsic whose result has the type of its first argument.
    pub fn intrinsic(&mut self, name: &str, arguments: &[&Value]) -> Value {
        self.overloaded(arguments[0].ty, name, &[arguments[0].ty], arguments)
    }

    pub fn intrinsic_pair(
        &mut self,
        types: [Type; 2],
        name: &str,
        overloads: &[Type],
        arguments: &[&Value],
    ) -> [Value; 2] {
        let call = self.call_on(format!("{{ {}, {} }}", types[0], types[1]), name, overloads, arguments);
        self.pair(types, call)
    }

    /// The two members of the struct that an instruction gives.
    pub fn pair(&mut self, types: [Type; 2], text: impl Display) -> [Value; 2] {
        let (both, [first, second]) = (self.define(text), types);
        [0, 1].map(|index| {
            self.value(types[index], format_args!("extractvalue {{ {first}, {second} }} {both}, {index}"))
        })
    }

    /// `index` times `scale` bytes further on.
    pub fn index(&mut self, base: &Pointer, index: &Value, scale: usize) -> Pointer {
        self.pointer(base.space, format_args!("getelementptr [{scale} x i8], {base}, {index}"))
    }

    pub fn offset(&mut self, base: &Pointer, bytes: i64) -> Pointer {
        self.pointer(base.space, format_args!("getelementptr i8, {base}, i64 {bytes}"))
    }

    /// An intrinsic without a result.
    pub fn command(&mut self, name: &str, arguments: &[&Value]) {
        let call = self.call_on("void", name, &[], arguments);
        self.effect(call);
    }

    pub fn cast_pointer(&mut self, pointer: &Pointer, space: Space) -> Pointer {
        if pointer.space == space {
            return pointer.clone();
        }
        self.pointer(space, format_args!("addrspacecast {pointer} to {space}"))
    }

    pub fn load(&mut self, ty: Type, address: &Pointer, align: usize) -> Value {
        self.value(ty, format_args!("load {ty}, {address}, align {align}"))
    }

    pub fn store(&mut self, value: &Value, address: &Pointer, align: usize) {
        self.effect(format_args!("store {value}, {address}, align {align}"));
    }
}
