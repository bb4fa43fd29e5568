//! Many short lists in one allocation.

/// A list for each key below a bound. It is built once and then only read.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups items by key. Each list keeps the order in which its items come.
    pub fn new(keys: usize, entries: impl Iterator<Item = (u32, T)> + Clone) -> Lists<T> {
        // Counted two places up, so that filling leaves each list's start at its own key.
        let mut starts = vec![0; keys + 2];
        entries.clone().for_each(|(key, _)| starts[key as usize + 2] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = match entries.clone().next() {
            Some((_, filler)) => vec![filler; total as usize],
            None => Vec::new(),
        };
        entries.for_each(|(key, item)| {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        starts.pop();
        Lists { starts, items }
    }

    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn get(&self, key: u32) -> &[T] {
        &self.items[self.starts[key as usize] as usize..self.starts[key as usize + 1] as usize]
    }
}
