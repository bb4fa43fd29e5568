//! Building an instruction from any operands: what it cannot take as it is moves to a register that it can.

use waveloom_core::rewrite::{Parts, Types};
use waveloom_core::{Build, Node, Op, Value};
use waveloom_dialects::machine::{Class, File};
use waveloom_dialects::{dag, gcn};
use waveloom_gcn_isa::{
    Allowed, Encoding, Field, Info, Modifiers, Op as Row, Operand, OperandInfo, Slot, Unit, ValueType,
};

use super::Selection;
use super::placement::{Place, immediate, in_file, place};

/// An instruction that is about to be built. Glue or a chain may follow its sources.
pub(super) struct Instruction {
    pub row: Row,
    pub operands: Parts,
    pub modifiers: Modifiers,
}

/// A rule asks for glue by naming one result more than the instruction has.
pub(super) fn instruction_for_rule(selection: &mut Selection<'_>, row: Row, node: Node<'_>) -> Op {
    let instruction = Instruction {
        row,
        operands: Parts::from_slice(node.operands),
        modifiers: Modifiers(node.props | row.info().default_modifiers.0),
    };
    let gives_glue = node.types.len() > row.info().destinations().len();
    instruction.build(selection, gives_glue.then_some(dag::GLUE_TYPE))
}

impl Instruction {
    pub fn new(row: Row, operands: &[Value]) -> Instruction {
        Instruction { row, operands: Parts::from_slice(operands), modifiers: Modifiers::NONE }
    }

    /// The first result.
    pub fn value(self, selection: &mut Selection<'_>) -> Value {
        let op = self.build(selection, None);
        selection.body().result(op, 0)
    }

    /// Builds it with one more result, after the destinations, and gives that.
    pub fn token(self, selection: &mut Selection<'_>, ty: waveloom_core::Type) -> (Op, Value) {
        let op = self.build(selection, Some(ty));
        (op, selection.body().result(op, selection.body().results(op).len() - 1))
    }

    pub fn build(mut self, selection: &mut Selection<'_>, token: Option<waveloom_core::Type>) -> Op {
        let mut types = Types::new();
        self.row.info().destinations().iter().for_each(|it| types.push(gcn::result_type(it)));
        token.into_iter().for_each(|token| types.push(token));
        if self.row.info().unit() == Unit::Vector {
            self.fold_signs(selection);
            self.make_room_for_literal(selection);
        } else if self.operands.iter().any(|&value| place(selection.body(), value) == Place::In(Class::Mask))
            && types.first() == Some(&Class::Scalar.sized(gcn::MASK_SIZE))
        {
            types[0] = gcn::MASK;
        }
        self.place_sources(selection);
        selection.emit(Node::new(gcn::opcode(self.row), &self.operands, &types).with_props(self.modifiers.0))
    }

    fn fold_signs(&mut self, selection: &Selection<'_>) {
        let info = self.row.info();
        for (index, position) in
            info.sources().iter().enumerate().filter(|_| !selection.state.signed.is_empty())
        {
            let Some(signed) = selection.state.signed.get(&self.operands[index]) else { continue };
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
    fn make_room_for_literal(&mut self, selection: &Selection<'_>) {
        let (info, body) = (self.row.info(), selection.body());
        let is_literal = |index: usize| match (place(body, self.operands[index]), info.sources()[index].ty) {
            (Place::Constant(bits), ty) => {
                matches!(Operand::constant(bits as u64, ty), Some(Operand::Literal(_)))
            }
            _ => false,
        };
        let is_vector = |index: usize| place(body, self.operands[index]) == Place::In(Class::Vector);
        if self.modifiers != Modifiers::NONE || info.sources().len() < 2 {
            return;
        }
        match (self.row, info.swapped) {
            (Row::VFmaF32, _) if !selection.state.chip.has(Row::VFmaakF32) => {}
            (Row::VFmaF32, _) if is_vector(0) && is_literal(1) && is_vector(2) => self.row = Row::VFmamkF32,
            (Row::VFmaF32, _) if is_vector(0) && is_vector(1) && is_literal(2) => self.row = Row::VFmaakF32,
            (_, Some(swapped)) if is_vector(0) && is_literal(1) => {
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

    fn place_sources(&mut self, selection: &mut Selection<'_>) {
        let info = self.row.info();
        let is_vector = info.unit() == Unit::Vector;
        // A vector instruction reads one scalar value or literal, and a scalar instruction has one literal.
        let mut only = None;
        let mut claim = |value: Value| *only.get_or_insert(value) == value;
        let is_mask = |position: &OperandInfo| position.ty == ValueType::Mask;
        let base = if is_vector { None } else { info.source_index(Slot::Base) };
        let has_base = base.is_some_and(|index| place(selection.body(), self.operands[index]) != Place::Off);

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
            let (OperandInfo { ty, allowed, .. }, mut value) = (info.sources()[index], self.operands[index]);
            let mut from = place(selection.body(), value);
            if from == Place::Undefined && allowed.contains(Allowed::INLINE) {
                (value, from) = (immediate(selection, 0), Place::Constant(0));
            }
            let stays = match from {
                Place::Off => true,
                Place::In(Class::Vector) => allowed.contains(Allowed::VGPR),
                // An inline constant would fill only the low element.
                Place::Constant(bits) if bits != 0 && matches!(ty, ValueType::V2F16 | ValueType::V2I16) => {
                    false
                }
                Place::Constant(bits) => {
                    match Operand::constant(bits as u64, ty).filter(|&operand| allowed.admits(operand)) {
                        Some(Operand::Literal(_)) => {
                            (!is_vector || self.is_short(selection, info)) && claim(value)
                        }
                        operand => operand.is_some(),
                    }
                }
                Place::In(_) | Place::Undefined => false,
            };
            if !stays {
                let is_scalar = allowed.contains(Allowed::SGPR)
                    && (!is_vector || claim(value) || !allowed.contains(Allowed::VGPR));
                let size = info.source_dwords(index, has_base).into();
                value = in_file(selection, value, if is_scalar { File::Scalar } else { File::Vector }, size);
            }
            self.operands[index] = value;
        }
    }
}
