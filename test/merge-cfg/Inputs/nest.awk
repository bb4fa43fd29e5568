# Prints a kernel with `depth` nested loops. The innermost holds two branches on one condition, and a `kind` store.
BEGIN {
    print "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c, i32 %n) {"
    for (i = 0; i < depth; i++) print "h" i ": br label %h" i + 1
    print "h" depth ": br i1 %c, label %first, label %between"
    print "first: store " kind " i32 1, ptr addrspace(1) %p\nbr label %between"
    print "between: br i1 %c, label %second, label %l" depth
    print "second: store i32 2, ptr addrspace(1) %q\nbr label %l" depth
    for (i = depth; i > 0; i--) {
        print "l" i ": %x" i " = load i32, ptr addrspace(1) %p\n%c" i " = icmp ult i32 %x" i ", %n"
        print "br i1 %c" i ", label %h" i ", label %l" i - 1
    }
    print "l0: ret void\n}"
}
