//! A kernel's parameters, directives, frames and registers.

use waveloom_core::entity::EntityRef;
use waveloom_core::{Body, Context, Loc, Op, Result, Type, Unit, Value, bail};
use waveloom_dialects::cfg::{ArgumentKind, KernelArguments, Space, attrs};
use waveloom_dialects::dag::Area;
use waveloom_dialects::{machine, ptx};

use super::{Variables, is_identifier, put};

/// The most bytes of parameters in this version of PTX.
const PARAMETER_LIMIT: u32 = 4096;
/// The width, the declared type and the prefix of each kind of register.
const CLASSES: [(u32, &str, &str); 4] =
    [(1, "pred", "%p"), (16, "b16", "%h"), (32, "b32", "%r"), (64, "b64", "%d")];

/// Writes the instructions of one kernel.
pub(super) struct Writer<'a> {
    pub context: &'a Context,
    pub body: &'a Body,
    pub variables: &'a Variables,
    pub arguments: &'a KernelArguments,
    pub flushes_f32: bool,
    pub out: &'a mut String,
    /// If they are wanted: where in `out` each op's text starts.
    pub marks: Option<&'a mut Vec<(usize, Op)>>,
    /// Each value's register, if it has one.
    registers: Vec<Register>,
    counts: [u32; 4],
}

#[derive(Clone, Copy, Default)]
pub(super) struct Register {
    class: u8,
    number: u32,
}

pub(super) fn frame_align(context: &Context, kernel: &Unit) -> u64 {
    kernel.attrs.int(context, attrs::FRAME_ALIGN).unwrap_or(1)
}

pub(super) fn write(
    context: &Context,
    kernel: &Unit,
    variables: &Variables,
    mut out: &mut String,
    mut marks: Option<&mut Vec<(usize, Op)>>,
) -> Result<()> {
    let (name, body, arguments) = (kernel.name(context), &kernel.body, KernelArguments::of(context, kernel)?);
    if kernel.opcode != machine::FUNC {
        bail!(kernel.loc, "'@{name}' is a '{}', not a 'machine.func'", context.op_name(kernel.opcode));
    }
    if !is_identifier(name) {
        bail!(kernel.loc, "PTX cannot name a kernel '{}'", name.escape_debug());
    }
    if arguments.size() > PARAMETER_LIMIT {
        bail!(
            kernel.loc,
            "the kernel's arguments take more than the {PARAMETER_LIMIT} bytes that PTX allows"
        );
    }
    put!(out, "\n.visible .entry ", name, "(");
    parameters(&arguments, out);
    put!(out, ")\n");
    directives(context, kernel, out);
    put!(out, "{\n");
    for (area, size, declaration) in [
        (Area::Shared, attrs::SHARED_SIZE, [".shared", "$shared"]),
        (Area::Private, attrs::PRIVATE_SIZE, [".local", "$private"]),
    ] {
        if body
            .ops_in(Body::ROOT)
            .any(|op| body.opcode(op) == ptx::FRAME && ptx::FrameOp(op).area(body) == area)
        {
            let ([space, name], size) = (declaration, kernel.attrs.int(context, size).unwrap_or(0).max(1));
            put!(
                out,
                "\t",
                space,
                " .align ",
                frame_align(context, kernel),
                " .b8 ",
                name,
                "[",
                size,
                "];\n"
            );
        }
    }

    // The registers are declared first, but edges ask for more of them as they are written.
    let mut code = String::with_capacity(24 * body.op_count());
    let mut writer = Writer {
        context,
        body,
        variables,
        arguments: &arguments,
        flushes_f32: kernel.attrs.has(context, attrs::FLUSH_F32),
        out: &mut code,
        marks: marks.as_deref_mut(),
        registers: vec![Register::default(); body.value_count()],
        counts: [0; 4],
    };
    writer.number_values(kernel.loc)?;
    writer.blocks()?;
    for ((_, ty, prefix), count) in CLASSES.into_iter().zip(writer.counts).filter(|&(_, count)| count > 0) {
        put!(out, "\t.reg .", ty, " ", prefix, "<", count, ">;\n");
    }
    marks.into_iter().flatten().for_each(|(start, _)| *start += out.len());
    put!(out, &*code, "}\n");
    Ok(())
}

fn parameters(arguments: &KernelArguments, mut out: &mut String) {
    for (index, argument) in arguments.0.iter().enumerate() {
        put!(out, if index == 0 { "\n" } else { ",\n" }, "\t.param ");
        match argument.kind {
            ArgumentKind::Buffer(Space::Flat) => put!(out, ".u64 $argument", index),
            ArgumentKind::Buffer(_) => {
                put!(out, ".u64 .ptr .global .align ", argument.align, " $argument", index)
            }
            ArgumentKind::Shared => put!(out, ".u32 $argument", index),
            ArgumentKind::Value => {
                put!(out, ".align ", argument.align, " .b8 $argument", index, "[", argument.size.max(1), "]")
            }
        }
    }
}

fn directives(context: &Context, kernel: &Unit, mut out: &mut String) {
    if let Some(&[x, y, z]) = kernel.attrs.ints(context, attrs::GROUP_SIZE) {
        put!(out, ".reqntid ", x, ", ", y, ", ", z, "\n");
    } else if kernel.attrs.has(context, attrs::MAX_GROUP_SIZE) {
        put!(out, ".maxntid ", attrs::max_group_size(context, &kernel.attrs), "\n");
    }
    for (attr, name) in [(ptx::attrs::MIN_GROUPS, ".minnctapersm "), (ptx::attrs::MAX_REGISTERS, ".maxnreg ")]
    {
        if let Some(limit) = kernel.attrs.int(context, attr) {
            put!(out, name, limit, "\n");
        }
    }
}

impl Writer<'_> {
    fn number_values(&mut self, kernel: Loc) -> Result<()> {
        let body = self.body;
        for &block in body.blocks(Body::ROOT) {
            for value in
                body.args(block).iter().copied().chain(body.ops(block).flat_map(|op| body.results(op)))
            {
                let ty = body.ty(value);
                let class = CLASSES.iter().position(|&(width, ..)| width == ty.width());
                let Some(class) = class.filter(|_| ty.is_int() || ty.is_float()) else {
                    let loc = body.defining_op(value).map_or(kernel, |op| body.loc(op));
                    bail!(loc, "PTX has no register for the type {}", self.context.display(ty));
                };
                if self.immediate(value).is_none() {
                    self.registers[value.index()] = self.next_register(class as u8);
                }
            }
        }
        Ok(())
    }

    fn next_register(&mut self, class: u8) -> Register {
        self.counts[usize::from(class)] += 1;
        Register { class, number: self.counts[usize::from(class)] - 1 }
    }

    /// A new register like a value's own.
    pub fn temporary(&mut self, like: Value) -> Register {
        self.next_register(self.registers[like.index()].class)
    }

    pub fn register_of(&self, value: Value) -> Register {
        self.registers[value.index()]
    }

    /// The bits of a constant that stands in its uses. Few instructions take one for a predicate or a half.
    pub fn immediate(&self, value: Value) -> Option<u64> {
        let op = self.body.defining_op(value).filter(|&op| self.body.opcode(op) == ptx::IMM)?;
        (self.body.ty(value).width() >= 32).then(|| self.body.props(op))
    }

    pub fn register(&mut self, Register { class, number }: Register) {
        put!(self.out, CLASSES[usize::from(class)].2, number);
    }

    pub fn value(&mut self, value: Value) {
        let Some(bits) = self.immediate(value) else { return self.register(self.register_of(value)) };
        match self.body.ty(value) {
            Type::F32 => put!(self.out, &*format!("0f{bits:08X}")),
            Type::F64 => put!(self.out, &*format!("0d{bits:016X}")),
            Type::I32 => put!(self.out, i64::from(bits as i32)),
            _ => put!(self.out, bits as i64),
        }
    }

    /// The type of a value's register.
    pub fn bits_type(&self, value: Value) -> &'static str {
        CLASSES[usize::from(self.register_of(value).class)].1
    }
}
