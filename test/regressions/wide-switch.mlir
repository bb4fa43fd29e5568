// A case is extended with zeros, so -1 in 128 bits is not the case 2^64 - 1.
// RUN: waveloom run %s --launch %S/wide-switch.launch.json --on interpreter
// RUN: waveloom run %s --launch %S/wide-switch.launch.json
cfg.func @k(%out: !cfg.ptr<global>, %minus_one: i64) attributes {kernel} {
  %wide = arith.extsi %minus_one : i64 to i128
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  cfg.switch %wide : i128, [default: ^end(%one : i32), 18446744073709551615: ^end(%two : i32)]
^end(%taken: i32):
  cfg.store %taken, %out {align = 4} : i32, !cfg.ptr<global>
  cfg.return
}
