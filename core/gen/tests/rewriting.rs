//! Declarations and rules that are loaded at run time, through both drivers.

use insta::assert_snapshot;
use waveloom_core::rewrite::{
    Conversion, Converter, Legality, Parts, Pattern, Types, convert, require, rewrite_greedily,
};
use waveloom_core::text::{PrintOptions, parse, print};
use waveloom_core::{Build, Context, Node, Op, Result, Type, Unit, Value};
use waveloom_gen::{Declarations, LoomFile, RuleSet};

fn toy() -> Context {
    let file = LoomFile::parse("toy.loom", include_str!("toy.loom").into()).unwrap();
    let mut context = Context::new();
    context.register(Declarations::read(&file, &[]).unwrap().dialect).unwrap();
    context
}

/// The text of a module after `change` has had its function, or the error.
fn changed(context: &Context, text: &str, change: impl FnOnce(&mut Unit) -> Result<()>) -> String {
    let mut module = parse(context, "input.mlir", text).unwrap();
    match change(module.body.units_mut()[0]) {
        Ok(()) => print(context, &module, PrintOptions::default()),
        Err(error) => error.render(context),
    }
}

fn rewritten(rules: &str, text: &str) -> String {
    let context = toy();
    let rules = RuleSet::read(&[LoomFile::parse("rules.loom", rules.into()).unwrap()], &context).unwrap();
    changed(&context, text, |function| {
        rewrite_greedily(&context, &mut function.body, |_, _| Some(&rules.table), &[])
    })
}

#[test]
fn rules_commute_test_conditions_and_feed_each_other() {
    let rules = "
        rule power: toy.mul(x, const c) if is_pow2(c) => toy.shift[side: left, count: log2(c)](x)
        for (side) in (left), (right) {
            rule twice_$side: toy.shift[side: $side, count: a](toy.shift[side: $side, count: b](x))
                if ult(add(a, b), width(x)) => toy.shift[side: $side, count: add(a, b)](x)
        }";
    let text = "toy.func @f(%x: i32) -> (i32, i32) {
        %three = toy.constant 3 : i32
        %five = toy.constant 5 : i32
        %eight = toy.add %three, %five : i32
        %a = toy.mul %eight, %x : i32
        %b = toy.shift left %a, 4 : i32
        %c = toy.mul %x, %three : i32
        toy.return %b, %c : i32, i32
    }";
    assert_snapshot!(rewritten(rules, text));
}

#[test]
fn the_first_rule_wins_and_a_repeated_name_is_one_value() {
    let rules = "
        def double(v) = toy.add(v, v)
        rule cancel: toy.xor(x, x) => 0
        rule other: toy.xor(x: i8 | i16, y) => { let sum = toy.add(x, y); double(sum) }";
    let text = "toy.func @f(%x: i8, %y: i8, %z: i32, %w: i32) -> (i8, i8, i32) {
        %a = toy.xor %x, %x : i8
        %b = toy.xor %x, %y : i8
        %c = toy.xor %z, %w : i32
        toy.return %a, %b, %c : i8, i8, i32
    }";
    assert_snapshot!(rewritten(rules, text));
}

#[test]
fn a_rule_that_never_ends_is_named() {
    let text = "toy.func @f(%x: i8, %y: i8) -> i8 {\n  %a = toy.add %x, %y : i8\n  toy.return %a : i8\n}";
    assert_snapshot!(rewritten("rule swap: toy.add(x, y) => toy.add(y, x)", text));
}

#[test]
fn bad_rules_are_located() {
    let context = toy();
    let error = |text: &str| {
        let file = LoomFile::parse("bad.loom", text.into());
        file.and_then(|file| RuleSet::read(&[file], &context)).err().unwrap().to_string()
    };
    let rules = [
        "rule r: toy.sub(x, y) => x",
        "rule r: toy.add(x) => x",
        "rule r: toy.add(x, y) => z",
        "rule r: toy.add(x, y) if is_even(x) => x",
        "rule r: toy.add(x, y) => toy.shift[side: left](x)",
        "def f(x) = f(x)\nrule r: toy.add(x, y) => f(x)",
        "rule r: toy.$op(x, y) => x",
    ];
    assert_snapshot!(rules.map(error).join("\n\n"));
}

#[test]
fn bad_declarations_are_located() {
    let error = |text: &str| {
        let file = LoomFile::parse("bad.loom", format!("dialect d\n{text}"));
        file.and_then(|file| Declarations::read(&file, &[])).err().unwrap().to_string()
    };
    let declarations = [
        "op a() { traits fast }",
        "op a(x: i32) { syntax attrs }",
        "op a() [p: u40, q: u40]",
        "op a() -> (x: any..., y: any?)",
        "op a: missing",
    ];
    assert_snapshot!(declarations.map(error).join("\n\n"));
}

/// Splits each `i64` into two `i32`. It can only do so for `toy.xor`.
struct SplitWide {
    others: Legality,
}

type Splitter<'a> = Converter<'a, SplitWide>;

fn is_wide_xor(converter: &Splitter<'_>, op: Op) -> waveloom_core::rewrite::Match {
    require(converter.context.op_name(converter.source.opcode(op)) == "toy.xor", "it is not an exclusive or")
}

impl<'a> Conversion<'a> for SplitWide {
    fn legality(converter: &Splitter<'a>, op: Op) -> Legality {
        if converter.source.results(op).len() == 0 { Legality::Retyped } else { converter.state.others }
    }

    fn convert_type(converter: &Splitter<'a>, value: Value) -> Result<Types> {
        let ty = converter.source.ty(value);
        Ok(if ty == Type::I64 { Types::from_elem(Type::I32, 2) } else { Types::from_elem(ty, 1) })
    }

    fn patterns() -> Vec<Pattern<Splitter<'a>>> {
        let split = |converter: &mut Splitter<'a>, op| {
            let (opcode, parts) =
                (converter.source.opcode(op), converter.all_parts(converter.source.operands(op)));
            let halves: Parts = (0..2)
                .map(|half| converter.value(Node::new(opcode, &[parts[half], parts[half + 2]], &[Type::I32])))
                .collect();
            converter.map(converter.source.result(op, 0), &halves);
            Ok(())
        };
        vec![Pattern::new("split-xor", &[], split).when(is_wide_xor)]
    }
}

fn split_wide(others: Legality) -> String {
    let text = "toy.func @f() {
  toy.br ^start
^next(%x: i64):
  %a = toy.xor %x, %c : i64
  toy.br ^next(%a : i64)
^start:
  %c = toy.constant 7 : i64
  toy.br ^next(%c : i64)
}";
    let context = toy();
    changed(&context, text, |function| {
        function.body = convert(&context, function, SplitWide { others })?.0;
        Ok(())
    })
}

#[test]
fn a_partial_conversion_splits_block_arguments_and_materialises_the_rest() {
    assert_snapshot!(split_wide(Legality::Unknown));
}

#[test]
fn a_full_conversion_names_the_op_and_why_each_pattern_declined() {
    assert_snapshot!(split_wide(Legality::Illegal));
}
