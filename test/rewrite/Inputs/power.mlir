func.func @f(%z: !cx.number) -> f32 {
  %one = cx.pow %z, 0
  %norm = cx.norm %one
  return %norm : f32
}
