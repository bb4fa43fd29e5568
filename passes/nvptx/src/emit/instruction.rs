//! One instruction, from the template in its declaration. Accesses have too many forms for one.

use waveloom_core::dialect::{FieldKind, OpDef};
use waveloom_core::rewrite::Parts;
use waveloom_core::{Op, Result, Type, Value, bail};
use waveloom_dialects::cfg::{Scope, Space};
use waveloom_dialects::dag::Access;
use waveloom_dialects::ptx::{self, Level};

use super::kernel::Writer;
use super::put;

impl Writer<'_> {
    pub fn instruction(&mut self, op: Op) -> Result<()> {
        let (context, body, opcode) = (self.context, self.body, self.body.opcode(op));
        match opcode {
            ptx::UNDEF => return Ok(()),
            ptx::IMM if self.immediate(body.result(op, 0)).is_some() => return Ok(()),
            ptx::IMM => {
                self.start_move(body.result(op, 0), self.register_of(body.result(op, 0)));
                put!(self.out, body.props(op));
            }
            ptx::ADDRESS => {
                let Some(name) = self.variables.name(ptx::AddressOp(op).global(body)) else {
                    bail!(body.loc(op), "this is not the address of a variable in global memory");
                };
                self.start_move(body.result(op, 0), self.register_of(body.result(op, 0)));
                put!(self.out, name);
            }
            ptx::LD_PARAM => self.parameter(op)?,
            ptx::LD | ptx::ST | ptx::ATOM | ptx::ATOM_CAS => self.access(op),
            _ => {
                let definition = context.op_def(opcode);
                let Some(template) = ptx::template(definition).filter(|_| opcode.dialect() == ptx::TAG)
                else {
                    bail!(body.loc(op), "'{}' is not a PTX instruction", context.op_name(opcode));
                };
                self.fill(op, definition, template);
            }
        }
        put!(self.out, ";\n");
        Ok(())
    }

    fn fill(&mut self, op: Op, definition: &OpDef, mut template: &str) {
        let (body, operands) = (self.body, self.body.operands(op));
        put!(self.out, "\t");
        while let Some(at) = template.bytes().position(|byte| byte == b'$') {
            put!(self.out, &template[..at]);
            match template.as_bytes()[at + 1] {
                b'd' => self.value(body.result(op, 0)),
                mark @ b'a'..=b'c' => self.value(operands[usize::from(mark - b'a')]),
                b'e' => self.value(operands[3]),
                b'w' => put!(self.out, body.ty(body.result(op, 0)).width()),
                b'v' => put!(self.out, body.ty(operands[0]).width()),
                b't' => put!(self.out, self.bits_type(body.result(op, 0))),
                b'm' => match (definition.fields[0].kind, definition.fields[0].get(body.props(op))) {
                    (FieldKind::Enum(index), case) => {
                        let cases = &self.context.dialect(ptx::TAG).enums[usize::from(index)].cases;
                        put!(self.out, &*cases[case as usize]);
                    }
                    (_, number) => put!(self.out, number),
                },
                b'z' if self.flushes_f32
                    && [body.result(op, 0), operands[0]].map(|it| body.ty(it)).contains(&Type::F32) =>
                {
                    put!(self.out, ".ftz")
                }
                b'z' => {}
                _ => put!(self.out, "$"),
            }
            template = &template[at + 2..];
        }
        put!(self.out, template);
    }

    fn parameter(&mut self, op: Op) -> Result<()> {
        let ptx::LdParamProps { index, offset, size, signed } = ptx::LdParamOp(op).props(self.body);
        if self.arguments.0.get(index as usize).is_none_or(|argument| offset + size > argument.size) {
            bail!(self.body.loc(op), "this load reads past the end of argument {index}");
        }
        put!(self.out, "\tld.param", moved_type(size, signed), " ");
        self.values(&self.body.results(op).collect::<Parts>());
        put!(self.out, ", [$argument", index, "+", offset, "]");
        Ok(())
    }

    fn access(&mut self, op: Op) {
        let (body, opcode) = (self.body, self.body.opcode(op));
        let Access { space, size, signed, volatile, atomic, nontemporal, scope, update, offset, .. } =
            Access::from_bits(body.props(op));
        let (operands, results) = (body.operands(op), body.results(op).collect::<Parts>());
        let is_update = matches!(opcode, ptx::ATOM | ptx::ATOM_CAS);
        put!(
            self.out,
            if is_update {
                "\tatom"
            } else if opcode == ptx::LD {
                "\tld"
            } else {
                "\tst"
            }
        );
        // No other thread sees private memory, or changes constant memory.
        let is_seen = matches!(space, Space::Flat | Space::Global | Space::Shared);
        if is_update || is_seen && atomic {
            let level = match Level::of(if space == Space::Shared { Scope::Group } else { scope }) {
                Level::Sys => "sys",
                Level::Gpu => "gpu",
                Level::Cta => "cta",
            };
            put!(self.out, ".relaxed.", level);
        } else if is_seen && volatile {
            put!(self.out, ".volatile");
        }
        put!(
            self.out,
            match space {
                Space::Flat | Space::Region => "",
                Space::Global if nontemporal && !(is_update || atomic || volatile) => ".global.cs",
                Space::Global => ".global",
                Space::Constant => ".global.nc",
                Space::Shared => ".shared",
                Space::Private => ".local",
            }
        );
        match opcode {
            ptx::ATOM_CAS => put!(self.out, ".cas.b", 8 * size),
            ptx::ATOM => {
                let operation = ptx::atomic_operation(space, update, body.ty(results[0]));
                put!(self.out, ".", operation.expect("selection or the verifier has checked it"), 8 * size);
            }
            _ => put!(self.out, moved_type(size, signed)),
        }
        put!(self.out, " ");
        if opcode != ptx::ST {
            self.values(&results);
            put!(self.out, ", ");
        }
        self.address(operands[0], offset.into());
        if opcode == ptx::ST {
            put!(self.out, ", ");
            return self.values(&operands[1..]);
        }
        for &operand in &operands[1..] {
            put!(self.out, ", ");
            self.value(operand);
        }
    }

    fn address(&mut self, base: Value, offset: i64) {
        put!(self.out, "[");
        self.value(base);
        if offset != 0 {
            put!(self.out, "+", offset);
        }
        put!(self.out, "]");
    }

    /// One value, or a vector of them.
    fn values(&mut self, values: &[Value]) {
        if let &[only] = values {
            return self.value(only);
        }
        for (index, &value) in values.iter().enumerate() {
            put!(self.out, if index == 0 { "{" } else { ", " });
            self.value(value);
        }
        put!(self.out, "}");
    }
}

fn moved_type(size: u32, signed: bool) -> &'static str {
    match (size, signed) {
        (1, false) => ".u8",
        (1, true) => ".s8",
        (2, false) => ".u16",
        (2, true) => ".s16",
        (4, _) => ".b32",
        (8, _) => ".b64",
        _ => ".v4.b32",
    }
}
