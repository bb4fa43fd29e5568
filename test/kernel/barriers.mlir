// RUN: waveloom opt %s --split-input-file --verify-diagnostics

kernel.func @under_if(%n: index) {
  %me = kernel.global_id x
  // expected-note @+1 {{this condition depends on the work-item's id}}
  %inside = arith.cmpi ult, %me, %n : index
  // expected-note @+1 {{work-items part ways here}}
  kernel.if %inside {
    kernel.for %i = %n to %n step %n {
      // expected-error @+1 {{all of the group must reach this 'kernel.barrier', but it is under a condition that depends}}
      kernel.barrier
    }
  }
  kernel.return
}

// -----

kernel.func @loaded_bound(%counts: memref<?xindex>, %n: index) {
  %me = kernel.local_id x
  // expected-note @+1 {{this bound depends}}
  %count = kernel.load %counts[%me] : memref<?xindex>
  // expected-note @+1 {{part ways}}
  kernel.for %i = %n to %count step %n {
    // expected-error @+1 {{'kernel.group_reduce', but it is in a loop whose bounds depend}}
    %sum = kernel.group_reduce add %i : index
  }
  kernel.return
}

// -----

// The id arrives only in the second iteration.
kernel.func @carried(%n: index) {
  // expected-note @+1 {{part ways}}
  %last = kernel.while (%x = %n) : (index) -> index {
    // expected-error @+1 {{in a loop whose condition depends}}
    kernel.barrier
    // expected-note @+1 {{this condition depends}}
    %goes_on = arith.cmpi ult, %x, %n : index
    kernel.condition(%goes_on) %x : index
  } do {
  ^bb0(%x: index):
    %wave = kernel.wave_id
    kernel.yield %wave : index
  }
  kernel.return
}

// -----

// Only constants are stored, but not by all.
kernel.func @through_private_memory(%n: index, %yes: i1) {
  %flag = kernel.alloc : memref<i1, #kernel.private>
  %same = kernel.view %flag[] : memref<i1, #kernel.private> to memref<i1, #kernel.private>
  %me = kernel.lane_id
  %is_low = arith.cmpi ult, %me, %n : index
  kernel.if %is_low {
    kernel.store %yes, %same[] : memref<i1, #kernel.private>
  }
  // expected-note @+1 {{this condition depends}}
  %is_set = kernel.load %flag[] : memref<i1, #kernel.private>
  // expected-note @+1 {{part ways}}
  kernel.if %is_set {
    // expected-error @+1 {{under a condition}}
    kernel.barrier
  }
  kernel.return
}

// -----

kernel.func @caller() {
  // expected-note @+1 {{this condition depends}}
  %is_first = kernel.call @is_first() : () -> i1
  // expected-note @+1 {{part ways}}
  kernel.if %is_first {
    // expected-error @+1 {{must reach this 'kernel.call'}}
    kernel.call @outer() : () -> ()
  }
  kernel.return
}
kernel.func @is_first() -> i1 attributes {device} {
  %c0 = arith.constant 0 : index
  %me = kernel.local_id x
  %is_first = arith.cmpi eq, %me, %c0 : index
  kernel.return %is_first : i1
}
kernel.func @outer() attributes {device} {
  kernel.call @inner() : () -> ()
  kernel.return
}
kernel.func @inner() attributes {device} {
  // expected-note @+1 {{the call waits for the group here}}
  kernel.barrier
  kernel.return
}

// -----

kernel.func @rounds(%value: index, %count: index) attributes {device} {
  kernel.for %i = %count to %count step %count {
    // expected-note @+1 {{the call waits for the group here}}
    kernel.barrier
  }
  kernel.return
}
kernel.func @argument(%n: index) {
  // expected-note @+1 {{this argument depends}}
  %me = kernel.local_id x
  kernel.call @rounds(%me, %n) : (index, index) -> ()
  // expected-error @+1 {{an argument that decides whether the callee waits}}
  kernel.call @rounds(%n, %me) : (index, index) -> ()
  kernel.return
}

// -----

// All of these are the same throughout a group.
kernel.func @uniform(%counts: memref<?xindex>, %n: index) attributes {group_size = array<i32: 64, 1, 1>} {
  %group = kernel.group_id x
  %row = kernel.global_id y
  %me = kernel.local_id x
  %count = kernel.load %counts[%group] : memref<?xindex>
  %most = kernel.group_reduce umax %me : index
  %promised = kernel.assume_uniform %me : index
  kernel.for %i = %row to %count step %most iter_args(%own = %me) -> (index) {
    %is_early = arith.cmpi ult, %i, %promised : index
    kernel.if %is_early {
      kernel.barrier
    }
    kernel.yield %own : index
  }
  kernel.return
}

// -----

// The counter is the same for all, though the group parts and meets again in each turn.
kernel.func @loop_of_blocks(%n: index) {
  %one = arith.constant 1 : index
  %me = kernel.local_id x
  cfg.br ^turn(%one : index)
^turn(%count: index):
  %is_mine = arith.cmpi eq, %count, %me : index
  cfg.cond_br %is_mine, ^mine, ^join
^mine:
  cfg.br ^join
^join:
  %goes_on = arith.cmpi ult, %count, %n : index
  kernel.if %goes_on {
    kernel.barrier
  }
  %next = arith.addi %count, %one : index
  cfg.cond_br %goes_on, ^turn(%next : index), ^done
^done:
  kernel.return
}

// -----

kernel.func @chosen_by_a_branch(%n: index, %a: i1, %b: i1) {
  %me = kernel.local_id x
  %inside = arith.cmpi ult, %me, %n : index
  cfg.cond_br %inside, ^left, ^right
^left:
  cfg.br ^join(%a : i1)
^right:
  cfg.br ^join(%b : i1)
// expected-note @+1 {{this condition depends}}
^join(%chosen: i1):
  // expected-note @+1 {{part ways}}
  kernel.if %chosen {
    // expected-error @+1 {{all of the group must reach this 'kernel.barrier'}}
    kernel.barrier
  }
  kernel.return
}

// -----

kernel.func @passed_by_a_branch(%n: index) {
  %me = kernel.local_id x
  cfg.br ^next(%me : index)
^next(%passed: index):
  // expected-note @+1 {{this condition depends}}
  %inside = arith.cmpi ult, %passed, %n : index
  // expected-note @+1 {{part ways}}
  kernel.if %inside {
    // expected-error @+1 {{all of the group must reach this 'kernel.barrier'}}
    kernel.barrier
  }
  kernel.return
}
