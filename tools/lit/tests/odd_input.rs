//! FileCheck on input that is odd, huge or broken: a verdict or a located error, and soon.

use waveloom_lit::filecheck::{Options, check};

fn verdict(checks: &str, input: &str) -> Result<(), String> {
    check(checks, input, &Options::default()).map_err(|error| error.to_string())
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let checks = "CHECK: {{^}}a{{$}}\nCHECK-NEXT: b\nCHECK-EMPTY:\n";
    let dressed = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(verdict(dressed(checks).trim_end(), &dressed("a\nb\n\nc")), Ok(()));
    assert_eq!(verdict(&checks.replace('\n', "\r"), "a\rb\r\rc"), Ok(()));
    assert!(verdict("CHECK-NOT: b\rCHECK: a\r", "b a").is_err());
    assert_eq!(verdict(&dressed(checks), &dressed("a\nx\nb\n")), verdict(checks, "a\nx\nb\n"));
}

#[test]
fn a_long_line_is_matched_soon_and_clipped_in_the_report() {
    let input = "ab ".repeat(50_000) + "end\n";
    assert_eq!(verdict("CHECK: {{.*}}a{{.*}}b[[REST:.*]]end", &input), Ok(()));
    let report = verdict("CHECK: a{{.*}}b{{.*}}absent", &input).unwrap_err();
    assert!(report.len() < 2000, "{} bytes", report.len());
}

#[test]
fn limits_are_reported() {
    let nested = |inner: &str| format!("{}{inner}{}", "(".repeat(10_000), ")".repeat(10_000));
    for (pattern, problem) in [
        (format!("[[#{}]]", nested("1")), "parentheses nest more than 32 deep"),
        (format!("{{{{{}}}}}", nested("a")), "invalid regular expression"),
        ("{{((a{255}){255}){255}b}}".into(), "too large"),
        ("[[#N:]]".into(), "does not fit in 128 bits"),
        ("[[#div(1,0)]]".into(), "divides by zero"),
    ] {
        let report = verdict(&format!("CHECK: {pattern}"), &"9".repeat(50)).unwrap_err();
        assert!(report.contains(problem) && report.contains("<checks>:1:8"), "{report}");
    }
    assert_eq!(verdict("CHECK-COUNT-2000000000: {{x?}}", "xa"), Ok(()));
}

#[test]
fn every_failure_of_random_text_is_reported() {
    const TOKENS: &[&str] = &[
        "\nCHECK:",
        "\nCHECK-NEXT:",
        "\nCHECK-NOT:",
        "\nCHECK-DAG:",
        "\nCHECK-EMPTY:",
        "{{.}}",
        "{{$}}",
        "[[X:.]]",
        "[[X]]",
        "{{",
        "}}",
        "[[",
        "]]",
        "[",
        "#",
        "\\",
        "é",
        "漢",
        "a",
        "1",
        " ",
        "\t",
        "\n",
        "\r",
        "\0",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut text =
        |tokens: &[&str]| (0..rng.usize(..8)).map(|_| tokens[rng.usize(..tokens.len())]).collect::<String>();
    for _ in 0..3000 {
        let (checks, input) = (format!("CHECK: {}", text(TOKENS)), text(&TOKENS[16..]));
        if let Err(report) = verdict(&checks, &input) {
            assert!(report.contains("<checks>:") || input.is_empty(), "{checks:?} on {input:?}: {report}");
        }
    }
}
