//! An estimate of the vector registers that each loop needs, and of those that it may have.

use waveloom_core::entity::SecondaryMap;
use waveloom_core::pass::{OptionDef, OptionKind, Options};
use waveloom_core::{Body, Context, Op, Type, Unit, Value};
use waveloom_dialects::cfg::{self, attrs};
use waveloom_dialects::kernel::{self, Variance};

/// What the user asks of every kernel.
#[derive(Clone, Copy)]
pub struct Limits {
    max_vgprs: u64,
    min_waves: u64,
}

impl Limits {
    pub const OPTIONS: &[OptionDef] = &[
        OptionDef {
            name: "max-vgprs",
            summary: "The most vector registers to count on",
            kind: OptionKind::Int(512),
        },
        OptionDef {
            name: "min-waves",
            summary: "The fewest waves that must fit on each SIMD",
            kind: OptionKind::Int(1),
        },
    ];

    pub fn of(options: &Options) -> Limits {
        Limits { max_vgprs: options.int("max-vgprs"), min_waves: options.int("min-waves") }
    }

    /// The registers that a transform may fill. They hold for every target, so they are those of the smallest file.
    pub fn budget(self, context: &Context, function: &Unit) -> u32 {
        const SMALLEST_FILE: u64 = 256;
        /// More than this costs a wave on every chip.
        const COMFORTABLE: u64 = 64;
        let own = |name| function.attrs.int(context, name);
        let waves = self.min_waves.max(own(attrs::MIN_WAVES).unwrap_or(1)).max(1);
        let most = self.max_vgprs.min(own(attrs::MAX_VGPRS).unwrap_or(COMFORTABLE));
        most.min(SMALLEST_FILE / waves).min(COMFORTABLE) as u32
    }
}

pub fn registers(context: &Context, ty: Type) -> u32 {
    cfg::bit_size(kernel::lowered_type(context, ty)).div_ceil(32) as u32
}

/// The most registers that are live at once in each loop, as the function stood when this was made.
pub struct Pressure(SecondaryMap<Op, u32>);

impl Pressure {
    /// Addresses and other values that only the lowering makes.
    const ALLOWANCE: i64 = 4;

    /// A value lives from its definition to its last use, or to the end of the loop around that use. Integers that
    /// the whole group shares are in scalar registers, and conditions are masks.
    pub fn of(context: &Context, function: &Unit) -> Pressure {
        let (body, variance) = (&function.body, Variance::of(context, function));
        let order: Vec<Op> = body.walk(Body::ROOT).collect();
        let (mut start, mut end) = (SecondaryMap::<Op, usize>::new(), SecondaryMap::<Op, usize>::new());
        for (position, &op) in order.iter().enumerate().rev() {
            (start[op], end[op]) = (position, end[op].max(position));
            if let Some(parent) = body.parent_of(op) {
                end[parent] = end[parent].max(end[op]);
            }
        }
        let birth = |value: Value| match body.defining_op(value) {
            Some(op) => end[op] + 1,
            None => {
                body.defining_block(value).and_then(|block| body.first_op(block)).map_or(0, |op| start[op])
            }
        };

        let (mut death, mut around) = (SecondaryMap::<Value, Option<usize>>::new(), Vec::<Op>::new());
        for (position, &op) in order.iter().enumerate() {
            while around.pop_if(|outer| end[*outer] < position).is_some() {}
            for &value in body.operands(op) {
                let repeating = around.get(around.partition_point(|&outer| start[outer] < birth(value)));
                death[value] = death[value].max(Some(repeating.map_or(position, |&outer| end[outer])));
            }
            around.extend(matches!(body.opcode(op), kernel::FOR | kernel::WHILE).then_some(op));
        }

        let mut live = vec![0_i64; order.len() + 1];
        for (value, last) in death.iter().filter_map(|(value, last)| Some((value, (*last)?))) {
            let ty = body.ty(value);
            let is_computed = || body.defining_op(value).is_some_and(|op| !body.operands(op).is_empty());
            if ty != Type::I1 && (variance.varies(value) || ty.element().is_float() && is_computed()) {
                live[birth(value)] += i64::from(registers(context, ty));
                live[last + 1] -= i64::from(registers(context, ty));
            }
        }
        (1..live.len()).for_each(|position| live[position] += live[position - 1]);
        let mut peaks = SecondaryMap::new();
        for &op in order.iter().filter(|&&op| body.opcode(op) == kernel::FOR) {
            peaks[op] = (live[start[op]..=end[op]].iter().max().unwrap_or(&0) + Self::ALLOWANCE) as u32;
        }
        Pressure(peaks)
    }

    pub fn in_loop(&self, op: Op) -> u32 {
        self.0[op]
    }
}
