//! Finding the rewrite that makes a pass go wrong, by running the pass again with fewer of them.

use waveloom_core::rewrite::{Applied, Ration, rationed};
use waveloom_core::{Context, Unit};

use super::site::Site;

/// `is_wrong` judges what the pass makes of `input`, and gives `None` if that cannot be told.
///
/// Where the pass can stop early, this bisects on the rewrites and gives the one that turns right into wrong. Where it
/// must take every op, it gives the first use of each rule without which the result is right.
pub(super) fn to_blame(
    context: &Context,
    site: &Site,
    input: &Unit,
    mut is_wrong: impl FnMut(Unit) -> Option<bool>,
) -> Vec<Applied> {
    let mut attempt = |ration| {
        let (module, applied) = rationed(ration, || site.replay(context, input));
        (module.and_then(&mut is_wrong), applied)
    };
    let (verdict, all) = attempt(Ration::First(usize::MAX));
    if verdict != Some(true) || all.is_empty() {
        return Vec::new();
    }
    if attempt(Ration::First(0)).0 == Some(false) {
        let (mut right, mut wrong, mut is_sure) = (0, all.len(), true);
        while wrong - right > 1 {
            let middle = right + (wrong - right) / 2;
            match attempt(Ration::First(middle)).0 {
                Some(true) => wrong = middle,
                verdict => (right, is_sure) = (middle, verdict.is_some()),
            }
        }
        if is_sure {
            return vec![all[right].clone()];
        }
    }
    let mut suspects: Vec<Applied> = Vec::new();
    for applied in all.iter().filter(|applied| applied.kind == "rule") {
        if suspects.iter().all(|suspect| suspect.name != applied.name) {
            suspects.push(applied.clone());
        }
    }
    suspects.retain(|suspect| attempt(Ration::Without(suspect.name.clone())).0 == Some(false));
    suspects
}
