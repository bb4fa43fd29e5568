//! Affine maps and integer sets. They are kept as written, not simplified.

/// One node of an [`AffineExpr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineTerm {
    Constant(i64),
    Dimension(u32),
    Symbol(u32),
    Negate,
    Add,
    Subtract,
    Multiply,
    FloorDiv,
    CeilDiv,
    Mod,
}

/// Terms in postfix order: an operator follows its operands.
pub type AffineExpr = Box<[AffineTerm]>;

/// `affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dimensions: u32,
    pub symbols: u32,
    pub results: Box<[AffineExpr]>,
}

/// `affine_set<(d0)[s0] : (d0 >= 0, d0 - s0 == 0)>`: the points at which no result of a map is negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub constraints: AffineMap,
    /// For each result, whether it must be 0 as well.
    pub is_equality: Box<[bool]>,
}

impl AffineMap {
    /// The map that gives the last `results` of its dimensions.
    pub fn minor_identity(dimensions: u32, results: u32) -> AffineMap {
        let kept = dimensions.saturating_sub(results)..dimensions;
        AffineMap {
            dimensions,
            symbols: 0,
            results: kept.map(|at| [AffineTerm::Dimension(at)].into()).collect(),
        }
    }

    pub fn is_identity(&self) -> bool {
        *self == AffineMap::minor_identity(self.dimensions, self.dimensions)
    }
}
