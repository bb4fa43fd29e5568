; Variables that hold addresses, some before their targets and one its own.
;
; DEFINE: %{run} = waveloom run %s --launch %S/Inputs/pointers.launch.json --verify-each
; RUN: %{run} && %{run} --on interpreter
; RUN: waveloom compile %s --emit cfg | waveloom run - --launch %S/Inputs/pointers.launch.json

%node = type { i32, ptr, i32 }
@first = addrspace(1) externally_initialized global %node { i32 1, ptr addrspacecast (ptr addrspace(1) @last to ptr), i32 2 }
@last = addrspace(1) global %node { i32 3, ptr addrspacecast (ptr addrspace(1) @last to ptr), i32 0 }
@table = addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
@zeros = addrspace(1) global [2 x i32] zeroinitializer
@cursors = addrspace(4) constant { ptr addrspace(4), i64, ptr addrspace(5) } {
  ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @table, i64 2),
  i64 ptrtoint (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @zeros, i64 -4) to i64),
  ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))
}
@__hip_cuid_0 = addrspace(1) global i8 0
@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr addrspacecast (ptr addrspace(1) @__hip_cuid_0 to ptr)], section "llvm.metadata"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %head = load %node, ptr addrspace(1) @first
  %to_next = extractvalue %node %head, 1
  %next = load %node, ptr %to_next
  %to_same = extractvalue %node %next, 1
  %three = load i32, ptr %to_same
  %cursors = load { ptr addrspace(4), i64, i32 }, ptr addrspace(4) @cursors
  %entry = extractvalue { ptr addrspace(4), i64, i32 } %cursors, 0
  %thirty = load i32, ptr addrspace(4) %entry
  %before = extractvalue { ptr addrspace(4), i64, i32 } %cursors, 1
  %address = add i64 %before, 4
  %zeros = inttoptr i64 %address to ptr addrspace(1)
  store i32 7, ptr addrspace(1) %zeros
  %seven = load i32, ptr addrspace(1) @zeros
  %null = extractvalue { ptr addrspace(4), i64, i32 } %cursors, 2
  %a = insertelement <4 x i32> poison, i32 %three, i32 0
  %b = insertelement <4 x i32> %a, i32 %thirty, i32 1
  %c = insertelement <4 x i32> %b, i32 %seven, i32 2
  %d = insertelement <4 x i32> %c, i32 %null, i32 3
  store <4 x i32> %d, ptr addrspace(1) %out
  ret void
}
