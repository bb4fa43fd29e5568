//! Declarations and rules that are loaded at run time, through both drivers.

use insta::assert_snapshot;
use waveloom_core::pass::Registry;
use waveloom_core::rewrite::{
    Conversion, Converter, Legality, Parts, Pattern, Types, convert, lower, require, rewrite_greedily,
};
use waveloom_core::text::{PrintOptions, parse, print};
use waveloom_core::{Build, Context, Node, Op, Result, Type, Unit, Value};
use waveloom_gen::{LoomFile, RuleSet};

fn file(context: &Context, name: &str, text: &str) -> Result<LoomFile> {
    LoomFile::parse(context.add_source(name, text.into())?)
}

fn toy() -> Context {
    let mut context = Context::new();
    let file = file(&context, "toy.loom", include_str!("toy.loom")).unwrap();
    file.load(&mut context, &mut Registry::default()).unwrap();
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
    let rules = RuleSet::read(&[file(&context, "rules.loom", rules).unwrap()], &context).unwrap();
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
fn a_loop_names_all_its_rules_and_no_other() {
    let rules = "
        rule once: toy.mul(x, y) => toy.add(x, y)
        rule there: toy.add(x, y) => toy.xor(x, y)
        rule back: toy.xor(x, y) => toy.add(x, y)";
    let text = "toy.func @f(%x: i8, %y: i8) -> i8 {\n  %a = toy.mul %x, %y : i8\n  toy.return %a : i8\n}";
    assert!(rewritten(rules, text).contains("rewriting does not end: 'back', 'there' keep applying\n"));
}

/// The error of each text, loaded after the toy dialect.
fn errors(texts: &[&str]) -> String {
    let error = |text: &&str| {
        let mut context = toy();
        let loaded =
            file(&context, "bad.loom", text).and_then(|it| it.load(&mut context, &mut Registry::default()));
        loaded.err().unwrap_or_else(|| panic!("{text} is accepted")).render(&context)
    };
    texts.iter().map(error).collect()
}

#[test]
fn bad_rules_are_located() {
    let texts = [
        "rule r: toy.ad(x, y) => x",
        "rule r: toy.add(x) => x",
        "rule r: toy.add(left, y) => lefts",
        "rule r: toy.add(x, y) if is_pow(x) => x",
        "rule r: toy.add(x, y) if is_pow2(x, y) => x",
        "rule r: toy.add(x, y) => toy.shift[side: left](x)",
        "rule r: toy.shift[sides: left](x) => x",
        "def f(x) = f(x)\nrule r: toy.add(x, y) => f(x)",
        "rule r: toy.$op(x, y) => x",
        "rule r: toy.add(x, y) => (x, y)",
        "rule r: toy.add((a, b), y) => y",
        "rule r: toy.add(x, y) if x.width => x",
        "rule r: toy.add(x: !toy.none, y) => x",
        "rule r: toy.br() => ()",
        "rule r: toy.add(x, y) -> x",
        "rule r: toy.add(x, y => x",
        "rules r: toy.add(x, y) => x",
        "rul r: toy.add(x, y) => x",
        "extern hook f(x)",
    ];
    assert_snapshot!(errors(&texts));
}

#[test]
fn bad_declarations_are_located() {
    let texts = [
        "op a()",
        "dialect toy",
        "dialect d  op a() { traits pur }",
        "dialect d  op a() { trait pure }",
        "dialect d  op a(x: i32) { syntax attrs }",
        "dialect d  op a(value: i32) { syntax valeu }",
        "dialect d  op a(x: i32) { syntax x x }",
        "dialect d  op a(x: any) -> any { syntax x }",
        "dialect d  op a() { syntax \"two words\" }",
        "dialect d  op a() [p: u40, q: u40]",
        "dialect d  op a() -> (x: any..., y: any?)",
        "dialect d  op a: missing",
        "dialect d  op a(x i32)",
        "dialect d  op a(x: i32, x: i32)",
        "dialect d  type number  op a(x: !d.numbr)",
        "dialect d  type t [bits: u4]  op a(x: !d.t) { verify x.bit else \"none\" }",
        "dialect d  type t { means i128 }",
        "dialect d  op a() [side: toy.Sid]",
        "dialect d  op a(x: i32) { traits commutative }",
        "dialect d  op a() { traits isolated }",
        "dialect d  op a() -> i32 { traits constant }",
    ];
    assert_snapshot!(errors(&texts));
}

#[test]
fn bad_passes_are_located() {
    let texts = [
        "pass p { illegal toy }",
        "pass p {}  pass p {}",
        "pass p { extern pattern f }",
        "conversion c { illegal tyo }",
        "conversion c { legal toy.add  illegal toy.add }",
        "conversion c { type i32 => i64  type i64 => i32 }",
        "conversion c { type i32 => (i32, i32) }",
        "conversion c { op toy.shift => toy.add }",
        "conversion c { rule r [benefit: -1]: toy.add(x, y) => x }",
        "pass simplify {}  pipeline all = \"simplify,simplfy\"",
        "pipeline again = \"again\"",
    ];
    assert_snapshot!(errors(&texts));
}

#[test]
fn files_past_the_limits_are_refused() {
    let nested = |open: &str, close: &str| {
        format!("rule r: toy.add(x, y) => {}x{}", open.repeat(9999), close.repeat(9999))
    };
    let chain = |body: &str| {
        let defs =
            (1..300).map(|at| format!("def f{at}(x) = {}\n", body.replace('f', &format!("f{}", at - 1))));
        format!("def f0(x) = x\n{}rule r: toy.add(x, y) => f299(x)", defs.collect::<String>())
    };
    let tree = (0..4).fold("_".to_owned(), |below, _| format!("toy.add({below}, {below})"));
    let cases = [
        (nested("(", ")"), "nests more than 64 deep"),
        (nested("const ", ""), "nests more than 64 deep"),
        (nested("x @ ", ""), "nests more than 64 deep"),
        (chain("f(x)"), "nests more than 128 deep"),
        (chain("f(f(x))").replace("=> f299", "=> f40"), "is too large"),
        ("for (a) in (x), (y), (z) {".repeat(20) + &"}".repeat(20), "more than 20000 items"),
        (format!("rule r: {tree} => 0"), "too many commutative ops"),
    ];
    for (text, message) in cases {
        let error = errors(&[&text]);
        assert!(error.contains(message), "{error}");
    }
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

/// Halves each `i64` by [`Conversion::map_type`], and writes a sum as exclusive ors that are split in turn.
struct InTurn;

impl<'a> Conversion<'a> for InTurn {
    fn legality(converter: &Converter<'a, Self>, op: Op) -> Legality {
        let is_wide = converter.source.result_types(op).contains(&Type::I64);
        if is_wide { Legality::Illegal } else { Legality::Unknown }
    }

    fn map_type(&self, _: &Context, ty: Type) -> Result<Types> {
        Ok(if ty == Type::I64 { Types::from_elem(Type::I32, 2) } else { Types::from_elem(ty, 1) })
    }

    fn patterns() -> Vec<Pattern<Converter<'a, Self>>> {
        let as_xor = |converter: &mut Converter<'a, Self>, op| {
            let xor = converter.context.opcode_named("toy.xor").unwrap();
            let operands: Parts =
                converter.source.operands(op).iter().map(|&it| converter.original(it)).collect();
            let value = converter.value(Node::new(xor, &operands, &[Type::I64]));
            converter.replace(&[value])
        };
        let split = |converter: &mut Converter<'a, Self>, op| {
            let (opcode, parts) =
                (converter.source.opcode(op), converter.all_parts(converter.source.operands(op)));
            let halves = [0, 1]
                .map(|at| converter.value(Node::new(opcode, &[parts[at], parts[at + 2]], &[Type::I32])));
            converter.replace(&halves)
        };
        let is_xor = |converter: &Converter<'a, Self>, op| {
            require(converter.context.op_name(converter.source.opcode(op)) == "toy.xor", "it is another op")
        };
        let has_result = |converter: &Converter<'a, Self>, op| {
            require(converter.source.results(op).len() == 1, "it gives nothing")
        };
        // Without its benefit, the first would take every op for ever.
        vec![
            Pattern::new("as-xor", &[], as_xor).when(has_result),
            Pattern::new("split", &[], split).when(is_xor).benefit(2),
        ]
    }
}

#[test]
fn lowering_converts_signatures_and_what_patterns_build_by_benefit() {
    let text = "toy.func @f(%x: i64 {toy.marked}, %y: i64) -> i64 {
  %a = toy.add %x, %y : i64
  toy.return %a : i64
}";
    let context = toy();
    assert_snapshot!(changed(&context, text, |function| lower(&context, function, InTurn)));
}
