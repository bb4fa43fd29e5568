//! What surrounds the statements: the kernel's arguments, its ids and outputs, and its launch.

use waveloom::Language;
use waveloom_launch::{Argument, ElementType};

use super::Generator;
use super::accesses::{COMMUTING, Place};
use super::buffers::{Buffer, Space};
use super::writer::{GPU, KERNEL, Value};
use crate::dice::Dice;
use crate::geometry::AXES;
use crate::observation::Observation;
use crate::types::{Element, F32, I32, Type};
use crate::{Case, Settings};

/// The results that a work-item has room for, of each kind.
const SLOTS: i64 = 6;

#[derive(Default)]
pub struct Frame {
    /// In each dialect.
    parameters: [Vec<String>; 2],
    pub functions: [String; 2],
    /// What the gpu dialect declares as the kernel's workgroup memory.
    attributions: Vec<String>,
    pub arguments: Vec<Argument>,
    pub alias: Option<(usize, usize)>,
    /// The names that a function may take from its caller, with their types.
    pub exposed: Vec<(String, [String; 2])>,
    /// Each shared or private buffer, and the global one that it is copied from and to.
    pub homes: Vec<(Buffer, Buffer)>,
    pub shared_bytes: usize,
    observations: Vec<Observation>,
}

/// An integer as an argument.
pub fn number(element: Element, number: i64) -> Argument {
    let suits = |it: &ElementType| it.size() == element.bytes() && !it.is_float();
    let bytes = number.to_le_bytes()[..element.bytes()].to_vec();
    Argument::Value {
        element: ElementType::ALL.into_iter().find(suits).expect("launches have every ordinary number"),
        bytes,
    }
}

impl Generator {
    pub(super) fn expose(&mut self, name: &str, types: [String; 2]) {
        self.frame.exposed.push((name.into(), types));
    }

    /// Gives its position in the launch.
    pub(super) fn parameter(
        &mut self,
        name: &str,
        types: [String; 2],
        marks: [&str; 2],
        argument: Argument,
    ) -> usize {
        for (dialect, parameters) in self.frame.parameters.iter_mut().enumerate() {
            parameters.push(format!("{name}: {}{}", types[dialect], marks[dialect]));
        }
        self.expose(name, types);
        self.frame.arguments.push(argument);
        self.frame.arguments.len() - 1
    }

    /// A number that the generator knows, and the compiler does not.
    pub(super) fn argument(&mut self, ty: Type, value: i64) -> Value {
        let name = self.out.fresh("%a");
        self.parameter(&name, [ty.in_mlir(), ty.in_mlir()], [""; 2], number(ty.element, value));
        Value { ty, name }
    }

    pub(super) fn index_argument(&mut self, value: i64) -> String {
        let name = self.out.fresh("%a");
        self.parameter(&name, ["index".into(), "index".into()], [""; 2], number(Element::Int(64), value));
        name
    }

    pub(super) fn allocate(&mut self, buffer: &Buffer) {
        let Buffer { name, types: [kernel, gpu], .. } = buffer;
        self.out.only(KERNEL, |out| out.line(format_args!("{name} = kernel.alloc : {kernel}")));
        if buffer.space == Space::Shared {
            self.frame.shared_bytes += buffer.element_count() * buffer.element.element.bytes() + 16;
            self.frame.attributions.push(format!("{name} : {gpu}"));
        } else {
            self.out.only(GPU, |out| out.line(format_args!("{name} = memref.alloca() : {gpu}")));
        }
        self.expose(name, buffer.types.clone());
    }

    pub(super) fn observe_buffer(&mut self, buffer: &Buffer, argument: usize) {
        let (name, element) = (buffer.name.clone(), buffer.element.element);
        let is_approximate = name == self.approximations().name;
        self.frame.observations.push(Observation {
            name,
            argument,
            element,
            offset: 0,
            stride: element.bytes(),
            is_approximate,
        });
    }

    /// Where the digests of the kernel's last values go.
    fn results(&self) -> Buffer {
        Buffer::new("%results".into(), I32, Space::Global, vec![self.part_count(), SLOTS])
    }

    fn approximations(&self) -> Buffer {
        Buffer::new("%approximations".into(), F32, Space::Global, vec![self.part_count(), SLOTS])
    }

    /// A cell for each of the updates that commute.
    fn tally() -> Buffer {
        Buffer::new("%tally".into(), I32, Space::Global, vec![COMMUTING.len() as i64])
    }

    pub(super) fn store_approximation(&mut self, value: &Value) {
        let slot = self.out.index(self.rng.i64(0..SLOTS));
        let place = self.place_at(&self.approximations(), vec![slot]);
        self.out.store(value, &place);
    }

    pub(super) fn add_to_tally(&mut self, value: &Value) {
        let cell = self.rng.usize(..COMMUTING.len());
        let place = Place { buffer: Self::tally(), indices: vec![self.out.index(cell as i64)] };
        self.out.update(COMMUTING[cell], value, &place);
    }

    /// The number of a work-item in its group, or of a group in the grid.
    fn linear_id(&mut self, sizes: [u32; 3], ids: [&str; 2], counts: [&str; 2]) -> String {
        let mut number = self.out.index(0);
        for (axis, size) in AXES.into_iter().zip(sizes).rev().filter(|&(axis, size)| size > 1 || axis == "x")
        {
            let mut ask = |[ours, theirs]: [&str; 2]| {
                self.out.define_either([format!("kernel.{ours} {axis}"), format!("gpu.{theirs} {axis}")])
            };
            let (id, count) = (ask(ids), ask(counts));
            let count = if self.one_in(2) { count } else { self.out.index(size.into()) };
            let scaled = self.out.on_indices("muli", &number, &count);
            number = self.out.on_indices("addi", &scaled, &id);
        }
        number
    }

    /// Defines `%local`, `%global`, `%items` and the buffers.
    pub(super) fn start(&mut self) {
        let geometry = self.plan.geometry;
        if [geometry.block, geometry.grid].iter().all(|sizes| sizes[1..] == [1, 1]) {
            self.out.either(["%local = kernel.local_id x", "%local = gpu.thread_id x"]);
            self.out.spelled("gpu", "%global = @.global_id x");
        } else {
            let local =
                self.linear_id(geometry.block, ["local_id", "thread_id"], ["group_size", "block_dim"]);
            let group = self.linear_id(geometry.grid, ["group_id", "block_id"], ["group_count", "grid_dim"]);
            let (zero, first) =
                (self.out.index(0), self.out.index_op("muli", &group, geometry.group_size() as i64));
            self.out.line(format_args!("%local = arith.addi {local}, {zero} : index"));
            self.out.line(format_args!("%global = arith.addi {first}, %local : index"));
        }
        self.out.line(format_args!("%items = arith.constant {} : index", geometry.work_items()));
        ["%local", "%global"]
            .into_iter()
            .for_each(|name| self.expose(name, ["index".into(), "index".into()]));
        for buffer in [self.results(), self.approximations(), Self::tally()] {
            let is_alone = !self.one_in(4);
            self.pass(&buffer, is_alone);
        }
        self.add_buffers();
    }

    fn write_results(&mut self) {
        // Or the last loop could not be shared out among the group.
        if self.one_in(2) {
            self.out.barrier();
        }
        let share = self.pool.len().div_ceil(SLOTS as usize);
        for slot in 0..SLOTS {
            if let Some(digest) = self.leftovers(self.pool.len().saturating_sub(share)) {
                let index = self.out.index(slot);
                let place = self.place_at(&self.results(), vec![index]);
                self.out.store(&digest, &place);
            }
        }
        for (local, home) in std::mem::take(&mut self.frame.homes) {
            self.copy_part(&local, &home);
        }
    }

    pub(super) fn finish(mut self) -> Case {
        self.write_results();
        let (geometry, [knows_block, knows_grid]) =
            (self.plan.geometry, [2, 4].map(|odds| self.one_in(odds)));
        let attributes =
            [["group_size", "grid_size"], ["known_block_size", "known_grid_size"]].map(|names| {
                let all = names.into_iter().zip([(knows_block, geometry.block), (knows_grid, geometry.grid)]);
                let known = all.filter(|(_, (is_known, _))| *is_known);
                Vec::from_iter(
                    known.map(|(name, (_, [x, y, z]))| format!("{name} = array<i32: {x}, {y}, {z}>")),
                )
                .join(", ")
            });
        let max_group_size = if knows_block { geometry.group_size() } else { 1024 };
        let (settings, is_gpu) = (
            Settings::new(&mut self.rng, &self.plan, self.frame.shared_bytes, max_group_size),
            self.is_gpu(),
        );
        let Frame { parameters, functions, attributions, arguments, alias, observations, .. } = self.frame;
        let (parameters, bodies) = (parameters.map(|list| list.join(", ")), self.out.texts);
        let kernel = format!(
            "{}kernel.func @k({}) attributes {{{}}} {{\n{}  kernel.return\n}}\n",
            functions[KERNEL], parameters[KERNEL], attributes[KERNEL], bodies[KERNEL]
        );
        let gpu = format!(
            "module attributes {{gpu.container_module}} {{\ngpu.module @kernels {{\n\
             {}gpu.func @k({}) workgroup({}) kernel attributes {{{}}} {{\n{}  gpu.return\n}}\n}}\n}}\n",
            functions[GPU],
            parameters[GPU],
            attributions.join(", "),
            attributes[GPU],
            bodies[GPU]
        );
        let (text, reference) = if is_gpu { (gpu, Some(kernel)) } else { (kernel, None) };
        let launch = geometry.launch(arguments);
        Case {
            language: Language::Mlir,
            text,
            reference,
            launch,
            alias,
            settings,
            ample_vgprs: 16,
            observations,
        }
    }
}
