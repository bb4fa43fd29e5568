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
fn nests_of_branches() {
    // Level `n` starts at block `hn` and ends at `ln`. Each shape is in LLVM IR, and then in MLIR.
    let loops = [
        "hLAST: br label %hTHIS\nlTHIS: br i1 %c, label %hTHIS, label %lLAST",
        "^hLAST: cf.br ^hTHIS\n^lTHIS: cf.cond_br %c, ^hTHIS, ^lLAST",
    ];
    let ifs = [
        "hLAST: br i1 %c, label %hTHIS, label %lLAST\nlTHIS: br label %lLAST",
        "^hLAST: cf.cond_br %c, ^hTHIS, ^lLAST\n^lTHIS: cf.br ^lLAST",
    ];
    let llvm = |level: &str, depth: usize| {
        let blocks = format!("{}h{depth}: br label %l{depth}\nl0: ret void", chain(level, depth));
        format!("define amdgpu_kernel void @k(i1 %c) {{\n{blocks}\n}}")
    };
    let mlir = |level: &str, depth: usize| {
        let blocks = format!("{}^h{depth}: cf.br ^l{depth}\n^l0: gpu.return", chain(level, depth));
        format!("gpu.module @m {{ gpu.func @k(%c: i1) kernel {{ cf.br ^h0\n{blocks} }} }}")
    };
    let sandbox = Sandbox::new();
    for ([in_llvm, in_mlir], problem) in
        [(loops, "loops may nest only 4096 deep"), (ifs, "branches may nest only 4096 deep")]
    {
        assert_refused("compile in.ll", "in.ll", &[(&llvm(in_llvm, DEEP), problem)]);
        for command in ["compile in.mlir", "compile in.mlir --target sm_80"] {
            assert_refused(command, "in.mlir", &[(&mlir(in_mlir, 4097), problem)]);
        }
        sandbox.write("in.ll", llvm(in_llvm, 4096));
        sandbox.succeeds("waveloom opt in.ll -p 'builtin.module(cfg.func(check-nesting))'");
    }
    let row_of_exits = "hLAST: br i1 %c, label %hTHIS, label %l0\nlTHIS: ret void";
    let row_of_joins = "hLAST: br i1 %c, label %lTHIS, label %orTHIS
        orTHIS: br i1 %c, label %lTHIS, label %hTHIS\nlTHIS: br label %l0";
    let other_sense = "hLAST: br i1 %c, label %orTHIS, label %lTHIS
        orTHIS: br i1 %c, label %hTHIS, label %lTHIS\nlTHIS: br label %l0";
    for row in [row_of_exits, row_of_joins, other_sense] {
        sandbox.write("in.ll", llvm(row, 5000));
        sandbox.succeeds("waveloom opt in.ll -p 'builtin.module(cfg.func(check-nesting))'");
    }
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

/// Writes `in.ll`, with a kernel of one buffer `%p` and a function `@f`, and `in.json`, with the rest of that buffer.
fn kernel_and_launch([kernel, function]: [&str; 2], [grid, block]: [u32; 2], buffer: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let text = format!(
        "target triple = \"amdgcn-amd-amdhsa\"
        define void @f(ptr addrspace(1) %p) {{\n{function}\nret void\n}}
        define amdgpu_kernel void @k(ptr addrspace(1) %p) {{\n{kernel}\nret void\n}}"
    );
    sandbox.write("in.ll", text);
    let shape = format!(r#""grid": [{grid}, 1, 1], "block": [{block}, 1, 1]"#);
    sandbox.write("in.json", format!(r#"{{"kernel": "k", {shape}, "args": [{{"type": {buffer}}}]}}"#));
    sandbox
}

const STORE: &str = "store i8 7, ptr addrspace(1) %p";

#[test]
fn a_run_within_the_limits_that_does_not_fit() {
    let private = |bytes: u32| {
        format!(
            "%a = alloca [{bytes} x i8], addrspace(5)
            %i = load i32, ptr addrspace(1) %p
            %j = sub i32 {}, %i
            %q = getelementptr i8, ptr addrspace(5) %a, i32 %j
            store volatile i8 1, ptr addrspace(5) %q
            call void @llvm.amdgcn.s.barrier()",
            bytes - 1
        )
    };
    let (large, small, call) =
        (&*private(1_000_000), &*private(130_000), "call void @f(ptr addrspace(1) %p)");
    let strided = "%g = call i32 @llvm.amdgcn.workgroup.id.x()
        %l = call i32 @llvm.amdgcn.workitem.id.x()
        %q = getelementptr [1024 x [256 x i8]], ptr addrspace(1) %p, i32 %g, i32 %l
        store i8 1, ptr addrspace(1) %q";
    for (code, shape, bytes, options, what) in [
        ([STORE, ""], [1, 1], 100_000_000, "--check-each", "another copy of the launch's buffers"),
        ([STORE, ""], [1, 1], 100_000_000, "--on cuda --target sm_80", "the GPU's copy"),
        ([large, ""], [1, 1024], 4, "--on interpreter", "the work-items' values and private memory"),
        ([large, ""], [1, 1024], 4, "--write-profile out", "the work-items' values and private memory"),
        ([call, large], [1, 1024], 4, "--check-each", "the work-items' values and private memory"),
        ([small, ""], [1, 1024], 4, "", "the work-items' private memory"),
        ([strided, ""], [380, 1024], 100_000_000, "", "the simulator's copy"),
    ] {
        let sandbox = kernel_and_launch(code, shape, &format!(r#""u8", "count": {bytes}"#));
        let report =
            sandbox.fails(&format!("ulimit -v 300000; waveloom run in.ll --launch in.json {options}"));
        assert!(report.contains(&format!("there is not enough memory for {what}")), "{options}: {report}");
        assert!(!report.contains("fault"), "{options}: {report}");
    }
}

#[test]
fn a_comparison_that_does_not_fit_is_inconclusive() {
    let fill = "%l = call i32 @llvm.amdgcn.workitem.id.x()
        br label %loop
        loop:
        %i = phi i32 [0, %0], [%next, %loop]
        %q = getelementptr [64 x <4 x i32>], ptr addrspace(1) %p, i32 %i, i32 %l
        store volatile <4 x i32> zeroinitializer, ptr addrspace(1) %q
        %next = add i32 %i, 1
        %more = icmp ult i32 %next, 10000
        br i1 %more, label %loop, label %end
        end:";
    let sandbox = kernel_and_launch([fill, ""], [1, 1], r#""u8", "count": 1"#);
    let report =
        String::from_utf8(sandbox.run("ulimit -v 200000; waveloom diff in.ll in.ll").stdout).unwrap();
    assert!(report.contains("inconclusive") && report.contains("there is not enough memory"), "{report}");
}

#[test]
fn a_launch_file_takes_little_more_room_than_its_text() {
    let count = 5_000_000;
    let sandbox =
        kernel_and_launch([STORE, ""], [1, 1], &format!(r#""u8", "buffer": [{}1]"#, "1,".repeat(count)));
    sandbox.succeeds("ulimit -v 150000; waveloom run in.ll --launch in.json --output out.json");
    let end = format!("[7{}]}}\n]}}\n", ", 1".repeat(count));
    assert!(sandbox.read("out.json").ends_with(end.as_bytes()));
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
