; A `readonly` copy keeps its value when the original is written.
; RUN: waveloom run %s --launch %S/Inputs/byval.launch.json

target triple = "nvptx64-nvidia-cuda"

define internal i32 @old(ptr readonly byval(i32) %copy, ptr %original) {
  store i32 9, ptr %original
  %value = load i32, ptr %copy
  ret i32 %value
}

define ptx_kernel void @k(ptr %out) {
  %value = call i32 @old(ptr byval(i32) %out, ptr %out)
  %second = getelementptr i32, ptr %out, i64 1
  store i32 %value, ptr %second
  ret void
}
