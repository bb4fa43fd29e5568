fn main() {
    waveloom::generate(&["src/tile.loom", "src/lowering.loom"]);
}
