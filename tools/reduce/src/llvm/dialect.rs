//! The few kinds of op that LLVM IR is held in. Each op's properties are the number of its template.

use waveloom_core::dialect::{
    Arity, AttrClass, AttrDef, Dialect, DialectTag, FieldDef, FieldKind, OpDef, TypeClass, TypeConstraint,
    ValueDef,
};
use waveloom_core::{Opcode, Traits, builtin};

const NAME: &str = "llvm";

const fn opcode(index: u16) -> Opcode {
    Opcode::new(DialectTag::of(NAME), index)
}

pub const DEFINE: Opcode = opcode(0);
/// Any other line outside a function: a variable, a declaration, a type, an attribute group or metadata.
pub const LINE: Opcode = opcode(1);
/// It is written where it is used.
pub const CONSTANT: Opcode = opcode(2);
/// An instruction that matters only for its result.
pub const VALUE: Opcode = opcode(3);
pub const EFFECT: Opcode = opcode(4);
pub const JUMP: Opcode = opcode(5);
pub const BRANCH: Opcode = opcode(6);
pub const SWITCH: Opcode = opcode(7);
pub const EXIT: Opcode = opcode(8);

/// The attribute that lists what an op's text names, outside its optional parts.
pub const MENTIONS: &str = "mentions";
/// On a switch: the numbers of the cases that it still has.
pub const CASES: &str = "cases";
/// On a function: its number.
pub const NUMBER: &str = "number";

pub fn dialect() -> Dialect {
    let any = || {
        let ty = TypeConstraint::Class(TypeClass::ANY);
        vec![ValueDef { name: "values".into(), ty, arity: Arity::Variadic }].into()
    };
    let required = |names: &[&'static str]| {
        names
            .iter()
            .map(|&name| AttrDef { name: name.into(), class: AttrClass::Any, optional: false })
            .collect()
    };
    let template = FieldDef {
        name: "template".into(),
        kind: FieldKind::Unsigned,
        shift: 0,
        width: 32,
        has_default: false,
    };
    let bare = |name, traits| OpDef { traits, fields: vec![template.clone()].into(), ..OpDef::named(name) };
    let instruction = |name, traits| OpDef {
        operands: any(),
        results: any(),
        attrs: required(&[MENTIONS]),
        ..bare(name, traits)
    };
    let successors = |count| vec!["target".into(); count].into();
    let switch = instruction("switch", Traits::TERMINATOR | Traits::VARIADIC_SUCCESSORS);
    let ops = vec![
        OpDef {
            traits: Traits::ISOLATED | Traits::SYMBOL | Traits::FUNCTION,
            attrs: required(&[builtin::FUNCTION_TYPE, MENTIONS, NUMBER]),
            regions: vec!["body".into()].into(),
            ..OpDef::named("define")
        },
        instruction("line", Traits::empty()),
        OpDef { results: any(), ..bare("constant", Traits::PURE | Traits::CONSTANT) },
        instruction("instruction", Traits::PURE),
        instruction("effect", Traits::empty()),
        OpDef { successors: successors(1), ..bare("br", Traits::TERMINATOR) },
        OpDef { successors: successors(2), ..instruction("cond_br", Traits::TERMINATOR) },
        OpDef { successors: successors(2), attrs: required(&[MENTIONS, CASES]), ..switch },
        instruction("ret", Traits::TERMINATOR),
    ];
    Dialect::new(NAME, ops)
}
