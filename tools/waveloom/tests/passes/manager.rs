//! The pass manager, with passes defined as an outside crate would define them.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use waveloom::dialects::{cfg, dag};
use waveloom::pass::{
    Analyses, Analysis, Event, Moment, OptionDef, OptionKind, PassContext, PassDef, Pipeline, PipelineDef,
    Preserved, Registry, Remarks, RunOptions, Workers,
};
use waveloom::text::{self, PrintOptions};
use waveloom::{Context, Result, Unit, bail, standard_context};

/// Its value is new each time that it is computed.
struct Stamp(u64);

impl Analysis for Stamp {
    const NEEDS: Preserved = Preserved::ControlFlow;

    fn compute(_: &Context, _: &Unit, _: &mut Analyses) -> Stamp {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Stamp(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

const fn pass(
    name: &'static str,
    create: fn(&waveloom::pass::Options) -> Box<dyn waveloom::pass::Pass>,
) -> PassDef {
    PassDef { name, summary: "", anchor: Some(cfg::FUNC), options: &[], create }
}

const PASSES: &[PassDef] = &[
    pass("lower", |_| {
        Box::new(|unit: &mut Unit, _: &mut PassContext<'_>| {
            unit.opcode = dag::FUNC;
            Ok(Preserved::Nothing)
        })
    }),
    pass("break", |_| {
        Box::new(|unit: &mut Unit, _: &mut PassContext<'_>| {
            unit.body.add_block(waveloom::Body::ROOT);
            Ok(Preserved::Nothing)
        })
    }),
    pass("refuse-odd", |_| {
        Box::new(|unit: &mut Unit, pass: &mut PassContext<'_>| match unit.name(pass.context) {
            name if name.ends_with(['1', '3', '5', '7', '9']) => bail!(unit.loc, "{name} is odd"),
            _ => Ok(Preserved::Everything),
        })
    }),
    PassDef {
        anchor: None,
        options: &[
            OptionDef { name: "key", summary: "", kind: OptionKind::Choice(&["a", "b", "c"]) },
            OptionDef { name: "keep", summary: "", kind: OptionKind::Bool(true) },
        ],
        ..pass("stamp", |options| {
            let (key, keep) = (options.choice("key"), options.bool("keep"));
            Box::new(move |unit: &mut Unit, pass: &mut PassContext<'_>| {
                let stamp = pass.analysis::<Stamp>(unit).0;
                unit.attrs.set_int(pass.context, key, stamp);
                Ok(if keep { Preserved::ControlFlow } else { Preserved::Nothing })
            })
        })
    },
];

/// Runs a pipeline on so many functions, each of 100 ops.
fn run(context: &Context, functions: usize, spec: &str, options: RunOptions<'_>) -> Result<Unit> {
    let body = "cfg.barrier\n".repeat(99);
    let source: String =
        (0..functions).map(|n| format!("cfg.func @f{n}() {{\n{body}cfg.return }}\n")).collect();
    let (mut module, mut registry) = (text::parse(context, "in.mlir", source)?, Registry::default());
    registry.register(PASSES)?;
    Pipeline::parse(context, &registry, spec)?.run(context, &mut module, options).map(|_| module)
}

#[test]
fn analyses_last_as_long_as_passes_preserve_them() {
    let (context, spec) =
        (standard_context(), "any(cfg.func(stamp),cfg.func(stamp{key=b keep=false},stamp{key=c}))");
    let module = run(&context, 1, spec, RunOptions::default()).unwrap();
    let [a, b, c] =
        ["a", "b", "c"].map(|key| module.children().next().unwrap().1.attrs.int(&context, key).unwrap());
    assert!(a == b && b != c);
}

#[test]
fn a_function_goes_through_adjacent_nests_before_the_next_starts() {
    let (context, seen) = (standard_context(), Mutex::new(Vec::new()));
    let observe = |Event { moment, pass, unit, .. }: Event<'_>| {
        if moment == Moment::After {
            seen.lock().unwrap().push(format!("{} {}", unit.name(&context), pass.def.name));
        }
        Ok(())
    };
    let options = RunOptions { observer: Some(&observe), ..RunOptions::default() };
    run(&context, 2, "builtin.module(cfg.func(lower),cfg.func(break),any(break),dag.func(stamp))", options)
        .unwrap();
    assert_eq!(*seen.lock().unwrap(), ["f0 lower", "f0 stamp", "f1 lower", "f1 stamp"]);
}

#[test]
fn a_pass_never_runs_on_the_wrong_kind_of_unit() {
    let error = run(&standard_context(), 1, "builtin.module(cfg.func(lower,break))", RunOptions::default());
    assert_eq!(error.unwrap_err().message(), "'break' runs on 'cfg.func', but '@f0' is a 'dag.func' by then");
}

#[test]
fn the_pass_that_breaks_the_ir_is_named() {
    let options = RunOptions { verify_each: true, ..RunOptions::default() };
    let error = run(&standard_context(), 1, "builtin.module(cfg.func(stamp,break))", options).unwrap_err();
    assert_eq!(error.notes()[0].message, "the pass 'break' left the IR like this");
}

#[test]
fn threads_change_neither_the_result_nor_the_error() {
    let context = standard_context();
    let results = [1, 4].map(|threads| {
        let workers = Workers::new(NonZeroUsize::new(threads));
        let options = RunOptions { workers: Some(&workers), ..RunOptions::default() };
        let error = run(&context, 40, "builtin.module(cfg.func(refuse-odd))", options).unwrap_err();
        assert_eq!(error.message(), "f1 is odd");
        let module = run(&context, 40, "builtin.module(cfg.func(lower))", options).unwrap();
        let pool = workers.pool_for(module.children().map(|(_, unit)| unit)).unwrap();
        assert_eq!(pool.is_some(), threads > 1);
        text::print(&context, &module, PrintOptions::default())
    });
    assert_eq!(results[0], results[1]);
    assert_eq!(results[0].matches("dag.func").count(), 40);
}

#[test]
fn a_name_can_be_registered_only_once() {
    let error = Registry::default().register(&[PASSES[0], PASSES[0]]).unwrap_err();
    assert_eq!(error.message(), "the pass 'lower' is already registered");
}

const CONFIGURED: PassDef = PassDef {
    options: &[
        OptionDef { name: "sizes", summary: "", kind: OptionKind::List(&OptionKind::Signed(0)) },
        OptionDef { name: "names", summary: "", kind: OptionKind::List(&OptionKind::Text("")) },
        OptionDef { name: "label", summary: "", kind: OptionKind::Text("none") },
    ],
    ..pass("tile", PASSES[0].create)
};

/// The spec as it is printed, which must read back as itself; or the error.
fn printed(spec: &str) -> String {
    let (context, mut registry) = (standard_context(), Registry::default());
    registry.register(&[CONFIGURED]).unwrap();
    let named = |name, spec| PipelineDef { name, summary: "", spec };
    registry.register_pipelines(&[named("twice", "cfg.func(tile,tile)"), named("ever", "ever")]).unwrap();
    let print =
        |spec: &str| Pipeline::parse(&context, &registry, spec).map(|pipeline| pipeline.spec(&context));
    match print(spec) {
        Ok(text) => {
            assert_eq!(print(&text).unwrap(), text);
            text
        }
        Err(error) => error.message().to_owned(),
    }
}

#[test]
fn lists_and_text_are_read_in_each_of_mlirs_spellings() {
    for (given, wanted) in [
        ("", "sizes={} names={} label=none"),
        ("sizes=4,-8 label=a,b", "sizes={4,-8} names={} label=\"a,b\""),
        ("sizes={ 4, 8 } names=a,'b c'", "sizes={4,8} names={a,\"b c\"} label=none"),
        ("label= sizes=", "sizes={} names={} label=\"\""),
        ("label='say \"})\"' names=any(a,b)", "sizes={} names={\"any(a,b)\"} label='say \"})\"'"),
    ] {
        assert_eq!(printed(&format!("cfg.func(tile{{{given}}})")), format!("cfg.func(tile{{{wanted}}})"));
    }
    assert_eq!(printed("tile{sizes=1,x}"), "the option 'sizes' must be an integer");
    assert_eq!(printed("tile{label}"), "the option 'label' needs a value: text");
}

#[test]
fn a_named_pipeline_stands_for_its_steps() {
    assert_eq!(printed("twice"), printed("builtin.module(cfg.func(tile,tile))"));
    assert_eq!(printed("cfg.func(twice,tile)"), printed("cfg.func(tile,tile,tile)"));
    assert_eq!(printed("ever"), "named pipelines nest more than 64 deep here: does one name itself?");
}

#[test]
fn repetition_ends_when_nothing_changes_or_with_a_warning() {
    let context = standard_context();
    let runs = |steps: &str| {
        let (count, warnings) = (AtomicU64::new(0), Remarks::default());
        let observe = |event: Event<'_>| {
            count.fetch_add((event.moment == Moment::Before).into(), Ordering::Relaxed);
            Ok(())
        };
        let options =
            RunOptions { observer: Some(&observe), warnings: Some(&warnings), ..Default::default() };
        run(&context, 1, &format!("any(cfg.func(repeat{{max-iterations=4}}({steps})))"), options).unwrap();
        (count.into_inner(), warnings.take(&context).pop().map(|warning| warning.message))
    };
    assert_eq!(runs("stamp"), (2, None));
    assert_eq!(runs("stamp{keep=false}"), (5, Some("the steps did not converge in 4 iterations".into())));
}
