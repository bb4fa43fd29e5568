//! A list of handles that is usually very short.

use std::ops::Deref;

use cranelift_entity::packed_option::ReservedValue;

const INLINE: usize = 3;

/// It takes 16 bytes, where the least `SmallVec` takes 24, and a body has several for each block and region.
#[derive(Clone, Debug)]
pub(super) enum List<T> {
    Inline(u8, [T; INLINE]),
    #[expect(clippy::box_collection, reason = "a bare vector would make every list larger")]
    Spilled(Box<Vec<T>>),
}

impl<T: Copy + ReservedValue> List<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        match self {
            List::Inline(len, items) if usize::from(*len) < INLINE => {
                items[usize::from(*len)] = item;
                *len += 1;
            }
            List::Inline(_, items) => {
                let mut all = Vec::with_capacity(2 * (INLINE + 1));
                all.extend(items.iter().copied().chain([item]));
                *self = List::Spilled(Box::new(all));
            }
            List::Spilled(all) => all.push(item),
        }
    }

    /// Removes an item, and puts the last in its place.
    pub fn swap_remove(&mut self, index: usize) {
        match self {
            List::Inline(len, items) => {
                *len -= 1;
                items[index] = items[usize::from(*len)];
            }
            List::Spilled(all) => drop(all.swap_remove(index)),
        }
    }
}

impl<T: Copy + ReservedValue> Default for List<T> {
    #[inline]
    fn default() -> Self {
        List::Inline(0, [T::reserved_value(); INLINE])
    }
}

impl<T: Copy + ReservedValue> From<Vec<T>> for List<T> {
    fn from(all: Vec<T>) -> Self {
        if all.len() > INLINE { List::Spilled(Box::new(all)) } else { all.into_iter().collect() }
    }
}

impl<T: Copy + ReservedValue> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = List::default();
        items.into_iter().for_each(|item| list.push(item));
        list
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            List::Inline(len, items) => &items[..usize::from(*len)],
            List::Spilled(all) => all,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::List;
    use crate::Block;

    #[test]
    fn behaves_as_a_vector_at_every_length() {
        for (len, index) in (1..8).flat_map(|len| (0..len).map(move |index| (len, index as usize))) {
            let mut expected: Vec<Block> = (0..len).map(Block::from_u32).collect();
            let lists = [List::from(expected.clone()), expected.iter().copied().collect()];
            expected.swap_remove(index);
            expected.push(Block::from_u32(len));
            for mut list in lists {
                list.swap_remove(index);
                list.push(Block::from_u32(len));
                assert_eq!(*list, *expected);
            }
        }
    }
}
