//! What only the library offers: other wave sizes, and the ops of an outside dialect.

use waveloom_core::dialect::{Arity, Dialect, OpDef, TypeConstraint, ValueDef};
use waveloom_core::{Context, Op, Opcode, Result, Type, text};
use waveloom_interpreter::{Behaviour, Decoder, Options, run};
use waveloom_launch::Launch;

/// Each of six work-items stores what the op gives.
const KERNEL: &str = "kernel.func @k(%out: memref<6xi8>) {
  %id = kernel.local_id x
  %value = toy.neighbours : i8
  kernel.store %value, %out[%id] : memref<6xi8>
  kernel.return
}";
const LAUNCH: &str =
    r#"{"kernel": "k", "grid": [1, 1, 1], "block": [6, 1, 1], "args": [{"type": "i8", "count": 6}]}"#;

/// The number of active lanes.
fn neighbours(decoder: &mut Decoder, op: Op) -> Result<()> {
    let result = decoder.result(op, 0);
    decoder.compute(result, |step, _| Some(step.active.count() as u128));
    Ok(())
}

fn output(behaviour: Option<Behaviour>, wave_size: u32) -> Result<Vec<u8>> {
    let result = ValueDef { name: "result".into(), ty: TypeConstraint::Exactly(Type::I8), arity: Arity::One };
    let mut toy =
        Dialect::new("toy", vec![OpDef { results: vec![result].into(), ..OpDef::named("neighbours") }]);
    if let Some(behaviour) = behaviour {
        let opcode = Opcode::new(toy.tag, 0);
        toy = toy.with_interface(opcode, behaviour);
    }
    let mut context = Context::new();
    waveloom_dialects::register(&mut context)?;
    context.register(toy)?;
    let (module, launch) = (text::parse(&context, "k.mlir", KERNEL)?, Launch::parse(LAUNCH).unwrap());
    let mut bindings = launch.bind();
    run(&context, &module, &launch, &mut bindings, &Options { wave_size, ..Options::default() })?;
    Ok(bindings.contents(0).to_vec())
}

#[test]
fn an_outside_op_runs_in_waves_of_any_size() {
    assert_eq!(output(Some(Behaviour(neighbours)), 64).unwrap(), [6; 6]);
    assert_eq!(output(Some(Behaviour(neighbours)), 4).unwrap(), [4, 4, 4, 4, 2, 2]);
    assert_eq!(
        output(Some(Behaviour(neighbours)), 65).unwrap_err().message(),
        "a wave has 1 to 64 lanes, not 65"
    );
}

#[test]
fn an_op_with_no_behaviour_is_refused() {
    assert_eq!(
        output(None, 64).unwrap_err().message(),
        "the interpreter does not know what 'toy.neighbours' does"
    );
}
