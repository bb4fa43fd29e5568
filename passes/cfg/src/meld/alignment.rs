//! Sequence alignment with a cost for each gap, in linear time.

use super::kinds::Cost;

/// How far ahead the alignment looks in each sequence.
const WINDOW: usize = 48;

/// The matches, in order, that save the most. `saving` is `None` for elements that cannot match. Each run of
/// unmatched elements costs `gap`, but for one at the start.
///
/// The answer is the best if both sequences fit the window. Longer ones are aligned half a window at a time.
pub(super) fn align(
    lengths: [usize; 2],
    gap: Cost,
    saving: impl Fn([usize; 2]) -> Option<Cost>,
) -> Vec<[usize; 2]> {
    let mut matches = Vec::new();
    let (mut start, mut is_in_gap) = ([0, 0], true);
    // What the rest of the window saves from each place, after a match and within a gap.
    let mut best: Vec<[Cost; 2]> = Vec::new();
    while start[0] < lengths[0] && start[1] < lengths[1] {
        let [rows, columns] = [0, 1].map(|side| (lengths[side] - start[side]).min(WINDOW));
        let is_last = [start[0] + rows, start[1] + columns] == lengths;
        let cell = |i: usize, j: usize| i * (columns + 1) + j;
        // What matching, passing an element of the first sequence and passing one of the second lead to.
        let moves = |best: &[[Cost; 2]], i: usize, j: usize| {
            let matched = (i < rows && j < columns).then(|| saving([start[0] + i, start[1] + j])).flatten();
            [
                matched.map(|saved| saved + best[cell(i + 1, j + 1)][0]),
                (i < rows).then(|| best[cell(i + 1, j)][1]),
                (j < columns).then(|| best[cell(i, j + 1)][1]),
            ]
        };
        best.clear();
        best.resize(cell(rows, columns) + 1, [0, 0]);
        for (i, j) in (0..=rows).rev().flat_map(|i| (0..=columns).rev().map(move |j| (i, j))) {
            let [matched, down, across] = moves(&best, i, j);
            if let Some(passed) = down.max(across) {
                let or_match = |passed: Cost| matched.map_or(passed, |matched| matched.max(passed));
                best[cell(i, j)] = [or_match(passed - gap), or_match(passed)];
            }
        }

        let (mut i, mut j) = (0, 0);
        while i < rows && j < columns && (is_last || i.max(j) < WINDOW / 2) {
            let [matched, down, across] = moves(&best, i, j);
            is_in_gap = matched != Some(best[cell(i, j)][usize::from(is_in_gap)]);
            if !is_in_gap {
                matches.push([start[0] + i, start[1] + j]);
                (i, j) = (i + 1, j + 1);
            } else if (down, lengths[0] - start[0] - i) >= (across, lengths[1] - start[1] - j) {
                i += 1;
            } else {
                j += 1;
            }
        }
        start = [start[0] + i, start[1] + j];
    }
    matches
}

#[cfg(test)]
mod tests {
    use super::align;

    fn letters(left: &str, right: &str, gap: i64) -> Vec<[usize; 2]> {
        let texts = [left.as_bytes(), right.as_bytes()];
        align(texts.map(<[u8]>::len), gap, |[i, j]| (texts[0][i] == texts[1][j]).then_some(2))
    }

    #[test]
    fn a_match_must_pay_for_the_gap_that_it_opens() {
        assert_eq!(letters("xaybc", "azbc", 1), [[1, 0], [3, 2], [4, 3]]);
        assert_eq!(letters("xaybc", "azbc", 3), [[3, 2], [4, 3]]);
    }

    #[test]
    fn long_sequences_stay_aligned_across_windows() {
        let (left, right) = ("abc".repeat(500), "abcx".repeat(500));
        let expected: Vec<_> = (0..1500).map(|at| [at, at + at / 3]).collect();
        assert_eq!(letters(&left, &right, 1), expected);
    }
}
