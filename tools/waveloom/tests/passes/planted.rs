//! Wrong passes and rules, planted along the default pipeline. `Compiler::check_each` must name each one.

use waveloom::check::{Culprit, Offence, Report};
use waveloom::dialects::gcn::isa::{Field, Modifiers, Op as Row};
use waveloom::dialects::machine::{self, Class, Registers};
use waveloom::dialects::{arith, cfg, dag, gcn, kernel};
use waveloom::launch::Launch;
use waveloom::loom::LoomFile;
use waveloom::pass::{PassContext, PassDef, Pipeline, Preserved};
use waveloom::{
    Body, Builder, CompileOptions, Compiler, Context, Cursor, DEFAULT_PIPELINE, Language, Op, Opcode,
    PTX_PIPELINE, Result, Type, Unit, standard_context, standard_passes,
};

const KERNEL: &str = include_str!("../../../../test/check-each/Inputs/mixed.mlir");
const LAUNCH: &str = include_str!("../../../../test/check-each/Inputs/mixed.launch.json");
const PLANTED: &str = "planted";

fn check(options: CompileOptions, passes: &[PassDef], rules: &str) -> Result<Report, String> {
    let (mut context, mut registry) = (standard_context(), standard_passes());
    registry.register(passes).unwrap();
    let rules = LoomFile::parse(context.add_source("wrong.loom", rules.into()).unwrap());
    rules.and_then(|rules| rules.load(&mut context, &mut registry)).map_err(|it| it.render(&context))?;
    let run = || {
        let mut compiler = Compiler::new(&context, &registry, options)?;
        let mut module = compiler.read(context.add_source("mixed.mlir", KERNEL.into())?, Language::Mlir)?;
        compiler.check_each(&mut module, &Launch::parse(LAUNCH).unwrap(), Default::default())
    };
    run().map_err(|error| error.render(&context))
}

/// A pipeline with the planted pass after the first place where some text stands.
fn spec_with(pipeline: &str, after: &str) -> CompileOptions {
    assert!(pipeline.contains(after));
    let pipeline = Some(pipeline.replacen(after, &format!("{after}, {PLANTED}"), 1));
    CompileOptions { pipeline, ..Default::default() }
}

#[track_caller]
fn assert_blames(report: Result<Report, String>, pass: &str, offence: Offence, evidence: &str) -> Culprit {
    let culprit = report.unwrap_or_else(|error| panic!("{error}")).culprit.expect("nothing is blamed");
    let found = culprit.evidence.message();
    assert_eq!((&*culprit.pass, culprit.offence), (pass, offence), "{found}");
    assert!(found.contains(evidence), "{found}");
    assert_ne!(culprit.before, culprit.after);
    culprit
}

/// A pass that does something to the body of each function.
macro_rules! pass {
    ($change:expr) => {
        [PassDef {
            name: PLANTED,
            summary: "",
            anchor: None,
            options: &[],
            create: |_| {
                Box::new(|unit: &mut Unit, pass: &mut PassContext<'_>| {
                    let change: fn(&Context, &mut Body) = $change;
                    change(pass.context, &mut unit.body);
                    Ok(Preserved::Nothing)
                })
            },
        }]
    };
}

/// Each is a test: where the pass goes, what it must be blamed for, some words of the evidence, and what it does.
macro_rules! wrong_passes {
    ($($name:ident after $after:literal, $offence:ident, $evidence:literal, $change:expr;)*) => {$(
        #[test]
        fn $name() {
            let report = check(spec_with(DEFAULT_PIPELINE, $after), &pass!($change), "");
            assert_blames(report, PLANTED, Offence::$offence, $evidence);
        }
    )*};
}

fn all(body: &Body, opcode: Opcode) -> Vec<Op> {
    let ops: Vec<Op> = body.walk(Body::ROOT).filter(|&op| body.opcode(op) == opcode).collect();
    assert!(!ops.is_empty(), "the kernel no longer has what this fault needs");
    ops
}

fn rows(body: &Body, row: Row) -> Vec<Op> {
    all(body, gcn::opcode(row))
}

fn erase_all(body: &mut Body, opcode: Opcode) {
    all(body, opcode).into_iter().for_each(|op| body.erase(op));
}

fn exchange(body: &mut Body, from: Opcode, to: Opcode) {
    all(body, from).into_iter().for_each(|op| body.set_opcode(op, to));
}

fn set_flags(body: &mut Body, opcode: Opcode, flags: u64) {
    all(body, opcode).into_iter().for_each(|op| body.set_props(op, flags));
}

/// Writes 0 to the registers of the last use of a class, just before that use, as a careless temporary would.
fn clobber_last_operand(context: &Context, body: &mut Body, class: Class, size: u32, row: Row) {
    let store = *rows(body, Row::GlobalStoreDword).last().unwrap();
    let is_wanted = |ty: &Type| Registers::of(*ty).is_some_and(|it| (it.class, it.size) == (class, size));
    let ty = body.operands(store).iter().map(|&operand| body.ty(operand)).rfind(is_wanted).unwrap();
    let builder = &mut Builder::before(context, body, store);
    let zero = machine::imm(builder, 0);
    gcn::build(builder, row, &[ty], &[zero], Modifiers::NONE);
}

wrong_passes! {
    a_load_is_reused_across_a_store after "fuse-loops", ChangesResult, "argument 1, element", |_, body| {
        let loads = all(body, kernel::LOAD);
        body.replace(loads[2], &[body.result(loads[0], 0)]);
    };
    a_barrier_is_dropped after "unroll-loops", ChangesResult, "argument 1, element 0", |_, body| {
        erase_all(body, kernel::BARRIER);
    };
    a_nested_pass_promises_no_overflow after "scalar-pipeline", OpensResult, "argument 1", |_, body| {
        set_flags(body, arith::MULI, arith::Overflow::NSW.bits());
    };
    exact_floats_are_given_freedom after "simplify-branches", OpensResult, "argument 2", |_, body| {
        [arith::MULF, arith::ADDF].into_iter().for_each(|it| set_flags(body, it, arith::FastMath::CONTRACT.bits()));
    };
    a_use_comes_before_its_definition after "sink", InvalidIr, "", |_, body| {
        let store = all(body, cfg::STORE)[0];
        let definition = body.defining_op(body.operands(store)[0]).unwrap();
        body.move_to(store, Cursor::Before(definition));
    };
    the_arguments_of_a_loop_are_assigned_in_turn after "merge-cfg", ChangesResult, "argument 1", |_, body| {
        let edges = body.blocks(Body::ROOT).iter().flat_map(|&block| body.outgoing(block).iter().copied());
        let passes_own = |edge| body.edge_args(edge).iter().position(|it| body.args(body.edge_target(edge)).contains(it));
        let (edge, index) = edges.filter_map(|edge| Some((edge, passes_own(edge)?))).next().unwrap();
        let header = body.args(body.edge_target(edge));
        let overwritten = header.iter().position(|&it| it == body.edge_args(edge)[index]).unwrap();
        body.set_edge_arg(edge, index, body.edge_args(edge)[overwritten]);
    };
    a_divergent_branch_is_marked_uniform after "structurize", FalseMarks, "not marked 'divergent'", |_, body| {
        set_flags(body, cfg::COND_BR, 0);
    };
    a_join_is_laid_out_before_its_arm after "structurize", FalseMarks, "", |_, body| {
        let mut blocks = body.blocks(Body::ROOT).to_vec();
        let last = blocks.len() - 1;
        blocks.swap(last - 1, last);
        body.set_blocks(Body::ROOT, blocks);
    };
    a_divergent_value_is_taken_from_one_lane after "structurize", ChangesResult, "argument 1", |context, body| {
        let store = all(body, cfg::STORE)[0];
        let value = body.operands(store)[0];
        let first = cfg::first_lane(&mut Builder::before(context, body, store), value);
        body.set_operand(store, 0, first);
    };
    an_offset_is_folded_twice after "convert-cfg-to-dag", Faults, "out of bounds", |_, body| {
        let store = *all(body, dag::STORE).last().unwrap();
        let access = dag::StoreOp(store).props(body);
        body.set_props(store, dag::Access { offset: access.offset + 4, ..access }.to_bits());
    };
    a_signed_shift_is_selected_as_unsigned after "select-gcn", ChangesResult, "argument 1", |_, body| {
        exchange(body, gcn::opcode(Row::VAshrrevI32), gcn::opcode(Row::VLshrrevB32));
    };
    a_load_is_scheduled_before_its_barrier after "schedule", ChangesResult, "is now undefined", |_, body| {
        let (barrier, load) = (rows(body, Row::SBarrier)[0], rows(body, Row::DsReadB32)[0]);
        body.move_to(barrier, Cursor::Before(body.next(load).unwrap()));
    };
    a_live_vector_register_is_taken after "regalloc{file=vector}", Faults, "was overwritten", |context, body| {
        clobber_last_operand(context, body, Class::Vector, 1, Row::VMovB32);
    };
    exec_is_not_restored_at_a_join after "lower-exec-masks", ChangesResult, "argument 1", |_, body| {
        let restores = |&op: &Op| body.ty(body.result(op, 0)) == gcn::EXEC;
        let last = rows(body, Row::SMovB64).into_iter().rfind(restores).unwrap();
        body.erase(last);
    };
    a_live_scalar_register_is_taken after "regalloc{file=scalar}", Faults, "was overwritten", |context, body| {
        clobber_last_operand(context, body, Class::Scalar, 2, Row::SMovB64);
    };
    the_move_for_an_edge_is_left_out after "lower-moves", Faults, "never written", |_, body| {
        let first = rows(body, Row::VMovB32).into_iter().find(|&op| !body.is_used(body.result(op, 0))).unwrap();
        body.erase(first);
    };
    a_wait_is_dropped after "insert-wait-counts", Faults, "s_waitcnt", |_, body| {
        body.erase(rows(body, Row::SWaitcnt)[0]);
    };
    wait_states_are_dropped after "insert-wait-states{fill=true}", Faults, "wait state", |_, body| {
        erase_all(body, gcn::opcode(Row::SNop));
    };
}

#[test]
fn two_spills_share_a_slot() {
    let pass = pass!(|_, body| {
        for op in [Row::ScratchStoreDword, Row::ScratchLoadDword].map(|row| rows(body, row)).concat() {
            body.set_props(op, Modifiers(body.props(op)).with(Field::Offset, 0).0);
        }
    });
    let options =
        CompileOptions { max_vgprs: Some(5), ..spec_with(DEFAULT_PIPELINE, "regalloc{file=vector}") };
    let culprit = check(options, &pass, "").unwrap().culprit.unwrap();
    assert_eq!(culprit.pass, PLANTED);
}

/// No later pass could put the wait in, so the one that was to is to blame.
#[test]
fn the_pass_that_inserts_waits_misses_one() {
    let pass = pass!(|context, body| {
        let first = rows(body, Row::GlobalLoadDword)[0];
        gcn::build(&mut Builder::before(context, body, first), Row::SWaitcnt, &[], &[], Modifiers::NONE);
    });
    let pipeline = Some(DEFAULT_PIPELINE.replace("insert-wait-counts", PLANTED));
    assert_blames(
        check(CompileOptions { pipeline, ..Default::default() }, &pass, ""),
        PLANTED,
        Offence::Faults,
        "s_waitcnt",
    );
}

#[test]
fn a_ptx_instruction_loses_its_sign() {
    let pass = pass!(|_, body| exchange(body, arith::SHRSI, arith::SHRUI));
    let options =
        CompileOptions { target: Some("sm_80".into()), ..spec_with(PTX_PIPELINE, "convert-cfg-to-dag") };
    assert_blames(check(options, &pass, ""), PLANTED, Offence::ChangesResult, "argument 1");
}

/// The rule that is blamed, among others that are right and that fire too.
#[track_caller]
fn assert_blames_rule(options: CompileOptions, rules: &str, pass: &str, offence: Offence, argument: &str) {
    let culprit = assert_blames(check(options, &[], rules), pass, offence, argument);
    assert_eq!(culprit.rewrites.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["wrong"]);
}

const RIGHT: &str = "rule right: arith.subi(a, b) => arith.addi(a, arith.muli(b, -1))";

#[test]
fn a_wrong_rule_joins_canonicalize() {
    let rules = "rule wrong: arith.divsi(x, 4) => arith.shrsi(x, 2)";
    assert_blames_rule(Default::default(), rules, "canonicalize", Offence::ChangesResult, "argument 1");
}

/// It is off by at most an ulp, which nothing in the IR allows.
#[test]
fn a_division_becomes_a_product_without_leave() {
    let rules = format!(
        "pass planted {{ {RIGHT}\n rule wrong: arith.divf(x, 3.0) => arith.mulf(x, 0.3333333333333333) }}"
    );
    assert_blames_rule(
        spec_with(DEFAULT_PIPELINE, "meld"),
        &rules,
        PLANTED,
        Offence::ChangesResult,
        "argument 2",
    );
}

/// The op is approximate and its user may be contracted, but neither allows so much.
#[test]
fn an_approximation_is_too_rough() {
    let rules = format!(
        "conversion planted {{ illegal math.exp, arith.subi\n {RIGHT}\n rule wrong: math.exp(x) => math.exp2(arith.mulf(x, 1.4427)) }}"
    );
    let options = spec_with(DEFAULT_PIPELINE, "convert-kernel-to-cfg");
    assert_blames_rule(options, &rules, PLANTED, Offence::ChangesResult, "the IR lets it move by");
}

/// Selection cannot stop half way, so the rule is found by leaving each one out.
#[test]
fn a_selection_rule_negates_its_addend() {
    fn select(unit: &mut Unit, pass: &mut PassContext<'_>) -> Result<Preserved> {
        let pipeline = Pipeline::parse(pass.context, &standard_passes(), "dag.func(select-gcn)")?;
        let select = pipeline.passes()[0];
        let preserved = (select.def.create)(&select.options).run(unit, pass)?;
        let body = &mut unit.body;
        for op in rows(body, Row::VFmaF32) {
            let addend = body.defining_op(body.operands(op)[2]).unwrap();
            if body.opcode(addend) == machine::IMM && body.props(addend) as u32 == (-1.0f32).to_bits() {
                body.set_props(op, Modifiers(body.props(op)).with(Field::Neg, 0b100).0);
            }
        }
        Ok(preserved)
    }
    let pass =
        PassDef { name: PLANTED, summary: "", anchor: None, options: &[], create: |_| Box::new(select) };
    let pipeline = Some(DEFAULT_PIPELINE.replace("select-gcn", PLANTED));
    let report = check(CompileOptions { pipeline, ..Default::default() }, &[pass], "");
    let culprit = assert_blames(report, PLANTED, Offence::ChangesResult, "argument 3");
    assert!(culprit.rewrites.iter().any(|it| it.name == "v_add_fused_f32"), "{:?}", culprit.rewrites);
}

#[test]
fn a_rule_builds_invalid_ir() {
    let rules = format!(
        "pass planted {{ {RIGHT}\n rule wrong: arith.xori(a, b) => arith.ori(a, arith.extui<i64>(b)) }}"
    );
    assert_blames_rule(spec_with(DEFAULT_PIPELINE, "fuse-loops"), &rules, PLANTED, Offence::InvalidIr, "");
}

#[test]
fn the_pipeline_itself_is_blamed_for_nothing() {
    let limited = CompileOptions { target: Some("gfx90a".into()), max_vgprs: Some(5), ..Default::default() };
    for options in [CompileOptions::default(), limited] {
        let report = check(options, &[], "").unwrap_or_else(|error| panic!("{error}"));
        assert!(report.culprit.is_none() && report.gaps.is_empty(), "{report:?}");
        assert_eq!((report.values, report.open_values), (216, 0));
    }
}
