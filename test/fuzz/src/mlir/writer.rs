//! The text of ops, in both dialects. Nothing here is random.

use std::fmt::{Display, Write};

use crate::types::{BOOL, Type};

/// The positions of the two texts.
pub const KERNEL: usize = 0;
pub const GPU: usize = 1;

/// A number or a vector. An `index` is only a name.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub name: String,
}

impl Value {
    pub fn typed(&self) -> String {
        format!("{} : {}", self.name, self.ty.in_mlir())
    }
}

#[derive(Default)]
pub struct Writer {
    pub texts: [String; 2],
    /// The one text that is being written, if they differ.
    only: Option<usize>,
    names: u32,
}

impl Writer {
    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn line(&mut self, text: impl Display) {
        let text = text.to_string();
        self.either([&text, &text]);
    }

    pub fn either(&mut self, lines: [&str; 2]) {
        for (dialect, (text, line)) in self.texts.iter_mut().zip(lines).enumerate() {
            if self.only.is_none_or(|only| only == dialect) {
                writeln!(text, "  {line}").expect("a string takes any text");
            }
        }
    }

    /// A line whose first `@.` is `kernel.` in one text, and this dialect in the other.
    pub fn spelled(&mut self, dialect: &str, text: impl Display) {
        let text = text.to_string();
        self.either([&text.replacen('@', "kernel", 1), &text.replacen('@', dialect, 1)]);
    }

    /// Writes ops in one text alone.
    pub fn only<T>(&mut self, dialect: usize, write: impl FnOnce(&mut Writer) -> T) -> T {
        self.only = Some(dialect);
        let result = write(self);
        self.only = None;
        result
    }

    pub fn define(&mut self, text: impl Display) -> String {
        let name = self.fresh("%v");
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub fn define_either(&mut self, [kernel, gpu]: [impl Display; 2]) -> String {
        let name = self.fresh("%v");
        self.either([&format!("{name} = {kernel}"), &format!("{name} = {gpu}")]);
        name
    }

    pub fn value(&mut self, ty: Type, text: impl Display) -> Value {
        Value { ty, name: self.define(text) }
    }

    pub fn index(&mut self, number: i64) -> String {
        self.define(format_args!("arith.constant {number} : index"))
    }

    /// An op of `arith` on an index and a constant.
    pub fn index_op(&mut self, op: &str, left: &str, number: i64) -> String {
        let right = self.index(number);
        self.on_indices(op, left, &right)
    }

    pub fn on_indices(&mut self, op: &str, left: &str, right: &str) -> String {
        self.define(format_args!("arith.{op} {left}, {right} : index"))
    }

    pub fn compare_indices(&mut self, predicate: &str, left: &str, right: &str) -> Value {
        self.value(BOOL, format_args!("arith.cmpi {predicate}, {left}, {right} : index"))
    }

    pub fn as_number(&mut self, index: &str, ty: Type) -> Value {
        self.value(ty, format_args!("arith.index_cast {index} : index to {}", ty.in_mlir()))
    }

    /// With `index_cast` or `index_castui`.
    pub fn as_index(&mut self, op: &str, value: &Value) -> String {
        self.define(format_args!("arith.{op} {} to index", value.typed()))
    }

    pub fn constant(&mut self, ty: Type, mut lane: impl FnMut() -> u128) -> Value {
        let mut literal =
            || if ty.is_float() { format!("{:#x}", lane()) } else { ty.element.literal(lane()) };
        let text = match ty.length {
            Some(length) => format!("dense<[{}]>", Vec::from_iter((0..length).map(|_| literal())).join(", ")),
            None => literal(),
        };
        self.value(ty, format_args!("arith.constant {text} : {}", ty.in_mlir()))
    }

    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.constant(ty, || number as u128)
    }

    /// An op whose operands and result have one type.
    pub fn op(&mut self, op: &str, operands: &[&Value]) -> Value {
        let (ty, names) = (operands[0].ty, Vec::from_iter(operands.iter().map(|value| &*value.name)));
        self.value(ty, format_args!("{op} {} : {}", names.join(", "), ty.in_mlir()))
    }

    pub fn with_number(&mut self, op: &str, left: &Value, number: i64) -> Value {
        let right = self.int(left.ty, number);
        self.op(op, &[left, &right])
    }

    pub fn compare(&mut self, predicate: &str, left: &Value, right: &Value) -> Value {
        let op = if left.ty.is_float() { "cmpf" } else { "cmpi" };
        self.value(
            left.ty.with_int(1),
            format_args!("arith.{op} {predicate}, {}, {}", left.name, right.typed()),
        )
    }

    pub fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        let mask = if condition.ty == BOOL { String::new() } else { condition.ty.in_mlir() + ", " };
        let (ty, names) = (if_true.ty, [condition, if_true, if_false].map(|value| &*value.name).join(", "));
        self.value(ty, format_args!("arith.select {names} : {mask}{}", ty.in_mlir()))
    }

    pub fn cast(&mut self, op: &str, value: &Value, ty: Type) -> Value {
        if value.ty == ty {
            return value.clone();
        }
        self.value(ty, format_args!("arith.{op} {} to {}", value.typed(), ty.in_mlir()))
    }

    /// Truncates, or extends with this op.
    pub fn resize(&mut self, extension: &str, value: &Value, ty: Type) -> Value {
        self.cast(if value.ty.width() > ty.width() { "trunci" } else { extension }, value, ty)
    }

    /// The value with one and the same NaN for any, whose sign and payload are otherwise the target's choice.
    pub fn settle(&mut self, value: &Value) -> Value {
        let (is_nan, nan) =
            (self.compare("uno", value, value), self.constant(value.ty, || value.ty.element.quiet_nan()));
        self.select(&is_nan, &nan, value)
    }

    pub fn extract(&mut self, vector: &Value, index: &str) -> Value {
        let (Value { name, ty }, element) = (vector, vector.ty.scalar());
        let texts = [
            format!("kernel.extract {name}[{index}] : {}", ty.in_mlir()),
            format!("vector.extract {name}[{index}] : {} from {}", element.in_mlir(), ty.in_mlir()),
        ];
        Value { ty: element, name: self.define_either(texts) }
    }

    pub fn pack(&mut self, lanes: &[Value]) -> Value {
        let ty = Type { length: Some(lanes.len() as u32), ..lanes[0].ty };
        let rest =
            format!("{} : {}", Vec::from_iter(lanes.iter().map(|lane| &*lane.name)).join(", "), ty.in_mlir());
        Value {
            ty,
            name: self.define_either([format!("kernel.pack {rest}"), format!("vector.from_elements {rest}")]),
        }
    }

    pub fn barrier(&mut self) {
        self.spelled("gpu", "@.barrier");
    }

    /// Ends a region of a loop or an `if`, up to and with this text after the brace.
    pub fn close(&mut self, result: Option<&Value>, rest: &str) {
        if let Some(result) = result {
            self.spelled("scf", format_args!("@.yield {}", result.typed()));
        }
        self.line(format_args!("}} {rest}"));
    }
}
