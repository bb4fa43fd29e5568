//! Each instruction that a selection rule builds and the prover has a meaning for, with the modifiers that the rule
//! gives it, on the simulator. Each group of the launch has one lane, and a record of sources and results.

use fastrand::Rng;
use libtest_mimic::Failed;
use waveloom::dialects::gcn::isa::{Chip, Field, Modifiers, Op, Unit};
use waveloom::dialects::gcn::{self, result_type};
use waveloom::meaning::{Scalar, Term};
use waveloom::prove::{Instruction, Meanings, Role, sample};
use waveloom::rewrite::table::{Setting, Step};
use waveloom::{CompileOptions, Compiler, Context, Language, Type};
use waveloom_launch::Launch;

const SAMPLES: usize = 256;
/// The 64-bit slots of a record, and the first that is for a result.
const SLOTS: usize = 8;
const RESULTS: usize = 4;

fn selected() -> Vec<(Op, Modifiers)> {
    let (table, mut all) = (waveloom::amdgpu::RULES[0].table, Vec::new());
    for step in table.steps.iter() {
        let &Step::Op { opcode, settings, .. } = step else { continue };
        let set = |props, &Setting(bits, term): &Setting| match *term.of(&table.terms) {
            [Term::Literal(value)] => Some(props | (value as u64) << bits.shift),
            _ => None,
        };
        let used = gcn::row(opcode).zip(settings.of(&table.settings).iter().try_fold(0, set).map(Modifiers));
        all.extend(used.filter(|used| !all.contains(used)));
    }
    all
}

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn add(&mut self, op: &str, ty: &str) -> String {
        self.0.push(format!("%{} = {op} : !machine.{ty}", self.0.len()));
        format!("%{}", self.0.len() - 1)
    }

    fn join(&mut self, words: Vec<String>, file: &str) -> String {
        if words.len() == 1 {
            words[0].clone()
        } else {
            self.add(&format!("machine.combine {}", words.join(", ")), &format!("{file}<2>"))
        }
    }
}

fn kernel(context: &Context, row: Op, modifiers: Modifiers, meaning: &Instruction) -> String {
    let (info, mut lines, mut sources) = (row.info(), Lines::default(), Vec::new());
    for (index, ty) in meaning.sources.iter().enumerate() {
        let (is_vector, is_flag) = (info.unit() == Unit::Vector, index >= info.sources().len());
        let word = |word: u32| {
            let loaded = lines.add(
                &format!("gcn.s_load_dword %record, %off {{offset = {}}}", 8 * index as u32 + 4 * word),
                "sreg<1>",
            );
            if is_vector { lines.add(&format!("gcn.v_mov_b32 {loaded}"), "vreg<1>") } else { loaded }
        };
        let words: Vec<String> = (0..ty.width().div_ceil(32)).map(word).collect();
        sources.push(match *ty {
            _ if is_flag => lines.add(&format!("gcn.s_cmp_lg_u32 {}, %zero", words[0]), "flag"),
            Type::I1 => lines.add(&format!("gcn.v_cmp_ne_u32 %zero, {}", words[0]), "mask<2>"),
            _ => lines.join(words, if is_vector { "vreg" } else { "sreg" }),
        });
    }
    let mut types: Vec<String> =
        info.destinations().iter().map(|it| context.display(result_type(it))).collect();
    types.resize(types.len().max(meaning.results.len()), "!machine.flag".to_owned());
    let names: Vec<String> = (0..types.len()).map(|index| format!("%result{index}")).collect();
    let modifiers = Modifiers(modifiers.0 | info.default_modifiers.0);
    let setting = |field: &Field| match field.width() {
        1 => field.name().to_owned(),
        _ => format!("{} = {}", field.name(), modifiers.get(*field)),
    };
    let settings: Vec<String> =
        Field::ALL.iter().filter(|&&it| info.fields.contains(it) && modifiers.has(it)).map(setting).collect();
    let [names_text, sources, settings, types_text] =
        [&names, &sources, &settings, &types].map(|list| list.join(", "));
    lines.0.push(format!("{names_text} = gcn.{} {sources} {{{settings}}} : {types_text}", row.name()));
    for (index, (name, ty)) in names.iter().zip(&types).enumerate().take(meaning.results.len()).rev() {
        let words = match ty.trim_start_matches("!machine.") {
            "flag" => vec![lines.add(&format!("gcn.s_cselect_b32 %one, %zero, {name}"), "sreg<1>")],
            "mask<2>" => vec![lines.add(&format!("gcn.v_cndmask_b32 %zero, %one, {name}"), "vreg<1>")],
            pair if let Some(file) = pair.strip_suffix("<2>") => {
                lines.0.push(format!(
                    "%low, %high = machine.split {name} : !machine.{file}<1>, !machine.{file}<1>"
                ));
                vec!["%low".to_owned(), "%high".to_owned()]
            }
            _ => vec![name.clone()],
        };
        for (at, word) in words.iter().enumerate() {
            let (word, nothing) = (
                lines.add(&format!("gcn.v_mov_b32 {word}"), "vreg<1>"),
                lines.add("gcn.v_mov_b32 %zero", "vreg<1>"),
            );
            lines.0.push(format!(
                "gcn.global_store_dword {nothing}, {word}, %record {{offset = {}}}",
                8 * (RESULTS + index) + 4 * at
            ));
        }
    }
    format!(
        r#"module attributes {{waveloom.stage = "dag"}} {{
        machine.func @k() attributes {{arguments = [{{align = 1, kind = "global", offset = 0, size = 8}}],
            inputs = ["arguments", "group_id_x"], kernel, private_size = 0, shared_size = 0, structurized}} {{
        %a = machine.live_in : !machine.sreg<2, 0>
        %g = machine.live_in : !machine.sreg<1, 2>
        %zero = machine.imm 0
        %one = machine.imm 1
        %size = machine.imm {}
        %off = machine.off
        %arguments = machine.copy %a : !machine.sreg<2>
        %group = machine.copy %g : !machine.sreg<1>
        %buffer = gcn.s_load_dwordx2 %arguments, %off : !machine.sreg<2>
        %b0, %b1 = machine.split %buffer : !machine.sreg<1>, !machine.sreg<1>
        %step = gcn.s_mul_i32 %group, %size : !machine.sreg<1>
        %r0, %carry = gcn.s_add_u32 %b0, %step : !machine.sreg<1>, !machine.flag
        %r1 = gcn.s_addc_u32 %b1, %zero, %carry : !machine.sreg<1>
        %record = machine.combine %r0, %r1 : !machine.sreg<2>
        {}
        machine.return
        }} }}"#,
        8 * SLOTS,
        lines.0.join("\n")
    )
}

/// The meanings are exact where the hardware approximates, and flushes subnormals.
fn is_close(row: Op, source: Scalar, wanted: Scalar, actual: Scalar) -> bool {
    let (Some(a), Some(b)) = (wanted.as_f64(), actual.as_f64()) else { return false };
    let is_tiny = |it: Scalar| it.ty == Type::F32 && f32::from_bits(it.bits as u32).is_subnormal();
    let approximates =
        ["rcp", "rsq", "sqrt", "exp", "log"].iter().any(|name| row.name().starts_with(&format!("v_{name}_")));
    a.is_nan() && b.is_nan()
        || approximates && (is_tiny(source) || is_tiny(wanted) || (a - b).abs() <= a.abs() / 1e6 + 1e-310)
}

fn check(context: &Context, row: Op, modifiers: Modifiers, meaning: &Instruction) -> Result<(), String> {
    let target = Chip::ALL.into_iter().rfind(|chip| chip.has(row)).map(|chip| chip.name.to_owned());
    let options = CompileOptions { target, threads: 1.try_into().ok(), ..CompileOptions::default() };
    let compiler = Compiler::new(context, &waveloom::standard_passes(), options);
    let object = compiler
        .and_then(|mut it| it.compile("k.mlir", kernel(context, row, modifiers, meaning), Language::Mlir));
    let object =
        waveloom_sim::CodeObject::parse(&object.map_err(|error| error.render(context))?.bytes).unwrap();

    let (mut random, mut records) = (Rng::with_seed(1), vec![[0_u128; SLOTS]; SAMPLES]);
    for record in &mut records {
        for (slot, &ty) in record.iter_mut().zip(&meaning.sources) {
            *slot = match ty {
                // Some are fields of several numbers, and some two halves.
                Type::I32 if random.u8(..4) == 0 => {
                    random.u128(..) & [0x0707_0707, 0x3f_003f][random.usize(..2)]
                }
                Type::I32 if row.name().starts_with("v_pk_") => {
                    [0, 16].map(|at| sample(&mut random, Type::F16, Role::Value) << at).iter().sum()
                }
                Type::F16 => sample(&mut random, ty, Role::Value) | random.u128(..1 << 16) << 16,
                _ => sample(&mut random, ty, Role::Value),
            };
        }
    }
    let launch = format!(
        r#"{{"kernel": "k", "grid": [{SAMPLES}, 1, 1], "block": [1, 1, 1], "args": [{{"type": "u64", "count": {}}}]}}"#,
        SAMPLES * SLOTS
    );
    let launch = Launch::parse(&launch).unwrap();
    let mut bindings = launch.bind();
    let waveloom_launch::Bound::Buffer(address) = bindings.arguments[0] else {
        unreachable!("it is a buffer")
    };
    let bytes: Vec<u8> = records.iter().flatten().flat_map(|&slot| (slot as u64).to_le_bytes()).collect();
    bindings.memory.write(address, &bytes).unwrap();
    let options = waveloom_sim::Options { threads: 1.try_into().ok(), ..Default::default() };
    waveloom_sim::run(&object, &launch, &mut bindings, &options).map_err(|error| error.to_string())?;

    let mut compared = 0;
    for (record, after) in records.iter().zip(bindings.contents(0).chunks(8 * SLOTS)) {
        let (values, source) = (meaning.program.run_all(record), Scalar::new(meaning.sources[0], record[0]));
        for ((ty, lanes), bytes) in meaning.results.iter().zip(after.chunks(8).skip(RESULTS)) {
            for (index, lane) in lanes.iter().enumerate() {
                let actual =
                    Scalar::new(*ty, (u64::from_le_bytes(bytes.try_into().unwrap()) >> (16 * index)).into());
                let Ok(wanted) = values[lane.0] else { continue };
                if wanted != actual && !is_close(row, source, wanted, actual) {
                    let sources = &record[..meaning.sources.len()];
                    return Err(format!("on {sources:x?} it gives {:x}, not {:x}", actual.bits, wanted.bits));
                }
                compared += 1;
            }
        }
    }
    if compared < SAMPLES / 8 { Err(format!("it is defined for only {compared} samples")) } else { Ok(()) }
}

pub fn agree() -> Result<(), Failed> {
    let (context, meanings, mut faults, mut count) =
        (waveloom::standard_context(), Meanings::default(), Vec::new(), 0);
    for (row, modifiers) in selected() {
        let Some(meaning) = meanings.of_instruction(row, modifiers) else { continue };
        faults.extend(
            check(&context, row, modifiers, &meaning).err().map(|fault| format!("{}: {fault}", row.name())),
        );
        count += 1;
    }
    println!("{count} instructions");
    assert!(count > 200, "only {count} instructions have a meaning");
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}
