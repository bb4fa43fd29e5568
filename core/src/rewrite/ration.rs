//! Running a pass with some of its rewrites withheld, to find the one that does harm.

use std::cell::{Cell, RefCell};

use super::Firing;
use crate::{Loc, Opcode};

/// Which rewrites may apply.
#[derive(Clone, Debug)]
pub enum Ration {
    /// Only so many. The greedy driver and [`lower`](super::lower) then leave the other ops as they are. A driver that
    /// must take every op, such as [`convert`](super::convert), goes on regardless.
    First(usize),
    /// All but the rules of this name, in any driver.
    Without(String),
}

/// A rule or a pattern that rewrote an op.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    /// As in [`Firing`].
    pub kind: &'static str,
    pub name: String,
    pub opcode: Opcode,
    pub loc: Loc,
}

thread_local! {
    /// Apart from the rest, so that the drivers' test is one load.
    static IS_RATIONED: Cell<bool> = const { Cell::new(false) };
    static RATIONING: RefCell<Option<(Ration, Vec<Applied>)>> = const { RefCell::new(None) };
}

/// Does some work on this thread with its rewrites rationed, and lists those that applied.
pub fn rationed<T>(ration: Ration, work: impl FnOnce() -> T) -> (T, Vec<Applied>) {
    /// Ends the rationing even if the work panics.
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            IS_RATIONED.set(false);
        }
    }
    RATIONING.set(Some((ration, Vec::new())));
    IS_RATIONED.set(true);
    let (_guard, result) = (Guard, work());
    (result, RATIONING.take().map(|(_, applied)| applied).unwrap_or_default())
}

#[inline]
pub(super) fn is_rationed() -> bool {
    IS_RATIONED.get()
}

#[cold]
fn holds(test: &dyn Fn(&Ration, usize) -> bool) -> bool {
    RATIONING.with_borrow(|it| it.as_ref().is_some_and(|(ration, applied)| test(ration, applied.len())))
}

#[inline]
pub(super) fn is_used_up() -> bool {
    is_rationed() && holds(&|ration, used| matches!(*ration, Ration::First(count) if used >= count))
}

#[inline]
pub(super) fn withholds<'a>(rule: impl Fn() -> &'a str) -> bool {
    is_rationed() && holds(&|ration, _| matches!(ration, Ration::Without(name) if name == rule()))
}

pub(super) fn record(Firing { kind, name, opcode, loc, .. }: Firing<'_>) {
    let applied = Applied { kind, name: name.to_owned(), opcode, loc };
    RATIONING.with_borrow_mut(|it| it.as_mut().map(|(_, all)| all.push(applied)));
}
