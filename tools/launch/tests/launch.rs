//! Reading, checking and writing launch files, and the memory they are bound to.

use waveloom_launch::{Access, Bindings, Bound, Launch, MemoryError, round_to_f16};

fn file(arguments: &str) -> String {
    format!("{{\"kernel\": \"k\", \"grid\": [2, 1, 1], \"block\": [64, 1, 1], \"args\": [\n{arguments}]}}")
}

fn error(text: &str) -> String {
    Launch::parse(text).unwrap_err().to_string()
}

fn check(argument: &str) -> Result<usize, String> {
    let launch = Launch::parse(&file(argument)).unwrap();
    launch.check(&launch.bind()).map_err(|mismatches| mismatches.to_string())
}

fn address(bindings: &Bindings, argument: usize) -> u64 {
    let Bound::Buffer(address) = bindings.arguments[argument] else { panic!("not a buffer") };
    address
}

#[test]
fn bad_arguments_are_located() {
    for (argument, expected) in [
        (r#"{"type": "u8", "value": 256}"#, "2:25: expected an integer from 0 to 255 for u8, found 256"),
        (r#"{"type": "i8", "buffer": [1, 1.5]}"#, "2:30: expected an integer from -128 to 127 for i8"),
        (r#"{"type": "f16", "value": 1e5}"#, "2:26: expected a number in the range of f16"),
        (r#"{"type": "int", "value": 1}"#, "2:10: expected a type (i8, u8,"),
        (r#"{"value": 1}"#, "2:1: this argument needs a \"type\""),
        (r#"{"type": "u8"}"#, "2:1: an argument needs exactly one of"),
        (r#"{"type": "u8", "cuont": 1}"#, "2:22: unknown field `cuont`"),
        (
            r#"{"type": "u8", "count": 2, "expect": [1]}"#,
            "2:38: \"expect\" has 1 values, but the buffer has 2",
        ),
        (r#"{"type": "u8", "count": 1, "ulp": 1}"#, "2:35: a tolerance needs \"expect\""),
        (r#"{"type": "u64", "count": 18446744073709551615}"#, "2:26: the buffers together may have at most"),
        (r#"{"local_bytes": 65537}"#, "2:17: expected a size, an integer from 0 to 65536"),
        (r#"{"type": "u8" "count": 1}"#, "2:15: expected `,` or `}`"),
        ("7", "2:1: expected an argument"),
    ] {
        let message = error(&file(argument));
        assert!(message.starts_with(expected), "{argument}: {message}");
    }
}

#[test]
fn bad_headers_are_located() {
    assert_eq!(error(""), "1:1: expected a launch, which is a JSON object");
    assert_eq!(error(r#"{"new": 1, "version": 2}"#), "1:23: version 2 is too new: the latest known is 1");
    assert_eq!(
        error(&file("").replace("64, 1", "64, 32")),
        "1:45: a block of 2048 is over the limit of 1024"
    );
    assert!(error(&file("").replace("[2,", "[0,")).starts_with("1:26: expected a grid size"));
    assert!(error(&file(&"[".repeat(100_000))).starts_with("2:"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = file(r#"{"type": "u8", "value": [1, 2]}"#);
    assert_eq!(Launch::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Launch::parse(&text));
    assert_eq!(Launch::parse(&text.replacen('{', "{\"version\": 1, ", 1)), Launch::parse(&text));
}

#[test]
fn tolerances_hold_up_to_their_bound() {
    for (fields, passes) in [
        (r#""u64", "buffer": [18446744073709551615], "expect": [18446744073709551614]"#, false),
        (r#""f32", "buffer": [-0.0, "nan", 3], "expect": [0, "nan", null]"#, true),
        (r#""f32", "buffer": [1.0000002], "expect": [1], "ulp": 2"#, true),
        (r#""f32", "buffer": [1.0000002], "expect": [1], "ulp": 1"#, false),
        (r#""f32", "buffer": [1e-45], "expect": [-1e-45], "ulp": 2"#, true),
        (r#""f32", "buffer": ["inf"], "expect": [3.4028235e38], "ulp": 9"#, false),
        (r#""f64", "buffer": ["nan"], "expect": [1], "tolerance": 9"#, false),
        (r#""i8", "buffer": [-1], "expect": [1], "tolerance": 2"#, true),
        (r#""f16", "buffer": [1.5], "expect": [1], "tolerance": 0.25"#, false),
    ] {
        assert_eq!(check(&format!("{{\"type\": {fields}}}")).is_ok(), passes, "{fields}");
    }
}

#[test]
fn the_report_lists_the_first_mismatches() {
    let report =
        check(r#"{"type": "i16", "count": 11, "expect": [0, -1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}"#).unwrap_err();
    assert!(report.starts_with("10 of 11 checked values differ"), "{report}");
    assert!(report.contains("\n  argument 0, element 1: got 0, expected -1\n"), "{report}");
    assert!(report.ends_with("and 2 more"), "{report}");
}

#[test]
fn written_files_read_back_with_the_final_contents() {
    let others = r#"{"type": "f32", "buffer": [0.1, "-inf", 1e-45, -0.0], "expect": [null, 1, 2, "nan"], "ulp": 3},
        {"type": "f16", "value": [0.1, 65504]}, {"type": "u8", "value": 7}, {"local_bytes": 16}"#;
    let launch = Launch::parse(&file(&format!(r#"{{"type": "i64", "count": 1}}, {others}"#))).unwrap();
    let mut bindings = launch.bind();
    bindings.memory.write(address(&bindings, 0), &(i64::MIN + 1).to_le_bytes()).unwrap();
    let expected = file(&format!(r#"{{"type": "i64", "buffer": [-9223372036854775807]}}, {others}"#));
    assert_eq!(Launch::parse(&launch.to_json(&bindings)).unwrap(), Launch::parse(&expected).unwrap());
}

#[test]
fn memory_refuses_what_is_outside_a_segment_or_read_only() {
    let mut bindings = Launch::parse(&file(r#"{"type": "u32", "count": 2}"#)).unwrap().bind();
    let buffer = address(&bindings, 0);
    let memory = &mut bindings.memory;
    let table = memory.map("the table", vec![1, 2], Access::ReadOnly);
    assert_eq!(memory.read(table + 1, 1), Ok(&[2][..]));
    assert!(matches!(memory.write(table, &[0]), Err(MemoryError::ReadOnly { .. })));
    assert!(matches!(memory.read(buffer + 5, 4), Err(MemoryError::OutOfBounds { offset: 5, length: 8, .. })));
    assert!(matches!(memory.write(buffer - 1, &[0; 2]), Err(MemoryError::OutOfBounds { offset: -1, .. })));
    for stray in [0, buffer & 0xffff_ffff, u64::MAX] {
        assert!(matches!(memory.read(stray, 1), Err(MemoryError::Unmapped { .. })));
    }
}

#[test]
fn f16_is_rounded_once() {
    let tie = 1.0 + 2f64.powi(-11);
    assert_eq!([tie - 1e-12, tie, tie + 1e-12].map(round_to_f16), [0x3c00, 0x3c00, 0x3c01]);
    assert_eq!([1e300, -1e-300].map(round_to_f16), [0x7c00, 0x8000]);
}
