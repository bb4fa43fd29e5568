//! What surrounds the statements: the kernel's arguments, its inputs and outputs, and its launch.

use fastrand::Rng;
use waveloom::Language;
use waveloom_launch::{Argument, ElementType};

use super::Generator;
use super::memory::Arena;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::geometry::{AXES, Geometry, buffer};
use crate::observation::Observation;
use crate::types::{Element, I32, I64, Type};
use crate::{Case, Feature, Settings};

/// The positions of `%out`, which has a row for each work-item, and of `%work` and `%again`.
const OUTPUT: usize = 0;
const WORK: usize = 3;
const AGAIN: usize = 4;
/// The alignment of everything that the frame allocates.
pub const ALIGN: usize = 16;

const AMDGCN: &str = "target datalayout = \"e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
    p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-\
    v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9\"\ntarget triple = \"amdgcn-amd-amdhsa\"";
const NVPTX: &str = "target triple = \"nvptx64-nvidia-cuda\"";

#[derive(Default)]
pub struct Frame {
    /// Whether `f32` subnormals count as 0.
    pub flushes: bool,
    /// Whether there is an argument `%again`, which is given the buffer of `%work`.
    pub has_alias: bool,
    /// The contents of `%in`, which is also `%constants`, and those of `%work`, which the kernel may change.
    input: Vec<u8>,
    work: Vec<u8>,
    /// The arguments after those.
    parameters: Vec<(String, Argument)>,
    /// Instructions for the entry block.
    prologue: Vec<String>,
    /// What the entry block defines for the statements, each with its type.
    exports: Vec<String>,
    pub arenas: Vec<Arena>,
    pub shared_bytes: usize,
    /// The most registers that one instruction may need.
    pub ample_vgprs: u32,
    observations: Vec<Observation>,
    row_bytes: usize,
}

impl Frame {
    pub fn new(rng: &mut Rng) -> Frame {
        Frame { flushes: rng.one_in(4), has_alias: rng.one_in(4), ample_vgprs: 16, ..Frame::default() }
    }

    /// All that a statement may name without having defined it, each with its type.
    pub fn surroundings(&self) -> Vec<String> {
        let pointers = ["%in", "%work", "%again", "%row"].map(|name| Pointer::named(Space::Global, name));
        let pointers = pointers.into_iter().chain([Pointer::named(Space::Constant, "%constants")]);
        let ids = [local_id(), group_id(), global_id()].map(|id| id.to_string());
        let others = self.parameters.iter().map(|(text, _)| text).chain(&self.exports).cloned();
        pointers.map(|pointer| pointer.to_string()).chain(ids).chain(others).collect()
    }
}

/// The work-item's number in its group, that of the group, and the work-item's in the launch.
pub fn local_id() -> Value {
    Value::named(I32, "%local")
}

pub fn group_id() -> Value {
    Value::named(I32, "%group")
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

impl Generator {
    pub(super) fn random_bytes(&mut self, element: Element, count: usize) -> Vec<u8> {
        element.random_bytes(&mut self.rng, count, self.is_calm)
    }

    /// The address of these bytes in memory that nothing writes.
    pub(super) fn read_only(&mut self, bytes: &[u8]) -> Pointer {
        let (space, name) = self.pick(&[(Space::Global, "%in"), (Space::Constant, "%constants")]);
        self.out.offset(&Pointer::named(space, name), append(&mut self.frame.input, bytes))
    }

    /// A load from there, which may say so.
    pub(super) fn load_read_only(&mut self, ty: Type, address: &Pointer, align: usize) -> Value {
        let mark =
            self.pick(&["", "", "", ", !invariant.load !1", ", !amdgpu.noclobber !1", ", !nontemporal !2"]);
        self.out.value(ty, format_args!("load {ty}, {address}, align {align}{mark}"))
    }

    /// The address of these bytes in global memory, whose final contents are compared.
    pub(super) fn writable(&mut self, bytes: &[u8]) -> Pointer {
        self.writable_twice(bytes)[0].clone()
    }

    /// The same, and the same by way of another argument if there is one.
    pub(super) fn writable_twice(&mut self, bytes: &[u8]) -> Vec<Pointer> {
        let (start, names) = (append(&mut self.frame.work, bytes), ["%work", "%again"]);
        let names = &names[..1 + usize::from(self.frame.has_alias)];
        names.iter().map(|name| self.out.offset(&Pointer::named(Space::Global, name), start)).collect()
    }

    /// Has the entry block make a pointer.
    pub(super) fn at_entry(&mut self, make: impl FnOnce(&mut Self) -> Pointer) -> Pointer {
        let lines = std::mem::take(&mut self.out.lines);
        let pointer = make(self);
        self.frame.prologue.extend(std::mem::replace(&mut self.out.lines, lines));
        self.export(&pointer);
        pointer
    }

    pub(super) fn export(&mut self, pointer: &Pointer) {
        self.frame.exports.push(pointer.to_string());
    }

    pub(super) fn parameter(&mut self, ty: impl std::fmt::Display, argument: Argument) -> String {
        let name = self.out.fresh("%a");
        self.frame.parameters.push((format!("{ty} {name}"), argument));
        name
    }

    /// A new value that the compiler cannot know, of the statement's spread.
    pub(super) fn input(&mut self, ty: Type) -> Value {
        let (stored, is_divergent) = (ty.widened(), self.spread == Spread::Divergent);
        let is_small = stored.width() <= 64 && stored.bits() <= 256;
        let value = if ty.length.is_none() && !ty.is_float() && self.one_in(10) {
            let axis = self.word("x x y z");
            self.id(is_divergent, axis)
        } else if !is_divergent && is_small && self.frame.parameters.len() < 60 && self.one_in(2) {
            let mut bytes = self.random_bytes(ty.element, ty.lanes() as usize);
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
            let count = if is_divergent { self.plan.geometry.work_items() } else { 1 };
            let bytes = self.random_bytes(ty.element, count * ty.lanes() as usize);
            let mut address = self.read_only(&bytes);
            if is_divergent {
                address = self.out.index(&address, &global_id(), bytes.len() / count);
            }
            self.load_read_only(stored, &address, ty.element.bytes())
        };
        self.out.resize("zext", &value, ty)
    }

    /// That of the work-item, or else of the group.
    fn id(&mut self, is_own: bool, axis: &str) -> Value {
        let stem = match (self.is_ptx(), is_own) {
            (false, true) => "amdgcn.workitem.id",
            (false, false) => "amdgcn.workgroup.id",
            (true, true) => "nvvm.read.ptx.sreg.tid",
            (true, false) => "nvvm.read.ptx.sreg.ctaid",
        };
        self.out.overloaded(I32, &format!("{stem}.{axis}"), &[], &[])
    }

    /// Writes a value to a place of its own in the work-item's row.
    pub(super) fn observe(&mut self, value: &Value) {
        self.observe_as(value, false);
    }

    pub(super) fn observe_as(&mut self, value: &Value, is_approximate: bool) {
        let (ty, extension) = (value.ty.widened(), self.word("zext sext"));
        let (stored, start) = (self.out.cast(extension, value, ty), self.frame.row_bytes);
        let address = self.out.offset(&Pointer::named(Space::Global, "%row"), start as i64);
        self.out.store(&stored, &address, 4);
        for lane in 0..ty.lanes() as usize {
            let name =
                if ty.length.is_some() { format!("{}[{lane}]", value.name) } else { value.name.clone() };
            let element =
                if value.ty.width() == 1 && extension == "zext" { value.ty.element } else { ty.element };
            let offset = start + lane * element.bytes();
            // The length of a row is known only at the end.
            let observation =
                Observation { name, argument: OUTPUT, element, offset, stride: 0, is_approximate };
            self.frame.observations.push(observation);
        }
        self.frame.row_bytes += ty.bits().div_ceil(32) as usize * 4;
    }

    /// Defines `%local`, `%group`, `%global` and `%row`.
    fn ids(&mut self) {
        let geometry = self.plan.geometry;
        for (is_own, sizes, id) in [(true, geometry.block, local_id()), (false, geometry.grid, group_id())] {
            let mut number = Value::int(I32, 0);
            for (axis, size) in
                AXES.into_iter().zip(sizes).rev().filter(|&(axis, size)| size > 1 || axis == "x")
            {
                let (scaled, id) = (self.out.with_number("mul", &number, size.into()), self.id(is_own, axis));
                number = self.out.binary("add", &scaled, &id);
            }
            self.out.effect(format_args!("{} = add {number}, 0", id.name));
        }
        let first = self.out.with_number("mul", &group_id(), geometry.group_size() as i64);
        self.out.effect(format_args!("%global = add {first}, %local"));
        let (index, bytes) = (self.out.cast("zext", &global_id(), I64), self.frame.row_bytes);
        self.out.effect(format_args!("%row = getelementptr [{bytes} x i8], ptr addrspace(1) %out, {index}"));
    }

    fn attributes(&mut self) -> String {
        let (target, size) = (self.plan.target.name(), self.plan.geometry.group_size());
        let flushing = if self.frame.flushes { "preserve-sign" } else { "ieee" };
        let mut text = format!("\"target-cpu\"=\"{target}\" \"denormal-fp-math-f32\"=\"{flushing}\"");
        if !self.is_ptx() {
            text += &format!(" \"amdgpu-flat-work-group-size\"=\"{size},{size}\"");
            // Scalars spill far sooner with this.
            if !self.for_llc() && self.one_in(if self.has(Feature::Pressure) { 3 } else { 12 }) {
                text += &format!(" \"amdgpu-num-sgpr\"=\"{}\"", self.rng.u32(36..72));
            }
        }
        text
    }

    pub(super) fn finish(mut self) -> Case {
        let body = std::mem::take(&mut self.out.lines).join("\n");
        self.ids();
        let (geometry @ Geometry { block: [x, y, z], .. }, attributes) =
            (self.plan.geometry, self.attributes());
        let (header, convention) = if self.is_ptx() { (NVPTX, "ptx") } else { (AMDGCN, "amdgpu") };
        let size_metadata = self.pick(&["", " !reqd_work_group_size !0"]);
        let marks = if self.plan.is_unoptimized { "noinline optnone " } else { "" };
        let settings =
            Settings::new(&mut self.rng, &self.plan, self.frame.shared_bytes, geometry.group_size());
        let Frame { has_alias, input, work, parameters, prologue, mut observations, row_bytes, .. } =
            self.frame;
        observations.iter_mut().for_each(|observation| observation.stride = row_bytes);

        let mut buffers = vec![
            (Space::Global, "%out", vec![0; row_bytes * geometry.work_items()]),
            (Space::Global, "%in", input.clone()),
            (Space::Constant, "%constants", input),
            (Space::Global, "%work", work.clone()),
        ];
        buffers.extend(has_alias.then_some((Space::Global, "%again", work)));
        let odds = self.rng.pick(&[0, 2, 4]);
        let buffers = buffers.into_iter().enumerate().map(|(index, (space, name, bytes))| {
            let is_alone = self.rng.u8(..4) < odds && !(has_alias && index >= WORK);
            let access = if name == "%in" && self.rng.bool() { "readonly " } else { "" };
            (format!("{space} {}{access}{name}", if is_alone { "noalias " } else { "" }), buffer(bytes))
        });
        let (parameters, arguments): (Vec<_>, _) = buffers.chain(parameters).unzip();
        let (parameters, entry) = (parameters.join(", "), [self.out.lines, prologue].concat().join("\n"));
        let declarations = Vec::from_iter(self.out.declarations).join("\n");
        let text = format!(
            "{header}\n\n\
             define {convention}_kernel void @k({parameters}) #0{size_metadata} {{\n\
             entry:\n{entry}\n  br label %start\nstart:\n{body}\n  ret void\n}}\n\n\
             {declarations}\n\n\
             attributes #0 = {{ {marks}{attributes} }}\n\
             attributes #1 = {{ alwaysinline convergent {attributes} }}\n\
             !0 = !{{i32 {x}, i32 {y}, i32 {z}}}\n!1 = !{{}}\n!2 = !{{i32 1}}\n",
        );
        Case {
            language: Language::LlvmIr,
            text,
            reference: None,
            launch: geometry.launch(arguments),
            alias: has_alias.then_some((AGAIN, WORK)),
            settings,
            ample_vgprs: self.frame.ample_vgprs,
            observations,
        }
    }
}
