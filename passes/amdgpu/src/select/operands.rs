//! Building an instruction from any operands: what it cannot take as it is moves to a register that it can.

use waveloom_core::entity::packed_option::ReservedValue;
use waveloom_core::{Build, Node, Op, Type, Value};
use waveloom_dialects::machine::{Class, File};
use waveloom_dialects::{dag, gcn};
use waveloom_gcn_isa::{
    Allowed, Encoding, Field, Info, Modifiers, Op as Row, Operand, OperandInfo, Slot, Unit, ValueType,
};

use super::Selection;
use super::placement::{Place, immediate, in_file, place};

/// Of any instruction, with its glue or chain.
pub(super) const MOST_OPERANDS: usize = 6;

/// An instruction that is about to be built. Glue or a chain may follow its sources.
pub(super) struct Instruction {
    row: Row,
    operands: [Value; MOST_OPERANDS],
    count: usize,
    modifiers: Modifiers,
}

/// A rule asks for glue by naming one result more than the instruction has.
#[inline]
pub(super) fn instruction_for_rule(selection: &mut Selection<'_>, row: Row, node: Node<'_>) -> Op {
    let modifiers = Modifiers(node.props | row.info().default_modifiers.0);
    let gives_glue = node.types.len() > row.info().destinations().len();
    Instruction::new(row, node.operands)
        .with(modifiers)
        .build(selection, gives_glue.then_some(dag::GLUE_TYPE))
}

impl Instruction {
    #[inline]
    pub fn new(row: Row, given: &[Value]) -> Instruction {
        let operands =
            std::array::from_fn(|index| given.get(index).copied().unwrap_or(Value::reserved_value()));
        Instruction { row, operands, count: given.len(), modifiers: Modifiers::NONE }
    }

    #[inline]
    pub fn with(self, modifiers: Modifiers) -> Instruction {
        Instruction { modifiers, ..self }
    }

    /// The first result.
    pub fn value(self, selection: &mut Selection<'_>) -> Value {
        let op = self.build(selection, None);
        selection.body().result(op, 0)
    }

    /// Builds it with one more result, after the destinations, and gives that.
    pub fn token(self, selection: &mut Selection<'_>, ty: Type) -> (Op, Value) {
        let op = self.build(selection, Some(ty));
        (op, selection.body().result(op, selection.body().results(op).len() - 1))
    }

    pub fn build(mut self, selection: &mut Selection<'_>, token: Option<Type>) -> Op {
        let (info, mut types) = (self.row.info(), [token.unwrap_or_default(); 3]);
        types.iter_mut().zip(info.destinations()).for_each(|(ty, it)| *ty = gcn::result_type(it));
        let types = &mut types[..info.destinations().len() + usize::from(token.is_some())];
        let is_vector = info.unit() == Unit::Vector;
        if is_vector && !selection.state.signed.is_empty() {
            self.fold_signs(selection);
        }
        let body = selection.body();
        if !is_vector
            && types.first() == Some(&Class::Scalar.sized(gcn::MASK_SIZE))
            && self.operands[..self.count].iter().any(|&value| place(body, value) == Place::In(Class::Mask))
        {
            types[0] = gcn::MASK;
        }
        // Most sources are in vector registers or small constants, which need no thought.
        let mut sources = info.sources().iter().zip(self.operands);
        if !sources.all(|(position, value)| is_free(position, place(body, value), is_vector)) {
            if is_vector {
                self.make_room_for_literal(selection);
            }
            self.place_sources(selection);
        }
        let node = Node::new(gcn::opcode(self.row), &self.operands[..self.count], types);
        selection.emit(node.with_props(self.modifiers.0))
    }

    fn fold_signs(&mut self, selection: &Selection<'_>) {
        let info = self.row.info();
        for (index, position) in info.sources().iter().enumerate() {
            let Some(signed) = selection.state.signed[self.operands[index]] else { continue };
            let takes = |field, wanted: bool| !wanted || info.fields.contains(field);
            // A select moves bits, and takes the modifiers of an `f32` all the same.
            let is_select = self.row == Row::VCndmaskB32 && signed.ty == ValueType::F32;
            if (position.ty == signed.ty || is_select)
                && takes(Field::Neg, signed.negated)
                && takes(Field::Abs, signed.absolute)
            {
                self.operands[index] = signed.of;
                for (field, flips) in [(Field::Neg, signed.negated), (Field::Abs, signed.absolute)] {
                    self.modifiers =
                        self.modifiers.with(field, self.modifiers.get(field) ^ i32::from(flips) << index);
                }
            }
        }
    }

    /// Only a 32-bit encoding has a literal, and in one position. This picks the form that has it where it is.
    #[inline(never)]
    fn make_room_for_literal(&mut self, selection: &Selection<'_>) {
        let (info, body) = (self.row.info(), selection.body());
        let is_literal = |index: usize| {
            matches!(place(body, self.operands[index]), Place::Constant(bits)
                if matches!(Operand::constant(bits as u64, info.sources()[index].ty), Some(Operand::Literal(_))))
        };
        let is_vector = |index: usize| place(body, self.operands[index]) == Place::In(Class::Vector);
        if self.modifiers != Modifiers::NONE || info.sources().len() < 2 || !is_vector(0) {
            return;
        }
        match (self.row, info.swapped) {
            (Row::VFmaF32, _) if !selection.state.chip.has(Row::VFmaakF32) => {}
            (Row::VFmaF32, _) if is_literal(1) && is_vector(2) => self.row = Row::VFmamkF32,
            (Row::VFmaF32, _) if is_vector(1) && is_literal(2) => self.row = Row::VFmaakF32,
            (_, Some(swapped)) if is_literal(1) => {
                self.row = swapped;
                self.operands.swap(0, 1);
            }
            _ => {}
        }
    }

    /// Whether the operands allow the 32-bit encoding, wherever allocation puts the masks.
    fn is_short(&self, selection: &Selection<'_>, info: &Info) -> bool {
        let second =
            info.source_index(Slot::Source1).map(|index| place(selection.body(), self.operands[index]));
        info.has_encoding(Encoding::E32)
            && self.modifiers == Modifiers::NONE
            && second.is_none_or(|second| second == Place::In(Class::Vector))
            && info.destinations().iter().chain(info.sources()).all(|position| position.ty != ValueType::Mask)
    }

    #[inline(never)]
    fn place_sources(&mut self, selection: &mut Selection<'_>) {
        let info = self.row.info();
        let is_vector = info.unit() == Unit::Vector;
        // A vector instruction reads one scalar value or literal, and a scalar instruction has one literal.
        let mut only = None;
        let mut claim = |value: Value| *only.get_or_insert(value) == value;
        let is_mask = |position: &OperandInfo| position.ty == ValueType::Mask;

        // A mask has no other way in, and a pair is the dearest to move, so those go first.
        let count = info.sources().len();
        let is_pair = |position: &OperandInfo| is_vector && position.dwords() > info.sources()[0].dwords();
        let first = if info.sources().last().is_some_and(|last| is_mask(last) || is_pair(last)) {
            count - 1
        } else {
            0
        };
        for turn in first..first + count {
            let index = if turn < count { turn } else { turn - count };
            let (position @ OperandInfo { ty, allowed, .. }, mut value) =
                (info.sources()[index], self.operands[index]);
            let mut from = place(selection.body(), value);
            if is_free(&position, from, is_vector) {
                continue;
            }
            if from == Place::Undefined && allowed.contains(Allowed::INLINE) {
                (value, from) = (immediate(selection, 0), Place::Constant(0));
            }
            let stays = match from {
                // An inline constant would fill only the low element.
                Place::Constant(bits) if bits != 0 && is_packed(ty) => false,
                Place::Constant(bits) => {
                    match Operand::constant(bits as u64, ty).filter(|&operand| allowed.admits(operand)) {
                        Some(Operand::Literal(_)) => {
                            (!is_vector || self.is_short(selection, info)) && claim(value)
                        }
                        operand => operand.is_some(),
                    }
                }
                _ => false,
            };
            if !stays {
                let is_scalar = allowed.contains(Allowed::SGPR)
                    && (!is_vector || claim(value) || !allowed.contains(Allowed::VGPR));
                let has_base = || {
                    info.source_index(Slot::Base)
                        .is_some_and(|base| place(selection.body(), self.operands[base]) != Place::Off)
                };
                let size = info.source_dwords(index, !is_vector && has_base()).into();
                value = in_file(selection, value, if is_scalar { File::Scalar } else { File::Vector }, size);
            }
            self.operands[index] = value;
        }
    }
}

/// Whether a source can stay where it is, whatever the others are.
#[inline(always)]
fn is_free(&OperandInfo { ty, allowed, .. }: &OperandInfo, from: Place, is_vector: bool) -> bool {
    match from {
        Place::Off => true,
        Place::In(Class::Vector) => allowed.contains(Allowed::VGPR),
        Place::In(Class::Scalar | Class::Mask) => !is_vector && allowed.contains(Allowed::SGPR),
        Place::Constant(0..=64) => allowed.contains(Allowed::INLINE) && !is_packed(ty),
        _ => false,
    }
}

fn is_packed(ty: ValueType) -> bool {
    matches!(ty, ValueType::V2F16 | ValueType::V2I16)
}
