//! What a compilation gives: its kernels, with their figures and their code.

use object::{Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;
use waveloom_core::analysis::Cycles;
use waveloom_core::{Body, Context, Diagnostic, Loc, Op, Result, Unit};
use waveloom_dialects::cfg;
use waveloom_dialects::cfg::{Vendor, attrs};
use waveloom_dialects::gcn::isa::{Chip, Usage};
use waveloom_sim::{CodeObject, Kernel};

use crate::flow::{Bank, Code, Flow, Liveness, is_instruction, is_scratch_access};
use crate::names::demangle;
use crate::occupancy::Rule;
use crate::{Figures, Options, Report, ptxas};

/// For PTX that does not fix the size of its groups: one warp for each scheduler, so that only registers count.
const USUAL_GROUP: u32 = 128;

/// The kernels of a code object or of PTX, with their figures.
pub struct Built {
    pub(crate) target: String,
    pub(crate) rule: Option<Rule>,
    pub(crate) kernels: Vec<BuiltKernel>,
}

pub(crate) struct BuiltKernel {
    pub symbol: String,
    pub figures: Figures,
    /// `None` for PTX, and for a chip that is not known.
    pub code: Option<Code>,
    pub address: u64,
    /// The op that each instruction comes from, if the compilation was ours.
    pub origins: Vec<Op>,
}

pub(crate) fn error(message: impl ToString) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message.to_string())
}

impl Built {
    /// From a module that has been through the whole pipeline.
    pub fn of_module(context: &Context, module: &Unit, options: &Options) -> Result<Built> {
        if Vendor::of(context, &module.attrs) == Vendor::Nvidia {
            return Built::of_ptx(context, module, options);
        }
        let program = waveloom_amdgpu::Program::new(context, module, false)?;
        let mut built = Built::of_object(&program.object(), options)?;
        let wanted = program.origins().filter(|(name, _)| options.wants(name));
        built.kernels.iter_mut().zip(wanted).for_each(|(kernel, (_, ops))| kernel.origins = ops.collect());
        Ok(built)
    }

    pub(crate) fn of_object(bytes: &[u8], options: &Options) -> Result<Built> {
        let (object, file) =
            (CodeObject::parse(bytes).map_err(error)?, object::File::parse(bytes).map_err(error)?);
        let functions: FxHashMap<_, _> =
            file.symbols().filter_map(|it| Some((it.name().ok()?, it))).collect();
        let read = |kernel: &Kernel| {
            let symbol = functions.get(kernel.metadata.symbol.trim_end_matches(".kd"));
            let bytes = symbol.and_then(|symbol| {
                let section = file.section_by_index(symbol.section_index()?).ok()?;
                section.data_range(symbol.address(), symbol.size()).ok()?
            });
            let code = object.chip().map(|chip| Code::decode(bytes.unwrap_or_default(), chip));
            BuiltKernel {
                symbol: kernel.metadata.name.clone(),
                figures: figures_of(kernel, code.as_ref()),
                code,
                address: symbol.map_or(0, ObjectSymbol::address),
                origins: Vec::new(),
            }
        };
        let kernels =
            object.kernels.iter().filter(|kernel| options.wants(&kernel.metadata.name)).map(read).collect();
        let target = object.target.split_once("--").map_or(&*object.target, |(_, target)| target).to_owned();
        Ok(Built { target, rule: object.chip().map(Rule::Amd), kernels })
    }

    fn of_ptx(context: &Context, module: &Unit, options: &Options) -> Result<Built> {
        let target = waveloom_nvptx::target_of(context, &module.attrs, module.loc)?;
        let (text, rule) = (waveloom_nvptx::emit(context, module)?, Rule::of_ptx(target));
        let functions: Vec<&Unit> =
            cfg::kernels(context, module).filter(|it| options.wants(it.name(context))).collect();
        let entries: Vec<&str> =
            functions.iter().map(|it| it.name(context)).filter(|_| options.kernel.is_some()).collect();
        let assembled = match options.ptxas.as_ref().filter(|_| !functions.is_empty()) {
            Some(program) => ptxas::assemble(program, target, text.as_bytes(), &entries).map_err(error)?,
            None => Vec::new(),
        };
        let read = |function: &&Unit| {
            let (symbol, body) = (function.name(context).to_owned(), &function.body);
            let own = |name| function.attrs.int(context, name).unwrap_or(0) as u32;
            let largest = attrs::max_group_size(context, &function.attrs);
            let mut figures = match assembled.iter().find(|it| it.kernel == symbol) {
                Some(found) => Figures {
                    vgprs: found.registers,
                    lds_bytes: found.shared_bytes,
                    scratch_bytes: found.stack_bytes,
                    vgpr_spills: found.spill_bytes / 4,
                    ..Figures::default()
                },
                None => Figures {
                    vgprs: Liveness::of(&Flow::of_function(context, function, Vendor::Nvidia))
                        .highest(Bank::Vector),
                    lds_bytes: own(attrs::SHARED_SIZE),
                    scratch_bytes: own(attrs::PRIVATE_SIZE),
                    estimated: true,
                    ..Figures::default()
                },
            };
            let is_fixed = function.attrs.has(context, attrs::GROUP_SIZE);
            figures.group_size = if is_fixed { largest } else { largest.min(USUAL_GROUP) };
            figures.instructions =
                body.ops_in(Body::ROOT).filter(|&op| is_instruction(context, body, op)).count() as u32;
            // What does not fit in a thread's registers is spilled.
            figures.waves =
                Some(rule.waves(Usage { vgprs: figures.vgprs.min(u8::MAX.into()), ..figures.usage() }));
            BuiltKernel { symbol, figures, code: None, address: 0, origins: Vec::new() }
        };
        Ok(Built { target: target.into(), rule: Some(rule), kernels: functions.iter().map(read).collect() })
    }

    pub(crate) fn figures_of(&self, symbol: &str) -> Option<Figures> {
        self.kernels.iter().find(|kernel| kernel.symbol == symbol).map(|kernel| kernel.figures)
    }

    /// With only the figures and the occupancy.
    pub(crate) fn start_report(&self, kernel: &BuiltKernel) -> Report {
        Report {
            kernel: kernel.symbol.clone(),
            demangled: demangle(&kernel.symbol),
            target: self.target.clone(),
            figures: kernel.figures,
            occupancy: self.rule.map(|rule| rule.explain(&kernel.figures)).unwrap_or_default(),
            ..Report::default()
        }
    }
}

fn figures_of(kernel: &Kernel, code: Option<&Code>) -> Figures {
    let metadata = &kernel.metadata;
    let mut figures = Figures {
        vgprs: metadata.vgprs,
        agprs: metadata.agprs,
        sgprs: metadata.sgprs,
        lds_bytes: metadata.lds_bytes,
        scratch_bytes: metadata.scratch_bytes,
        vgpr_spills: metadata.vgpr_spills,
        sgpr_spills: metadata.sgpr_spills,
        group_size: metadata.max_group_size,
        ..Figures::default()
    };
    if let Some(code @ Code { chip, .. }) = code {
        let vgprs = kernel.descriptor.vector_registers(chip).max(figures.vgprs);
        figures.waves = Some(Rule::Amd(chip).waves(Usage { vgprs, ..figures.usage() }));
        figures.instructions = code.instructions.len() as u32;
        figures.scratch_accesses_in_loops = scratch_accesses_in_loops(code, chip);
    }
    figures
}

fn scratch_accesses_in_loops(code: &Code, chip: &Chip) -> u32 {
    let (cycles, blocks) = (Cycles::new(&code.graph, Body::ROOT), code.graph.blocks(Body::ROOT));
    let looping = (0..blocks.len()).filter(|&position| cycles.depth(blocks[position]) > 0);
    let instructions = looping.flat_map(|position| &code.instructions[code.span(position)]);
    instructions.filter(|(_, inst)| is_scratch_access(inst, chip)).count() as u32
}
