; RUN: waveloom opt %s --split-input-file --verify-diagnostics

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{use of undefined value '%y'}}
  %a = add i32 %x, %y
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{use of undefined label '%nowhere'}}
  br label %nowhere
b:
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{redefinition of '%x'}}
  %x = add i32 1, 2
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br label %b
b:
  br label %b
; expected-error @+1 {{redefinition of '%b'}}
b:
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{'%x' has type 'i64' here, but is defined with type 'i32'}}
  %a = add i64 %x, 1
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{expected an integer type, found 'float'}}
  %a = add float 1.0, 1.0
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{'256' is not a constant of type 'i8'}}
  %a = add i8 256, 1
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{'0.1' is not a constant of type 'float'}}
  %a = fneg float 0.1
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{cannot turn 'i32' into 'i16'}}
  %a = zext i32 %x to i16
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{names an instruction that has no result}}
  %a = store i32 %x, ptr addrspace(1) %p
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  %a = add i32 %x, 1
; expected-error @+1 {{does not end with a terminator}}
b:
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the entry block cannot be branched to}}
  br label %0
b:
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{the definition of '%a' does not dominate this use}}
  %a = add i32 %a, 1
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %t, label %j
t:
  %a = add i32 %x, 1
  br label %j
j:
  ; expected-error @+1 {{the definition of '%a' does not dominate this use}}
  %b = add i32 %a, 1
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %t, label %j
t:
  %a = add i32 %x, 1
  br label %j
j:
  ; expected-error @+1 {{the definition of '%a' does not dominate this use}}
  %b = phi i32 [ %a, %t ], [ %a, %0 ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %j, label %j
j:
  ; expected-error @+1 {{one input for each edge into its block: expected 2, found 1}}
  %a = phi i32 [ 1, %0 ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %j, label %j
j:
  ; expected-error @+1 {{different inputs from '%0'}}
  %a = phi i32 [ 1, %0 ], [ 2, %0 ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br label %j
j:
  ; expected-error @+1 {{'%j' does not branch to the block of this phi}}
  %a = phi i32 [ 1, %j ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %t, label %j
t:
  br label %j
j:
  ; expected-error @+1 {{more inputs from '%t' than there are edges}}
  %a = phi i32 [ 1, %t ], [ 1, %t ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  br label %j
j:
  %a = add i32 %x, 1
  ; expected-error @+1 {{a phi must come before}}
  %b = phi i32 [ 1, %0 ]
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{already has this case}}
  switch i32 %x, label %j [ i32 1, label %j i32 1, label %j ]
j:
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{this mask picks lane 4 of 4}}
  %a = shufflevector <2 x i8> poison, <2 x i8> poison, <1 x i32> <i32 4>
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{has no member 2}}
  %a = extractvalue { i8, i8 } undef, 2
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{'@llvm.smax.i32' is not supported with these types}}
  %a = call i32 @llvm.smax.i32(i32 %x)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{does not have the signature of '@f'}}
  call void @f(i32 %x)
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{constant memory cannot be written}}
  store i32 %x, ptr addrspace(4) null
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{expected 'void', found 'i32'}}
  ret i32 %x
b:
  ret void
}

; -----

; expected-error @+1 {{undefined attribute group '#3'}}
define void @f() #3 {
  ret void
}

; -----

define void @f(i32 %x, i1 %c, ptr addrspace(1) %p) {
  ; expected-error @+1 {{undefined metadata '!9'}}
  %a = fdiv float 1.0, 3.0, !fpmath !9
  ret void
}

; -----

; expected-error @+1 {{nesting is limited}}
%t = type { %t }
@g = addrspace(1) global %t undef
