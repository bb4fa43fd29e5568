//! Allocated functions from lists of instructions, and back.

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use waveloom_core::pass::{Options, PassContext, PassDef};
use waveloom_core::{Attributes, Body, Builder, Context, Cursor, Loc, SymbolTable, Type, Unit};
use waveloom_dialects::machine::{self, Class, Registers};
use waveloom_dialects::{cfg, gcn};
use waveloom_gcn_isa::{Chip, Encoding, Inst, Operand, decode};

/// Instructions, then a branch to each of up to two blocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub code: Vec<Inst>,
    pub successors: Vec<usize>,
}

pub fn context() -> Context {
    let mut context = Context::new();
    waveloom_dialects::register(&mut context).unwrap();
    context
}

fn register_type(operand: Operand, dwords: u8) -> Option<Type> {
    let (class, first) = match operand {
        Operand::Sgpr(first) => (Class::Scalar, first),
        Operand::Vgpr(first) => (Class::Vector, first),
        Operand::Agpr(first) => (Class::Accumulation, first),
        _ => return None,
    };
    Some(Registers { class, size: dwords.into(), at: Some(first.into()) }.ty())
}

fn instruction(b: &mut Builder, inst: &Inst) {
    let info = inst.info();
    let source = |(index, (&operand, position)): (usize, (&Operand, &gcn::isa::OperandInfo))| {
        match (register_type(operand, inst.source_dwords(index)), operand.value(position.ty)) {
            (Some(ty), _) => machine::reg(b, ty),
            // Of a 64-bit literal, only what `Operand::constant` would choose can be kept.
            (_, Some(bits)) if Operand::constant(bits, position.ty).is_none() => machine::imm(b, 0x7fff),
            (_, Some(bits)) => machine::imm(b, bits as i64),
            _ => machine::off(b),
        }
    };
    let mut sources: Vec<_> = inst.sources.iter().zip(info.sources()).enumerate().map(source).collect();
    let results = inst.destinations.iter().zip(info.destinations());
    let results: Vec<_> =
        results.filter_map(|(&operand, position)| register_type(operand, position.dwords())).collect();
    if inst.encoding == Encoding::Dpp {
        sources.push(machine::reg(b, results[0]));
    }
    gcn::build(b, inst.op, &results, &sources, inst.modifiers);
}

pub fn kernel(context: &Context, blocks: &[Block]) -> Unit {
    let mut kernel = Unit::new(machine::FUNC, Loc::UNKNOWN);
    kernel.attrs.set_string(context, waveloom_core::builtin::SYMBOL_NAME, "k");
    kernel.attrs.set(context, cfg::attrs::KERNEL, waveloom_core::AttrData::Unit);
    let handles: Vec<_> = blocks.iter().map(|_| kernel.body.add_block(Body::ROOT)).collect();
    for (block, &handle) in blocks.iter().zip(&handles) {
        let b = &mut Builder::new(context, &mut kernel.body, Cursor::End(handle), Loc::UNKNOWN);
        block.code.iter().for_each(|inst| instruction(b, inst));
        match block.successors[..] {
            [] => _ = machine::r#return(b),
            [only] => _ = machine::br(b, (handles[only], &[])),
            [first, second, ..] => _ = machine::active_br(b, (handles[first], &[]), (handles[second], &[])),
        }
    }
    kernel
}

/// Runs a pass on a kernel of a module with these attributes.
pub fn run_on(context: &Context, pass: &PassDef, kernel: &mut Unit, module: &Attributes) {
    let symbols = SymbolTable::default();
    let mut surroundings = PassContext::new(context, &symbols, module);
    (pass.create)(&Options::defaults(pass)).run(kernel, &mut surroundings).unwrap();
}

/// The blocks after a pass.
pub fn run(context: &Context, pass: &PassDef, blocks: &[Block]) -> Vec<Block> {
    let mut kernel = kernel(context, blocks);
    run_on(context, pass, &mut kernel, Attributes::EMPTY);
    let body = &kernel.body;
    let read = |(&handle, block): (_, &Block)| Block {
        code: body.ops(handle).filter_map(|op| gcn::instruction(body, op).unwrap()).collect(),
        successors: block.successors.clone(),
    };
    body.blocks(Body::ROOT).iter().zip(blocks).map(read).collect()
}

/// The instructions of each function of an object, with their offsets in dwords.
pub fn functions(object: &[u8]) -> Vec<Vec<(i32, Inst)>> {
    let file = object::File::parse(object).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let read = |symbol: object::Symbol| {
        let bytes = text.data_range(symbol.address(), symbol.size()).unwrap().unwrap();
        let (mut code, mut at) = (Vec::new(), 0);
        while at < bytes.len() {
            let inst = decode(&bytes[at..], &Chip::GFX942).unwrap();
            code.push((at as i32 / 4, inst));
            at += inst.size() as usize;
        }
        code
    };
    file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).map(read).collect()
}
