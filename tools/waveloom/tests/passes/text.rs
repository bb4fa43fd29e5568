//! The parser and the printer, on generated and on damaged input.

use proptest::prelude::*;
use waveloom::text::{self, MAX_NESTING, ParseOptions, PrintOptions};
use waveloom::verify::verify;
use waveloom::{AttrData, Context, Diagnostic, Loc, Result, Type, Unit, standard_context};

const SAMPLES: [&str; 9] = [
    include_str!("../../../../test/ir/arith.mlir"),
    include_str!("../../../../test/ir/attributes.mlir"),
    include_str!("../../../../test/ir/cfg.mlir"),
    include_str!("../../../../test/ir/machine.mlir"),
    include_str!("../../../../test/mlir/builtin.mlir"),
    include_str!("../../../../test/mlir/control-flow.mlir"),
    include_str!("../../../../test/mlir/data.mlir"),
    include_str!("../../../../test/mlir/gpu.mlir"),
    include_str!("../../../../docs/examples/reduction.mlir"),
];

fn read(context: &Context, source: &str) -> Result<Unit> {
    let module = text::parse_with(context, "in.mlir", source, ParseOptions { allow_unregistered: true })?;
    verify(context, &module).map(|()| module)
}

fn printed(source: &str, generic: bool) -> String {
    let context = standard_context();
    let module = read(&context, source).unwrap_or_else(|error| panic!("{}", error.render(&context)));
    text::print(&context, &module, PrintOptions { generic, ..Default::default() })
}

fn rendered_error(source: &str) -> String {
    let context = standard_context();
    read(&context, source).unwrap_err().render(&context)
}

fn assert_numbers_read_back(ty: Type, all: impl Iterator<Item = u128>) {
    let (context, mut module) = (Context::new(), Unit::module(Loc::UNKNOWN));
    let numbers = all.map(|bits| context.attr(AttrData::Number { ty, bits })).collect();
    module.attrs.set(&context, "numbers", AttrData::Array(numbers));
    let again = read(&context, &text::print(&context, &module, PrintOptions::default())).unwrap();
    assert_eq!(again.attrs, module.attrs);
}

#[test]
fn every_16_bit_float_reads_back() {
    assert_numbers_read_back(Type::F16, 0..1 << 16);
    assert_numbers_read_back(Type::BF16, 0..1 << 16);
}

#[test]
fn every_float_of_a_few_bits_reads_back() {
    let names = "f8E5M2 f8E4M3 f8E3M4 f8E4M3FN f8E5M2FNUZ f8E4M3FNUZ f8E4M3B11FNUZ f8E8M0FNU f6E2M3FN f6E3M2FN f4E2M1FN";
    for ty in names.split(' ').map(|name| Type::from_keyword(name).unwrap()) {
        assert_numbers_read_back(ty, 0..1 << ty.number_width());
    }
}

#[test]
fn a_truncated_file_is_read_or_refused_with_a_place() {
    let context = standard_context();
    for sample in SAMPLES {
        for end in (0..sample.len()).step_by(41) {
            if let Err(error) = read(&context, &sample[..end]) {
                assert!(error.render(&context).starts_with("in.mlir:"), "{}", error.render(&context));
            }
        }
    }
}

#[test]
fn text_that_is_written_in_pieces_is_the_same() {
    let (context, ops) = (standard_context(), "\"a.b\"() : () -> ()\n".repeat(10_000));
    for source in [ops.clone(), ops + "\"a.b\"() {c = affine_map<(i) -> (i + 1)>} : () -> ()"] {
        let (module, mut written) = (read(&context, &source).unwrap(), Vec::new());
        text::write(&context, &module, PrintOptions::default(), &mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), printed(&source, false));
    }
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn numbers_read_back(bits: u128, width in 1_u32..=128) {
        for ty in [Type::F32, Type::F64, Type::int(width)] {
            assert_numbers_read_back(ty, [bits >> (128 - ty.width())].into_iter());
        }
    }

    /// A piece of one place is put over another. What is still valid must print and read back in both forms.
    #[test]
    fn damaged_input_is_refused_or_reads_back(
        sample in 0..SAMPLES.len(),
        (from, to) in any::<(prop::sample::Index, prop::sample::Index)>(),
        (taken, dropped) in (0_usize..6, 0_usize..6),
    ) {
        let code: String = SAMPLES[sample].split_inclusive('\n').filter(|line| !line.contains("//")).collect();
        let (from, to) = (from.index(code.len() - taken), to.index(code.len() - dropped));
        let source = [&code[..to], &code[from..from + taken], &code[to + dropped..]].concat();
        let context = standard_context();
        match read(&context, &source) {
            Err(error) => prop_assert!(error.render(&context).starts_with("in.mlir:")),
            Ok(module) => {
                let custom = text::print(&context, &module, PrintOptions::default());
                prop_assert_eq!(&printed(&printed(&custom, true), false), &custom);
            }
        }
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for sample in SAMPLES {
        for ending in ["\r\n", "\r"] {
            let dressed = format!("\u{feff}// A comment.\n{}", sample.trim_end()).replace('\n', ending);
            assert_eq!(printed(&dressed, false), printed(sample, false));
        }
    }
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    let regions = |depth| "\"a.b\"() ({".repeat(depth) + &"}) : () -> ()".repeat(depth);
    let modules = |depth| "module {".repeat(depth) + &"}".repeat(depth);
    let around = |open: &str, close: &str, depth| {
        format!("\"a.b\"() {{c = {}i1{}}} : () -> ()", open.repeat(depth), close.repeat(depth))
    };
    let aliases = |depth| {
        (0..depth)
            .map(|n| format!("#a{} = [#a{n}]\n", n + 1))
            .fold("#a0 = 1\n".into(), |all: String, line| all + &line)
    };
    let sources = |depth| {
        [
            regions(depth),
            modules(depth),
            around("[", "]", depth),
            around("tuple<", ">", depth),
            aliases(depth),
            format!(
                "\"a.b\"() {{c = affine_map<(i) -> ({}i{})>}} : () -> ()",
                "(1 + ".repeat(depth),
                ")".repeat(depth)
            ),
            format!("\"a.b\"() {{c = affine_map<(i) -> (i{})>}} : () -> ()", " mod 2".repeat(depth)),
        ]
    };
    for source in sources(MAX_NESTING - 2) {
        let once = printed(&source, false);
        assert_eq!(printed(&once, false), once);
    }
    for source in sources(100_000) {
        assert!(rendered_error(&source).contains("may nest only 256 deep"));
    }
}

#[test]
fn aliases_that_double_are_refused() {
    let lines: String = (0..60).map(|n| format!("#a{} = [#a{n}, #a{n}]\n", n + 1)).collect();
    assert!(rendered_error(&format!("#a0 = 1\n{lines}")).contains("at most 1 GiB"));
}

#[test]
fn diagnostics() {
    insta::assert_snapshot!(
        "note",
        rendered_error("%a = arith.constant 1 : i32\n%b = arith.negf %a : f32\n")
    );
    insta::assert_snapshot!("end_of_input", rendered_error("cfg.func @f() {\r\n\tcfg.br"));
    insta::assert_snapshot!(
        "written_location",
        rendered_error("cfg.func @f() { cfg.barrier loc(\"k.c\":7:3) }")
    );
    let numbers = "1, ".repeat(100_000);
    insta::assert_snapshot!("long_line", rendered_error(&format!("#a = [{numbers}?, {numbers}1]")));
    insta::assert_snapshot!("no_location", Diagnostic::error(Loc::UNKNOWN, "lost").render(&Context::new()));
}

#[test]
fn a_long_row_of_negations_reads_back() {
    let map = |signs| format!("module attributes {{a.b = affine_map<(i) -> ({}i)>}} {{}}", "-".repeat(signs));
    assert_eq!(printed(&printed(&map(201), false), false), printed(&map(1), false));
}
