//! Gives equal values one index, from any thread.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const RECENT: usize = 256;

/// Reading takes no lock, and nor does interning a value that was interned lately.
pub struct Interner<T> {
    values: boxcar::Vec<T>,
    /// By a part of the hash, the latest index with it. Threads that compile like functions mostly intern the same
    /// values, and at the lock they would take its cache line from each other.
    recent: Box<[AtomicU32; RECENT]>,
    /// Into `values`, so that each value is held once.
    indices: Mutex<HashTable<u32>>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        let recent = Box::new([const { AtomicU32::new(0) }; RECENT]);
        Interner { values: boxcar::Vec::new(), recent, indices: Mutex::default() }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub fn intern(&self, value: T) -> usize {
        self.intern_as::<T>(value)
    }

    /// Looks a value up as a `K`, and makes a `T` of it only if it is new.
    pub fn intern_as<K: Eq + Hash + ?Sized>(&self, value: impl Borrow<K> + Into<T>) -> usize
    where
        T: Borrow<K>,
    {
        let (key, hash_of): (&K, _) = (value.borrow(), |key: &K| FxBuildHasher.hash_one(key));
        let hash = hash_of(key);
        // Only a guess, so it needs no order: the value is read through `values`, and compared.
        let recent = &self.recent[hash as usize % RECENT];
        let guess = recent.load(Ordering::Relaxed) as usize;
        if self.values.get(guess).is_some_and(|found| found.borrow() == key) {
            return guess;
        }
        let mut indices = self.indices.lock().unwrap_or_else(PoisonError::into_inner);
        let at = |&index: &u32| -> &K { self.get(index as usize).borrow() };
        let entry = indices.entry(hash, |index| at(index) == key, |index| hash_of(at(index)));
        let index = *entry.or_insert_with(|| self.values.push(value.into()) as u32).get();
        recent.store(index, Ordering::Relaxed);
        index as usize
    }

    #[inline]
    pub fn get(&self, index: usize) -> &T {
        &self.values[index]
    }

    pub fn count(&self) -> usize {
        self.values.count()
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter().map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_one_index_for_each_value() {
        let (interner, count) = (Interner::<usize>::default(), 8 * RECENT);
        let intern_all = || (0..3 * count).map(|n| interner.intern(n / 3)).collect::<Vec<_>>();
        let [first, second] = std::thread::scope(|scope| {
            [scope.spawn(intern_all), scope.spawn(intern_all)].map(|thread| thread.join().unwrap())
        });
        assert_eq!(first, second);
        assert_eq!(interner.count(), count);
        assert!(first.iter().enumerate().all(|(n, &index)| *interner.get(index) == n / 3));
    }
}
