//! What each `--help` ends with.

pub const OVERVIEW: &str = "Examples:
  waveloom compile kernel.ll -o kernel.hsaco
  waveloom run kernel.mlir --launch kernel.launch.json
  waveloom opt in.mlir --canonicalize --cse

'waveloom COMMAND --help' has more.";

pub const COMPILE: &str = "Examples:
  waveloom compile kernel.ll                          writes kernel.hsaco
  waveloom compile kernel.cl --emit asm --target gfx90a
  waveloom compile kernel.mlir --target sm_90         writes kernel.ptx
  waveloom compile kernel.hip --max-vgprs 64 --remarks";

pub const RUN: &str = "Examples:
  waveloom run kernel.mlir --launch kernel.launch.json
  waveloom run kernel.ll --launch kernel.launch.json --on interpreter --output results.json
  waveloom run kernel.mlir --launch kernel.launch.json --check-each
  waveloom run kernel.hsaco --launch kernel.launch.json --stats -";

pub const DIFF: &str = "Examples:
  waveloom diff llc.hsaco kernel.ll
  waveloom diff old.hsaco new.hsaco --kernel saxpy --json";

pub const EXPLAIN: &str = "Examples:
  waveloom explain kernel.hip --html report.html
  waveloom explain new.hsaco --baseline old.hsaco --json";

pub const OPT: &str = "Each pass and pipeline is an option too; --list-passes names them.
An option may have one dash or two.

Examples:
  waveloom opt in.mlir --canonicalize=\"top-down=true\" --cse
  waveloom opt kernel.ll --pass-pipeline='builtin.module(cfg.func(merge-cfg))' --remarks
  waveloom opt toy.mlir --rules toy.loom --lower-toy";

pub const PROVE: &str = "Examples:
  waveloom prove my-rules.loom
  waveloom prove my-rules.loom --widths 1-64 --effort 10 --json
  waveloom prove --only select-gcn:v_mad";

pub const REDUCE: &str = "Examples:
  waveloom reduce kernel.ll -- waveloom compile -o /dev/null
  waveloom reduce kernel.ll --match 'Cannot select' -- llc -mcpu=gfx942 {} -o /dev/null
  waveloom reduce in.mlir -o small.mlir -j 4 --test interesting.sh";

pub const REFERENCE: &str = "Examples:
  waveloom reference arith.addi canonicalize
  waveloom reference --rules toy.loom -o docs";

pub const LIT: &str = "Examples:
  waveloom lit test
  waveloom lit test --filter 'select|schedule' -v
  waveloom lit test/fold.mlir --bless";

pub const COMPLETIONS: &str = "Examples:
  waveloom completions bash > ~/.local/share/bash-completion/completions/waveloom
  waveloom completions zsh > ~/.zfunc/_waveloom
  waveloom completions fish > ~/.config/fish/completions/waveloom.fish";
