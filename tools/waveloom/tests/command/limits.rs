//! Input past the limits of docs/limits.md is refused, with its place, in 1 GB of memory.

use crate::{LAUNCH, Sandbox};

const DEEP: usize = 100_000;

/// In `outline`, `«open|middle|close»` stands for `depth` opens, the middle, and as many closes.
fn nest(outline: &str, depth: usize) -> String {
    let Some((before, rest)) = outline.split_once('«') else { return outline.into() };
    let (inside, after) = rest.split_once('»').unwrap();
    let [open, middle, close] = inside.split('|').collect::<Vec<_>>()[..] else { panic!("{outline}") };
    format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth))
}

/// The line once for each level, with `THIS` and `LAST` for the numbers of that level and the one before.
fn chain(line: &str, levels: usize) -> String {
    let fill = |last: usize| line.replace("THIS", &(last + 1).to_string()).replace("LAST", &last.to_string());
    (0..levels).map(|last| fill(last) + "\n").collect()
}

/// `command` reads the file `name`. Each case has an outline of its text, and a part of the message.
fn assert_refused(command: &str, name: &str, cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    for (outline, problem) in cases {
        sandbox.write(name, nest(outline, DEEP));
        let report = sandbox.fails(&format!("ulimit -v 1000000; waveloom {command}"));
        let is_located = report.split(name).skip(1).any(|after| after.starts_with(':'));
        assert!(report.contains(problem) && is_located && report.len() < 4000, "{outline:.200}: {report}");
    }
}

#[test]
fn mlir() {
    let attribute = |text: &str| format!("module attributes {{a.b = {text}}} {{}}");
    let kernel = |globals: &str, body: &str| {
        format!("gpu.module @m {{ {globals} gpu.func @k(%f: f32) kernel {{ {body}\ngpu.return }} }}")
    };
    let sines = "cfg.func @k(%p: !cfg.ptr<global>) attributes {kernel} {
        %v = cfg.load %p {align = 4} : !cfg.ptr<global> -> vector<65535xf32>
        %s = math.sin %v : vector<65535xf32>
        cfg.store %s, %p {align = 4} : vector<65535xf32>, !cfg.ptr<global>
        cfg.return }";
    let globals =
        "memref.global @a : memref<99xi8> = dense<1> memref.global @b : memref<268435456xi8> = dense<1>";
    let uses = "%a = memref.get_global @a : memref<99xi8> %b = memref.get_global @b : memref<268435456xi8>";
    let too_deep = "may nest only 256 deep";
    let cases: &[(&str, &str)] = &[
        ("«module {||}»", too_deep),
        (&attribute("«tuple<|i1|>»"), too_deep),
        (&attribute("«[||]»"), too_deep),
        (&attribute("dense<«[|1|]»> : tensor<1xi8>"), too_deep),
        (&attribute("affine_map<(i) -> («(|i|)»)>"), too_deep),
        (&attribute("#gpu.undeclared«<||>»"), too_deep),
        ("module {} loc(«fused[|unknown|]»)", too_deep),
        (&format!("#a0 = 0\n{}", chain("#aTHIS = [#aLAST]", 300)), too_deep),
        (&format!("#a0 = 0\n{}", chain("#aTHIS = [#aLAST, #aLAST]", 64)), "at most 1 GiB of text"),
        (&attribute("vector<«1x|f32|»>"), "at most 256 dimensions"),
        (&attribute("«9||» : i999999"), "at most 20000 digits"),
        ("«a||»", "unknown op"),
        (&kernel(globals, uses), "268435456 bytes in all"),
        (&kernel("", "%a = memref.alloca() : memref<4000000000xf32>"), "under 4 GiB"),
        (
            &kernel("", &format!("scf.forall ({}%i) in ({}2) {{}}", chain("%iTHIS,", 256), "2,".repeat(256))),
            too_deep,
        ),
        (sines, "more than 1024 lanes"),
        ("module {", "found the end of the input"),
    ];
    assert_refused("compile in.mlir", "in.mlir", cases);
}

#[test]
fn llvm_ir() {
    let kernel = |body: &str| format!("define amdgpu_kernel void @k(ptr %p) {{\n{body}\nret void\n}}\n");
    let table = |name| {
        format!("@{name} = addrspace(1) global {{i8, [200000000 x i8]}} {{i8 1, [200000000 x i8] undef}}\n")
    };
    let too_deep = "nesting is limited to 64 levels";
    let cases: &[(&str, &str)] = &[
        (&kernel("load «[1 x |i8|]», ptr %p"), too_deep),
        ("%t = type «[1 x |i8|]»", too_deep),
        (&kernel("store i8 «add (i8 1, i8 |1|)», ptr %p"), too_deep),
        (&kernel("store i8 1, ptr %p, !a «!{||}»"), too_deep),
        ("!0 = «!{||}»", too_deep),
        (&kernel("load <4000000000 x i8>, ptr %p"), "the range is 1 to 256"),
        (&kernel("load i8000000, ptr %p"), "limited to 128 bits"),
        (&kernel("load [4000000000 x i8], ptr %p"), "limited to 256 parts"),
        (&kernel("alloca i64, i64 4000000000000000000, addrspace(5)"), "limited to 268435456 bytes"),
        (&(table("a") + &table("b")), "268435456 bytes in all"),
        ("define void @k(ptr", "found the end of the file"),
    ];
    assert_refused("compile in.ll", "in.ll", cases);
}

#[test]
fn rules() {
    let pipelines =
        |spec: &str| format!("pipeline p0 = \"\"\n{}", chain(&format!("pipeline pTHIS = \"{spec}\""), 70));
    let choices = ["a", "b", "c", "d"].map(|name| format!("{name}: i8 | i16 | i32 | i64 | index"));
    let wide =
        format!("arith.subi(arith.subi({}), arith.subi({}))", choices[..2].join(","), choices[2..].join(","));
    let cases: &[(&str, &str)] = &[
        ("rule r: arith.subi(x, y) => «arith.subi(x, |y|)»", "more than 64 deep"),
        ("rule r: arith.subi(x, y) => «const<!a.b<1, 2>> |1|»", "more than 64 deep"),
        ("«for (a) in (b) {||}»", "more than 64 deep"),
        (&nest("«for (a) in (b), (c) {||}»", 40), "more than 20000 items"),
        (&nest("rule r: arith.subi(x, y) => «const (|1 +|)»", 30), "expected"),
        (&nest("rule r: arith.subi(x, y) if «1, |1|» => x", 64), "at most 64 conditions"),
        (&chain(&format!("rule rTHIS: {wide} => a"), 200), "more than 500000 checks"),
        (&format!("dialect d {}", chain("family fTHIS()", 300)), "at most 256 families"),
        (&pipelines("pLAST,pLAST"), "at most 10000 steps"),
        (&pipelines("repeat(pLAST)"), "more than 64 deep"),
        ("rule r: arith.subi(x,", "expected"),
    ];
    assert_refused("opt k.mlir --rules in.loom", "in.loom", cases);
}

#[test]
fn pipelines() {
    let cases: &[(&str, &str)] = &[
        ("«any(||)»", "only 32 deep"),
        (&nest("inline{default-pipeline=«a(||»=}", 31), "expected"),
        ("repeat{max-iterations=99999999999999999999}(cse)", "a whole number"),
        ("composite-fixed-point-pass{pipeline=cse name='a',\"b\"}", "both kinds of quote"),
        ("builtin.module(cse", "expected"),
    ];
    assert_refused("opt k.mlir -p @in.txt", "in.txt", cases);
}

#[test]
fn checks_and_run_lines() {
    let (definitions, repeats) = (chain("[[ATHIS:.*]]", 9), chain("[[ATHIS]]", 9));
    let guesses = format!("CHECK: {{{{^}}}}{definitions}{repeats}{{{{$}}}}").replace('\n', "");
    let cases: &[(&str, &str)] = &[
        ("CHECK: [[#«(|1|)»]]", "more than 32 deep"),
        (&nest("CHECK: {{«(|a|)»}}", 5000), "invalid regular expression"),
        ("CHECK: {{a{4000000000} }}", "too large"),
        (&guesses, "too many ways"),
        ("CHECK: [[A:a", "never closed"),
    ];
    assert_refused("filecheck in.txt < k.mlir", "in.txt", cases);
    let cases = [
        ("RUN: :\nREQUIRES: «({{)}}&&|a|)»", "more than 32 deep"),
        ("RUN: «%if a %{||%}»", "more than 16 deep"),
        ("RUN: echo 'a", "cannot read the command"),
    ];
    assert_refused("lit in.test", "in.test", &cases);
}

#[test]
fn launch_files_and_profiles() {
    let launch =
        |argument| format!(r#"{{"kernel": "k", "grid": [1,1,1], "block": [1,1,1], "args": [{argument}]}}"#);
    let cases: &[(&str, &str)] = &[
        (&launch("«[||]»"), "expected an argument"),
        (&launch(r#"{"type": "u8", "count": 4000000000}"#), "at most 1073741824 bytes"),
        (&launch(r#"{"type": "u8", "count": 800000000}"#), "not enough memory"),
        (&LAUNCH[..LAUNCH.len() / 2], "EOF"),
    ];
    assert_refused("run k.mlir --launch in.json", "in.json", cases);
    let cases = [
        (r#"{"format": "waveloom-profile", "version": 1, "functions": «[||]»}"#, "invalid type"),
        (r#"{"format": "waveloom-profile", "#, "EOF"),
    ];
    assert_refused("compile k.mlir --profile in.json", "in.json", &cases);
}

#[test]
fn a_truncated_code_object() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("waveloom compile k.mlir");
    let whole = sandbox.read("k.hsaco");
    assert!((0..whole.len()).all(|end| waveloom_sim::CodeObject::parse(&whole[..end]).is_err()));
    sandbox.write("cut.hsaco", &whole[..whole.len() - 1]);
    assert!(sandbox.fails("waveloom run cut.hsaco --launch k.json").contains("cut.hsaco: bad code object"));
}

#[test]
fn a_variable_within_the_limit_that_does_not_fit() {
    let (sandbox, ty) = (Sandbox::new(), "memref<260000000xi8>");
    let kernel = format!("gpu.func @k() kernel {{ %g = memref.get_global @g : {ty} gpu.return }}");
    sandbox.write("in.mlir", format!("gpu.module @m {{ memref.global @g : {ty} = dense<1> {kernel} }}"));
    let list = "[260000000 x i8]";
    sandbox
        .write("in.ll", format!("@g = addrspace(1) global {{{list}, i8}} {{{list} zeroinitializer, i8 1}}"));
    for (kibibytes, command) in [
        (250_000, "compile in.mlir"),
        (250_000, "compile in.ll"),
        (500_000, "compile in.mlir"),
        (750_000, "diff in.mlir in.mlir"),
    ] {
        let report = sandbox.fails(&format!("ulimit -v {kibibytes}; waveloom {command}"));
        assert!(report.contains("there is not enough memory"), "{command}: {report}");
    }
}

#[test]
fn explain_counts_no_registers_for_what_will_be_refused() {
    let product = "%w = arith.index_cast %i : index to i16777215 %p = arith.muli %w, %w : i16777215
        %n = arith.trunci %p : i16777215 to i8 kernel.store %n, %y[%i] : memref<?xi8>";
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.mlir",
        format!("kernel.func @k(%y: memref<?xi8>, %i: index) {{ {product} kernel.return }}"),
    );
    assert!(sandbox.fails("ulimit -t 1; waveloom explain in.mlir").contains("i16777215 is not supported"));
}

#[test]
fn a_cap_on_memory_leaves_room_for_one_thread() {
    let sandbox = Sandbox::new();
    sandbox
        .write("alone.sh", "cd $(dirname $0); mkdir lock || touch overlap; sleep 0.05; rmdir lock; exit $1");
    for name in ["a.test", "b.test"] {
        sandbox.write(name, "RUN: sh %S/alone.sh 0");
    }
    sandbox.write("lines.mlir", "a\nb\nc\nd\n");
    sandbox.write("whole.sh", "sh ./alone.sh 0; cmp -s $1 lines.mlir");
    for command in ["lit a.test b.test", "reduce lines.mlir --lines -j 2 --test /bin/sh --test-arg whole.sh"]
    {
        sandbox.succeeds(&format!("ulimit -v 500000; waveloom {command}; test ! -e overlap"));
    }
}
