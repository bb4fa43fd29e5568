// Planning compares each value on a nest's edges with the others, so a nest that passes on too many is left alone.
// DEFINE: %{merge} = waveloom opt --pass-pipeline='builtin.module(cfg.func(merge-cfg))'
// RUN: %{merge} %s | not grep cond_br
// RUN: awk '/^  cfg.*\^end/ { for (i = 0; i < 128; i++) sub(/ : /, ", %%id : i32, ") } \
// RUN:   /^\^end/ { for (i = 0; i < 128; i++) sub(/\):/, ", %%more" i ": i32):") } { print }' %s > %t.mlir
// RUN: %{merge} %t.mlir | grep cond_br
cfg.func @wide(%out: !cfg.ptr<global>) attributes {kernel} {
  %id = cfg.local_id x
  %nine = arith.constant 9 : i32
  %a = arith.cmpi ult, %id, %nine : i32
  cfg.cond_br %a, ^arm, ^end(%id : i32)
^arm:
  %sum = arith.addi %id, %nine : i32
  cfg.br ^end(%sum : i32)
^end(%result: i32):
  cfg.store %result, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
