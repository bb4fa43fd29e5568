//! What `Context::origin` and `source_text` tell, beyond what printed locations show.

use std::fs;

use fastrand::Rng;
use waveloom::diagnostic::{File, Origin};
use waveloom::{Body, CompileOptions, Compiler, Context, Language, Level, source_text};

const DEBUG_INFO: &str = include_str!("../../../../test/locations/debug-info.ll");

/// Of every value of the first function.
fn origins<'a>(
    context: &'a Context,
    text: &str,
    language: Language,
    level: Option<Level>,
) -> Vec<Origin<'a>> {
    let mut compiler =
        Compiler::new(context, &waveloom::standard_passes(), CompileOptions::default()).unwrap();
    let mut module = compiler.read(context.add_source("input", text.into()).unwrap(), language).unwrap();
    level.into_iter().for_each(|level| compiler.lower(&mut module, level).unwrap());
    let body = &module.children().next().unwrap().1.body;
    let arguments = body.blocks(Body::ROOT).iter().flat_map(|&block| body.args(block).iter().copied());
    let values = arguments.chain(body.walk(Body::ROOT).flat_map(|op| body.results(op)));
    values.map(|value| context.origin(body.value_loc(value)).unwrap()).collect()
}

fn named<'o, 'a>(origins: &'o [Origin<'a>], name: &str) -> &'o Origin<'a> {
    origins.iter().find(|it| it.variable.as_ref().is_some_and(|variable| variable.name == name)).expect(name)
}

#[test]
fn fragments_declarations_and_embedded_text() {
    let context = waveloom::standard_context();
    let origins = origins(&context, DEBUG_INFO, Language::LlvmIr, None);
    let (acc, kept) = (named(&origins, "acc"), named(&origins, "kept"));
    assert_eq!(acc.variable.as_ref().unwrap().fragment, Some(32..64));
    assert_eq!(kept.variable.as_ref().unwrap().declared.unwrap().to_string(), "k.cl:6");
    assert_eq!(source_text(&context, acc.place.file, &[]).unwrap(), "first\nsecond\n");
    assert_eq!(source_text(&context, kept.place.file, &[]), None);
}

#[test]
fn mlir_has_its_own_names_and_inlined_calls() {
    let text = r#"
cfg.func @k(%out: !cfg.ptr<global>, %n: i32) attributes {kernel} {
  %id = cfg.local_id x loc("lane"(callsite("ids.py":3:4 at fused["k.py":9:2, "k.py":10:2])))
  %r = cfg.call @twice(%id) : (i32) -> (i32)
  cfg.store %r, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
cfg.func @twice(%x: i32) -> i32 {
  %double = arith.addi %x, %x : i32
  cfg.return %double : i32
}"#;
    let context = waveloom::standard_context();
    context.keep_call_sites();
    let origins = origins(&context, text, Language::Mlir, Some(Level::Cfg));
    let places = |name| -> Vec<String> {
        named(&origins, name).places().map(|it| format!("{it} {}", it.function.unwrap_or("?"))).collect()
    };
    assert_eq!(places("%n"), ["input:2:37 k"]);
    assert_eq!(places("lane"), ["ids.py:3:4 ?", "k.py:9:2 ?"]);
    assert_eq!(places("%double"), ["input:9:13 twice", "input:4:8 k"]);
    assert_eq!(source_text(&context, named(&origins, "%n").place.file, &[]).unwrap(), text);
}

#[test]
fn a_named_file_is_read_only_with_its_checksum_or_in_a_trusted_directory() {
    // RFC 1321 gives it.
    const MD5_OF_ABC: &str = "900150983cd24fb0d6963f7d28e17f72";
    let (context, root) = (Context::new(), tempfile::tempdir().unwrap());
    let inner = root.path().join("inner");
    fs::create_dir(&inner).unwrap();
    for (name, text) in [("k.cl", "abc"), ("other", "abd"), ("inner/k.py", "a\r\nb")] {
        fs::write(root.path().join(name), text).unwrap();
    }
    let directory = root.path().to_str().unwrap();
    let read = |name, md5, trusted: &[_]| source_text(&context, File { name, directory, md5 }, trusted);
    assert_eq!(read("k.cl", Some(MD5_OF_ABC), &[]).unwrap(), "abc");
    assert_eq!(read("moved/k.cl", Some(MD5_OF_ABC), &[root.path().into()]).unwrap(), "abc");
    assert_eq!(read("other", Some(MD5_OF_ABC), &[root.path().into()]), None);
    assert_eq!(read("inner", Some(MD5_OF_ABC), &[]), None);
    assert_eq!(read("k.cl", None, &[]), None);
    let trusted = [inner];
    assert_eq!(read("inner/k.py", None, &trusted).unwrap(), "a\nb");
    assert_eq!(read("inner/../other", None, &trusted), None);
}

#[test]
fn damaged_debug_information_gives_some_origin_for_every_position() {
    let code: String = DEBUG_INFO.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
    let (pieces, mut rng) =
        (code.split_inclusive([' ', '\n', '(', '!', '"', '%']).collect::<Vec<_>>(), Rng::with_seed(1));
    let context = waveloom::standard_context();
    let mut compiler =
        Compiler::new(&context, &waveloom::standard_passes(), CompileOptions::default()).unwrap();
    for _ in 0..150 {
        let mut pieces = pieces.clone();
        for _ in 0..rng.usize(1..8) {
            let (here, there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            pieces[here] = ["", "é", pieces[there], pieces[there]][rng.usize(..4)];
        }
        let source = context.add_source("input", pieces.concat()).unwrap();
        if let Err(error) = compiler.read(source, Language::LlvmIr) {
            assert!(error.render(&context).starts_with("input:"));
        }
        let mut starts = source.text.match_indices("  ").map(|(at, _)| source.loc(at + 2));
        assert!(starts.all(|loc| context.origin(loc).is_some_and(|origin| origin.place.line > 0)));
    }
}
