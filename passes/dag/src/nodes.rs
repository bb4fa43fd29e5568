//! Making one node: fold it, combine it, legalise it, or share an equal one. Whatever a rule builds comes here too,
//! so a DAG is simple and legal as soon as it is built, with no pass over it.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;
use waveloom_core::entity::packed_option::PackedOption;
use waveloom_core::meaning::Scalar;
use waveloom_core::rewrite::{Converter, RuleHost, fold};
use waveloom_core::{Block, Body, Build, Context, Cursor, Diagnostic, Node, Op, Opcode, Traits, Type, Value};
use waveloom_dialects::{alu, arith, cfg, dag};

use crate::build::DagBuilder;
use crate::rules::{approximate, combine, expand};
use crate::{Action, KnownBits};

/// The DAG being built, as rules see it: their patterns match the new nodes, not the `cfg` ops that those came from.
pub struct Nodes<'c, 'a>(pub(crate) &'c mut Converter<'a, DagBuilder<'a>>);

/// A node with no operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Leaf {
    opcode: Opcode,
    props: u64,
    ty: Type,
    /// The one that it serves, unless it serves all.
    block: PackedOption<Block>,
}

impl Hash for Leaf {
    /// Nearly all are constants, which one word tells apart.
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let place =
            u64::from(self.opcode.number() ^ self.block.expand().map_or(0, |block| block.as_u32() << 8));
        hasher.write_u64(self.props ^ self.ty.to_bits() ^ place << 32);
    }
}

/// How many of an operand's latest uses are searched for an equal node.
const SHARING_WINDOW: usize = 24;

impl Nodes<'_, '_> {
    pub fn known_bits(&self) -> KnownBits {
        self.0.state.known_bits
    }

    /// Whether the function flushes `f32` subnormals.
    pub fn flushes_f32(&self) -> bool {
        self.0.state.flushes_f32
    }

    /// The number of so many bytes, within one word, at an offset in the hidden arguments.
    pub fn hidden_argument(&mut self, offset: u32, size: u32) -> Value {
        let offset = self.0.state.hidden_offset() + offset;
        let (bytes, mask) = (
            crate::build::argument_bytes(self.0, offset),
            arith::int(self, Type::I32, (1 << (8 * size)) - 1),
        );
        arith::andi(self, bytes, mask)
    }

    /// The size that the kernel requires of its groups along an axis.
    pub fn required_group_size(&self, axis: cfg::Axis) -> Option<u32> {
        self.0.state.required_group_size.get(axis as usize).map(|&size| size as u32)
    }

    /// Writes a division, a root or an elementary function with the hardware's approximations, if a rule does.
    pub fn approximate(&mut self, node: Node<'_>) -> Option<Value> {
        approximate::rules().apply(self, node)
    }

    #[inline]
    fn make(&mut self, node: Node<'_>) -> Value {
        match *node.operands {
            [] => self.leaf(node.opcode, node.props, node.types[0]),
            [first, ..] if is_constant(self.body(), first) => self.fold(&node),
            _ => self.combine(&node),
        }
    }

    /// A node that starts with a constant: it may have only those, or be able to take that one second.
    #[inline(never)]
    fn fold(&mut self, &node: &Node<'_>) -> Value {
        let (context, body) = (self.0.context, self.body());
        // The folder never flushes.
        let may_flush = self.flushes_f32() && [node.types[0], body.ty(node.operands[0])].contains(&Type::F32);
        if (!may_flush || node.opcode == arith::BITCAST)
            && let Some(value) = fold(context, body, node)
        {
            return self.constant(value);
        }
        if context.traits(node.opcode).contains(Traits::COMMUTATIVE) && !is_constant(body, node.operands[1]) {
            let mut operands = SmallVec::<[Value; 4]>::from_slice(node.operands);
            operands.swap(0, 1);
            return self.combine(&Node { operands: &operands, ..node });
        }
        self.combine(&node)
    }

    #[inline(never)]
    fn combine(&mut self, node: &Node<'_>) -> Value {
        let simpler = arith::canonicalize::rules().apply(self, node);
        simpler.or_else(|| combine::rules().apply(self, node)).unwrap_or_else(|| self.legalize(node))
    }

    #[inline]
    fn legalize(&mut self, node: &Node<'_>) -> Value {
        let operand = node.operands.first().map_or(node.types[0], |&first| self.ty(first));
        let action = match node.opcode {
            dag::WIDE_PAIR => Action::Legal,
            arith::DIVF if operand == Type::F32 && self.may_divide_roughly(node.props) => {
                return self.make(Node { opcode: alu::DIVF_APPROX, ..*node });
            }
            opcode => self.0.state.actions.get(opcode, operand, node.types[0]),
        };
        if action == Action::Legal { self.share(node) } else { self.replace(node, operand, action) }
    }

    /// `afn` allows what the approximate division does, on a target that has its own way to do that.
    fn may_divide_roughly(&self, props: u64) -> bool {
        arith::DivfProps::from_bits(props).fastmath.contains(arith::FastMath::AFN)
            && self.0.state.target.action(alu::DIVF_APPROX, Type::F32, Type::F32) != Action::Expand
    }

    /// Writes a node that is not legal with others.
    #[inline(never)]
    fn replace(&mut self, &node: &Node<'_>, operand: Type, action: Action) -> Value {
        let target = self.0.state.target;
        let custom = match action {
            Action::Promote => return self.promote(node, operand),
            Action::Custom => target.custom(self, node),
            _ => None,
        };
        custom.or_else(|| expand::rules().apply(self, node)).unwrap_or_else(|| self.refuse(node, operand))
    }

    fn promote(&mut self, node: Node<'_>, narrow: Type) -> Value {
        let narrow = if narrow.is_float() { narrow } else { node.types[0] };
        let wide = if narrow.width() == 16 { Type::F32 } else { Type::F64 };
        let widen =
            |&value: &Value| if self.ty(value) == narrow { arith::extf(self, value, wide) } else { value };
        let operands: SmallVec<[Value; 4]> = node.operands.iter().map(widen).collect();
        if node.types[0] != narrow {
            return self.make(Node { operands: &operands, ..node });
        }
        let result = self.make(Node { operands: &operands, types: &[wide], ..node });
        arith::truncf(self, result, narrow)
    }

    /// Building cannot fail, so this notes the error for the end and gives any value.
    #[cold]
    fn refuse(&mut self, node: Node<'_>, operand: Type) -> Value {
        let context = self.0.context;
        let message =
            format!("'{}' on {} is not supported", context.op_name(node.opcode), context.display(operand));
        self.0.state.refusal.get_or_insert(Diagnostic::error(self.0.loc, message));
        cfg::undef(self, node.types[0])
    }

    /// A node with no operands. Constants and the kernel's inputs stand once, in the entry block.
    #[inline(never)]
    fn leaf(&mut self, opcode: Opcode, props: u64, ty: Type) -> Value {
        let is_input = matches!(
            opcode,
            arith::CONSTANT
                | cfg::UNDEF
                | cfg::LOCAL_ID
                | cfg::GROUP_ID
                | dag::ARGUMENTS
                | dag::ARGUMENT
                | dag::FRAME
        );
        let leaf = Leaf { opcode, props, ty, block: (!is_input).then(|| self.0.current_block()).into() };
        self.0.state.leaves.get(&leaf).copied().unwrap_or_else(|| self.new_leaf(leaf))
    }

    #[inline(never)]
    fn new_leaf(&mut self, leaf: Leaf) -> Value {
        let node = Node { opcode: leaf.opcode, operands: &[], types: &[leaf.ty], props: leaf.props };
        let is_input = leaf.block.is_none();
        let here = self.0.at;
        if is_input {
            self.0.at = Cursor::Before(self.0.state.first_op());
        }
        let value = self.combine(&node);
        self.0.at = here;
        if is_input && !matches!(node.opcode, cfg::LOCAL_ID | cfg::GROUP_ID | dag::ARGUMENT) {
            // It serves the whole kernel, not the line that happens to ask first.
            let kernel = self.body().loc(self.0.state.first_op());
            self.body_mut().set_value_loc(value, kernel);
        }
        self.0.state.leaves.insert(leaf, value);
        value
    }

    #[inline]
    fn share(&mut self, node: &Node<'_>) -> Value {
        let op = self.find_equal(node).unwrap_or_else(|| self.0.emit(*node));
        self.body().result(op, 0)
    }

    /// An equal node in this block. It would use the same operands, whose use lists start with their latest uses.
    #[inline]
    pub(crate) fn find_equal(&self, node: &Node<'_>) -> Option<Op> {
        // Most nodes are the first to use one of their operands.
        let are_used = node.operands.iter().all(|&operand| self.body().is_used(operand));
        if are_used { self.search_users(node) } else { None }
    }

    #[inline(never)]
    fn search_users(&self, node: &Node<'_>) -> Option<Op> {
        let (body, block) = (self.body(), self.0.current_block());
        let operand = node.operands.iter().find(|&&operand| !is_constant(body, operand))?;
        for op in body.users(*operand).take(SHARING_WINDOW) {
            if body.block_of(op) != Some(block) {
                break;
            }
            if body.opcode(op) == node.opcode
                && body.props(op) == node.props
                && body.operands(op).iter().eq(node.operands)
                && body.ty(body.result(op, 0)) == node.types[0]
            {
                return Some(op);
            }
        }
        None
    }
}

#[inline(always)]
fn is_constant(body: &Body, value: Value) -> bool {
    body.defining_op(value).is_some_and(|op| body.opcode(op) == arith::CONSTANT)
        && Scalar::is_inline(body.ty(value))
}

impl Build for Nodes<'_, '_> {
    #[inline]
    fn context(&self) -> &Context {
        self.0.context
    }

    #[inline]
    fn body(&self) -> &Body {
        self.0.body()
    }

    #[inline]
    fn context_and_body(&mut self) -> (&Context, &mut Body) {
        self.0.context_and_body()
    }

    #[inline]
    fn op(&mut self, node: Node<'_>) -> Op {
        self.0.emit(node)
    }

    #[inline]
    fn value(&mut self, node: Node<'_>) -> Value {
        self.make(node)
    }
}

impl RuleHost for Nodes<'_, '_> {
    #[inline]
    fn source(&self) -> &Body {
        self.0.body()
    }

    #[inline]
    fn translate(&mut self, value: Value) -> Value {
        value
    }

    #[inline]
    fn constant(&mut self, value: Scalar) -> Value {
        crate::build::number(self, value.ty, value.bits)
    }

    fn loc(&self) -> waveloom_core::Loc {
        self.0.loc
    }
}
