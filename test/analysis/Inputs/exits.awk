# Prints a loop with 100 exits, which meet in pairs. The test for the last exit is of `last`, and the others are uniform.
BEGIN {
    print "cfg.func @k(%u: i1, %a: i32, %b: i32) attributes {kernel} {"
    print "%id = cfg.local_id x\n%d = arith.cmpi eq, %id, %a : i32\ncfg.br ^h0"
    for (i = 0; i < 100; i++) {
        print "^h" i ": cfg.cond_br " (i == 99 ? last : "%u") ", ^e" i ", ^h" (i + 1) % 100
        print "^e" i ": cfg.br ^j" int(i / 2) "(" (i % 2 ? "%a" : "%b") " : i32)"
    }
    for (i = 0; i < 50; i++) print "^j" i "(%x" i ": i32): cfg.return"
    print "}"
}
