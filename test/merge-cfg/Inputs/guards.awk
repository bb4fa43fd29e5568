# A row of `if (n > i) p[i] = i`, in which each guard implies those before it.
BEGIN {
  print "define amdgpu_kernel void @row(ptr addrspace(1) %p, i32 %n) {"
  for (i = 0; i < count; i++) {
    printf "  %%c%d = icmp sgt i32 %%n, %d\n  br i1 %%c%d, label %%a%d, label %%b%d\n", i, i, i, i, i
    printf "a%d:\n  %%p%d = getelementptr i32, ptr addrspace(1) %%p, i32 %d\n", i, i, i
    printf "  store i32 %d, ptr addrspace(1) %%p%d\n  br label %%b%d\nb%d:\n", i, i, i, i
  }
  print "  ret void\n}"
}
