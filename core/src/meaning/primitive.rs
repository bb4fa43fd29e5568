//! The functions that terms are made of.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Primitive {
    Add,
}

impl Primitive {
    /// The primitive that declarations and rules call by this name, if it takes that many arguments.
    pub fn named(name: &str, arguments: usize) -> Option<Primitive> {
        (name == "add" && arguments == 2).then_some(Primitive::Add)
    }
}
