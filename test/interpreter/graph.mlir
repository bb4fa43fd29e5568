// RUN: waveloom run %s --launch %S/graph.launch.json --on interpreter

// Only edges order the nodes of a graph, so this one is written backwards. Two lanes add their id to the first argument,
// and swap the sums through private and dynamic shared memory.
dag.func @graph() attributes {shared_size = 4, private_size = 8, arguments = [
    {kind = "value", offset = 0, size = 1, align = 1},
    {kind = "global", offset = 8, size = 8, align = 4},
    {kind = "shared", offset = 16, size = 4, align = 4}]} {
  dag.root %done
  %done = dag.store %fetched, %place, %swapped {space = global, size = 4, align = 4} : !dag.chain
  %place = arith.addi %out, %wide_offset : i64
  %wide_offset = arith.extui %offset : i32 to i64
  %out = dag.pair %out_low, %out_high
  %fetched, %swapped = dag.load %waited, %flat {space = flat, size = 4, align = 4} : !dag.chain, i32
  %flat = dag.pair %other_cell, %aperture
  %aperture = dag.aperture shared
  %other_cell = arith.xori %own_cell, %four : i32
  %waited = dag.barrier %shared
  %shared = dag.store %reloaded, %own_cell, %kept {space = shared, size = 4, align = 4} : !dag.chain
  %own_cell = arith.addi %cells, %offset : i32
  %reloaded, %kept = dag.load %saved, %four {space = private, size = 1, align = 1, signed} : !dag.chain, i32
  %saved = dag.store %all, %four, %sum {space = private, size = 1, align = 1} : !dag.chain
  %sum = arith.addi %first, %id : i32
  %offset = arith.muli %id, %four : i32
  %all = dag.join %one_read, %rest_read
  %one_read, %first = dag.load %entry, %arguments {space = constant, size = 1, align = 1} : !dag.chain, i32
  %rest_read, %out_low, %out_high, %cells = dag.load %entry, %arguments
      {space = constant, size = 12, align = 8, offset = 8} : !dag.chain, i32, i32, i32
  %arguments = dag.arguments
  %entry = dag.entry
  %id = cfg.local_id x
  %four = arith.constant 4 : i32
  cfg.return
}
