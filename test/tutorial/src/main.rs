use tile_tutorial::{lowering, plan, tile};

fn main() -> std::process::ExitCode {
    waveloom::Tool::new()
        .dialect(tile::dialect)
        .passes(&[plan::PASS])
        .pass_set(lowering::PASS_SET)
        .lower_with("lower-tile")
        .main()
}
