//! What surrounds the statements: the kernel's arguments, its inputs and outputs, and its launch.

use fastrand::Rng;
use waveloom_launch::{Argument, Buffer, ElementType, Launch};

use super::pool::Spread;
use super::types::{Element, I32, I64, Type};
use super::writer::{Pointer, Space, Value};
use super::{Feature, Generator};
use crate::Case;
use crate::case::Observation;

/// The position of `%out`, which has a row for each work-item.
pub const OUTPUT: usize = 0;
/// The alignment of everything that the frame allocates.
pub const ALIGN: usize = 16;

const DATA_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

pub struct Frame {
    groups: u32,
    block: [u32; 3],
    /// Whether `f32` subnormals count as 0.
    pub flushes: bool,
    /// The contents of `%in`, which is also `%constants`, and those of `%work`, which the kernel may change.
    input: Vec<u8>,
    work: Vec<u8>,
    /// The arguments after those.
    parameters: Vec<(String, Argument)>,
    /// Instructions for the entry block.
    pub prologue: Vec<String>,
    /// The start of the work-item's own bytes in each space where it has them yet.
    pub arenas: Vec<Pointer>,
    observations: Vec<Observation>,
    row_bytes: usize,
}

impl Frame {
    pub fn new(rng: &mut Rng) -> Frame {
        let blocks = [[64, 1, 1], [64, 1, 1], [70, 1, 1], [23, 1, 1], [1, 66, 1], [9, 8, 1], [3, 4, 6]];
        Frame {
            groups: 1 + u32::from(rng.u8(..4) == 0),
            block: blocks[rng.usize(..blocks.len())],
            flushes: rng.u8(..4) == 0,
            input: Vec::new(),
            work: Vec::new(),
            parameters: Vec::new(),
            prologue: Vec::new(),
            arenas: Vec::new(),
            observations: Vec::new(),
            row_bytes: 0,
        }
    }

    pub fn group_size(&self) -> usize {
        self.block.iter().product::<u32>() as usize
    }

    pub fn work_items(&self) -> usize {
        self.group_size() * self.groups as usize
    }
}

/// The work-item's number in its group, and in the launch.
pub fn local_id() -> Value {
    Value::named(I32, "%local")
}

pub fn global_id() -> Value {
    Value::named(I32, "%global")
}

/// Adds bytes to a buffer, and gives their offset.
fn append(buffer: &mut Vec<u8>, bytes: &[u8]) -> i64 {
    let start = buffer.len();
    buffer.extend(bytes);
    buffer.resize(buffer.len().next_multiple_of(ALIGN), 0);
    start as i64
}

fn buffer(bytes: Vec<u8>) -> Argument {
    Argument::Buffer(Buffer { element: ElementType::U8, bytes, expectation: None })
}

impl Generator {
    pub(super) fn edge_bytes(&mut self, element: Element, count: usize) -> Vec<u8> {
        let mut number = || {
            // What is cut off again must not matter.
            let junk = self.rng.u128(..) & !element.all_ones();
            (element.edge_value(&mut self.rng) | junk).to_le_bytes().into_iter().take(element.bytes())
        };
        (0..count).flat_map(|_| number()).collect()
    }

    /// The address of these bytes in memory that nothing writes.
    pub(super) fn read_only(&mut self, bytes: &[u8]) -> Pointer {
        let (space, name) = self.pick(&[(Space::Global, "%in"), (Space::Constant, "%constants")]);
        self.out.offset(&Pointer::named(space, name), append(&mut self.frame.input, bytes))
    }

    /// The address of these bytes in global memory, whose final contents are compared.
    pub(super) fn writable(&mut self, bytes: &[u8]) -> Pointer {
        self.out.offset(&Pointer::named(Space::Global, "%work"), append(&mut self.frame.work, bytes))
    }

    pub(super) fn parameter(&mut self, ty: impl std::fmt::Display, argument: Argument) -> String {
        let name = self.out.fresh("%a");
        self.frame.parameters.push((format!("{ty} {name}"), argument));
        name
    }

    /// A new value that the compiler cannot know, of the statement's spread.
    pub(super) fn input(&mut self, ty: Type) -> Value {
        let (stored, is_divergent) = (ty.widened(), self.spread == Spread::Divergent);
        let value = if ty.length.is_none() && !ty.is_float() && self.one_in(8) {
            self.id()
        } else if !is_divergent && stored.width() <= 64 && self.frame.parameters.len() < 24 && self.one_in(2)
        {
            let mut bytes = self.edge_bytes(ty.element, ty.lanes() as usize);
            let stored = if ty.length.is_none() && ty.width() <= 8 && self.one_in(2) { ty } else { stored };
            if stored.width() < 8 {
                bytes[0] &= ty.element.all_ones() as u8;
            }
            let is_ieee = matches!(ty.element, Element::Float(_));
            let suits = |it: &ElementType| it.size() == ty.element.bytes() && it.is_float() == is_ieee;
            let element =
                ElementType::ALL.into_iter().find(suits).expect("launches have every ordinary number");
            Value { ty: stored, name: self.parameter(stored, Argument::Value { element, bytes }) }
        } else {
            let count = if is_divergent { self.frame.work_items() } else { 1 };
            let bytes = self.edge_bytes(ty.element, count * ty.lanes() as usize);
            let mut address = self.read_only(&bytes);
            if is_divergent {
                address = self.out.index(&address, &global_id(), bytes.len() / count);
            }
            self.out.load(stored, &address, ty.element.bytes())
        };
        self.out.resize("zext", &value, ty)
    }

    fn id(&mut self) -> Value {
        let name = match self.spread {
            Spread::Divergent => self.word("workitem.id.x workitem.id.x workitem.id.y workitem.id.z"),
            _ => self.word("workgroup.id.x workgroup.id.y"),
        };
        self.out.overloaded(I32, &format!("amdgcn.{name}"), &[], &[])
    }

    /// Writes a value to a place of its own in the work-item's row.
    pub(super) fn observe(&mut self, value: &Value) {
        let (ty, extension) = (value.ty.widened(), self.word("zext sext"));
        let (stored, start) = (self.out.cast(extension, value, ty), self.frame.row_bytes);
        let address = self.out.offset(&Pointer::named(Space::Global, "%row"), start as i64);
        self.out.store(&stored, &address, 4);
        for lane in 0..ty.lanes() as usize {
            let name =
                if ty.length.is_some() { format!("{}[{lane}]", value.name) } else { value.name.clone() };
            let offset = start + lane * ty.element.bytes();
            self.frame.observations.push(Observation { name, element: ty.element, offset });
        }
        self.frame.row_bytes += ty.bits().div_ceil(32) as usize * 4;
    }

    /// Defines `%local`, `%global` and `%row`.
    fn ids(&mut self) {
        let (block, mut local) = (self.frame.block, Value::int(I32, 0));
        for (axis, size) in ["x", "y", "z"].into_iter().zip(block).rev().filter(|&(_, size)| size > 1) {
            let id = self.out.overloaded(I32, &format!("amdgcn.workitem.id.{axis}"), &[], &[]);
            let scaled = self.out.with_number("mul", &local, size.into());
            local = self.out.binary("add", &scaled, &id);
        }
        let group = self.out.overloaded(I32, "amdgcn.workgroup.id.x", &[], &[]);
        let first = self.out.with_number("mul", &group, self.frame.group_size() as i64);
        self.out.effect(format_args!("%local = add {local}, 0"));
        self.out.effect(format_args!("%global = add {first}, %local"));
        let (index, bytes) = (self.out.cast("zext", &global_id(), I64), self.frame.row_bytes);
        self.out.effect(format_args!("%row = getelementptr [{bytes} x i8], ptr addrspace(1) %out, {index}"));
    }

    pub(super) fn finish(mut self, seed: u64) -> Case {
        let body = std::mem::take(&mut self.out.lines).join("\n");
        self.ids();
        let max_vgprs = (self.has(Feature::Pressure) && !self.one_in(4)).then(|| self.rng.u32(20..64));
        let flushing = if self.frame.flushes { "preserve-sign" } else { "ieee" };
        let target = self.word("gfx942 gfx942 gfx90a gfx906");
        let (aliasing, size_metadata) =
            (self.pick(&["", "noalias "]), self.pick(&["", " !reqd_work_group_size !0"]));
        let output = vec![0; self.frame.row_bytes * self.frame.work_items()];
        let Frame { groups, block, input, work, parameters, prologue, observations, row_bytes, .. } =
            self.frame;

        let buffers = [
            (Space::Global, "%out", output),
            (Space::Global, "%in", input.clone()),
            (Space::Constant, "%constants", input),
            (Space::Global, "%work", work),
        ];
        let buffers = buffers.map(|(space, name, mut bytes)| {
            bytes.resize(bytes.len().max(1), 0);
            (format!("{space} {aliasing}{name}"), buffer(bytes))
        });
        let (parameters, arguments): (Vec<_>, _) = buffers.into_iter().chain(parameters).unzip();
        let (parameters, entry) = (parameters.join(", "), [self.out.lines, prologue].concat().join("\n"));
        let (declarations, [x, y, z]) = (Vec::from_iter(self.out.declarations).join("\n"), block);
        let options = max_vgprs.map(|limit| format!(", for --max-vgprs {limit}")).unwrap_or_default();
        let ir = format!(
            "; Seed {seed}{options}.\n\
             target datalayout = \"{DATA_LAYOUT}\"\ntarget triple = \"amdgcn-amd-amdhsa\"\n\n\
             define amdgpu_kernel void @k({parameters}) #0{size_metadata} {{\n\
             entry:\n{entry}\n  br label %start\nstart:\n{body}\n  ret void\n}}\n\n\
             {declarations}\n\n\
             attributes #0 = {{ \"target-cpu\"=\"{target}\" \"denormal-fp-math-f32\"=\"{flushing}\" \"amdgpu-flat-work-group-size\"=\"{size},{size}\" }}\n\
             !0 = !{{i32 {x}, i32 {y}, i32 {z}}}\n",
            size = x * y * z
        );
        let launch = Launch { kernel: "k".into(), grid: [groups, 1, 1], block, arguments };
        Case { ir, target, launch, max_vgprs, allocator: None, forged_profile: None, observations, row_bytes }
    }
}
