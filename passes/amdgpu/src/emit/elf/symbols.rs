//! The symbols, with their names and their hash tables. The dynamic ones are the same as the others.

use object::{bytes_of, elf};

use super::sections::{Part, SYMBOL_BYTES, Sections};
use super::strings::StringTable;
use super::{double, half, word};

/// A Bloom filter of one 64-bit word, as the format needs one; the loader itself reads `.symtab`.
const BLOOM_WORDS: u32 = 1;
const BLOOM_SHIFT: u32 = 26;

pub struct Symbol<'a> {
    name: &'a str,
    gnu_hash: u32,
    part: Part,
    /// From the start of its section.
    offset: usize,
    size: usize,
}

impl<'a> Symbol<'a> {
    pub fn new(name: &'a str, part: Part, offset: usize, size: usize) -> Symbol<'a> {
        Symbol { name, gnu_hash: elf::gnu_hash(name.as_bytes()), part, offset, size }
    }
}

pub struct Symbols<'a> {
    /// In the order of their buckets in `.gnu.hash`. Their numbers start at 1, after the null symbol.
    all: Vec<Symbol<'a>>,
    pub names: StringTable,
    buckets: u32,
}

impl<'a> Symbols<'a> {
    pub fn new(mut all: Vec<Symbol<'a>>) -> Symbols<'a> {
        let buckets = all.len().max(1) as u32;
        all.sort_by_key(|symbol| symbol.gnu_hash % buckets);
        let names: Vec<&str> = all.iter().map(|symbol| symbol.name).collect();
        Symbols { all, names: StringTable::of(&names), buckets }
    }

    pub fn table_size(&self) -> usize {
        (1 + self.all.len()) * SYMBOL_BYTES
    }

    pub fn write_table(&self, sections: &Sections, file: &mut Vec<u8>) {
        file.extend_from_slice(&[0; SYMBOL_BYTES]);
        for (symbol, &name) in self.all.iter().zip(&self.names.offsets) {
            let kind = if symbol.part == Part::Text { elf::STT_FUNC } else { elf::STT_OBJECT };
            file.extend_from_slice(bytes_of(&elf::Sym64 {
                st_name: word(name),
                st_info: elf::STB_GLOBAL << 4 | kind,
                st_other: elf::STV_PROTECTED,
                st_shndx: half(sections.number(symbol.part)),
                st_value: double(sections.place(symbol.part).address + symbol.offset),
                st_size: double(symbol.size),
            }));
        }
    }

    /// The words of `.gnu.hash`: a header with the filter, each bucket's first symbol, and each symbol's hash.
    pub fn gnu_hash_table(&self) -> Vec<[u8; 4]> {
        const HEADER: usize = 6;
        let mut words = vec![[0; 4]; HEADER + self.buckets as usize + self.all.len()];
        let (mut filter, mut next_bucket) = (0_u64, None);
        for (index, &Symbol { gnu_hash: hash, .. }) in self.all.iter().enumerate().rev() {
            filter |= 1 << (hash % 64) | 1 << ((hash >> BLOOM_SHIFT) % 64);
            let bucket = hash % self.buckets;
            let is_last = next_bucket.replace(bucket) != Some(bucket);
            words[HEADER + bucket as usize] = (index as u32 + 1).to_le_bytes();
            words[HEADER + self.buckets as usize + index] = (hash & !1 | u32::from(is_last)).to_le_bytes();
        }
        let header = [self.buckets, 1, BLOOM_WORDS, BLOOM_SHIFT, filter as u32, (filter >> 32) as u32];
        words[..HEADER].copy_from_slice(&header.map(u32::to_le_bytes));
        words
    }

    /// The words of `.hash`: a header, each bucket's last symbol, and for each symbol the one before it there.
    pub fn hash_table(&self) -> Vec<[u8; 4]> {
        const HEADER: usize = 2;
        let (chains, count) = (HEADER + self.buckets as usize, 1 + self.all.len());
        let mut words = vec![[0; 4]; chains + count];
        words[..HEADER].copy_from_slice(&[self.buckets, count as u32].map(u32::to_le_bytes));
        for (number, symbol) in (1_u32..).zip(&self.all) {
            let bucket = HEADER + (elf::hash(symbol.name.as_bytes()) % self.buckets) as usize;
            words[chains + number as usize] = std::mem::replace(&mut words[bucket], number.to_le_bytes());
        }
        words
    }
}
