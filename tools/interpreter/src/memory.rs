//! The address spaces that a wave sees.

use waveloom_dialects::cfg::Space;
use waveloom_launch::Memory;
use waveloom_sim::stepping::{LDS_APERTURE, SCRATCH_APERTURE};

use crate::Choices;

/// The high halves of the flat addresses that reach shared and private memory. Global memory lies far below.
const APERTURES: [(Space, u32); 2] =
    [(Space::Shared, (LDS_APERTURE >> 32) as u32), (Space::Private, (SCRATCH_APERTURE >> 32) as u32)];

pub(crate) fn aperture(space: Space) -> Option<u32> {
    APERTURES.into_iter().find_map(|(own, high)| (own == space).then_some(high))
}

/// The shared memory of a group, or the private memory of a wave: objects with unmapped gaps between them.
#[derive(Clone)]
pub(crate) struct Objects {
    name: &'static str,
    /// Private memory has a copy of each object for each lane.
    copies: usize,
    pub choices: Choices,
    objects: Vec<Object>,
}

#[derive(Clone)]
struct Object {
    address: u64,
    size: u64,
    /// The sizes of this object and those before it.
    total: u64,
    bytes: Vec<u8>,
}

impl Objects {
    /// The most bytes in one copy.
    pub const LIMIT: u64 = 1 << 20;
    const GAP: u64 = 1 << 16;

    pub fn shared(choices: Choices) -> Objects {
        Objects { name: "shared", choices, copies: 1, objects: Vec::new() }
    }

    pub fn private(lanes: usize, choices: Choices) -> Objects {
        Objects { name: "private", choices, copies: lanes, objects: Vec::new() }
    }

    /// Adds an object and gives its address. The first is at 0.
    pub fn push(&mut self, size: u64, align: u64) -> Result<u32, String> {
        let (start, total) =
            self.objects.last().map_or((0, 0), |last| (last.address + last.size + Self::GAP, last.total));
        let displacement = if start == 0 { 0 } else { self.choices.displacement(align) };
        let (address, total) =
            (start.next_multiple_of(align.max(256)) + displacement, total.saturating_add(size));
        if total > Self::LIMIT || address + size > i32::MAX as u64 {
            return Err(format!(
                "the interpreter has room for {} bytes of {} memory",
                Self::LIMIT,
                self.name
            ));
        }
        self.objects.push(Object {
            address,
            size,
            total,
            bytes: vec![self.choices.garbage_byte(); size as usize * self.copies],
        });
        Ok(address as u32)
    }

    /// The size of the object at 0.
    pub fn first_size(&self) -> u64 {
        self.objects.first().map_or(0, |object| object.size)
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    pub fn truncate(&mut self, count: usize) {
        self.objects.truncate(count);
    }

    pub fn address(&self, index: usize) -> u32 {
        self.objects[index].address as u32
    }

    fn bytes(&mut self, copy: usize, address: u64, size: usize) -> Result<&mut [u8], String> {
        let (name, reach) = (self.name, address + Self::GAP / 2);
        let nearest = self.objects.partition_point(|object| object.address <= reach).saturating_sub(1);
        let object = &mut self.objects[nearest];
        let offset = i64::from(address as i32) - object.address as i64;
        if offset < 0 || offset as u64 + size as u64 > object.size {
            let length = object.size;
            return Err(format!(
                "{size}-byte access is out of bounds: offset {offset} in {length} bytes of {name} memory"
            ));
        }
        Ok(&mut object.bytes[copy * object.size as usize + offset as usize..][..size])
    }
}

pub struct Spaces<'a> {
    pub(crate) global: &'a mut Memory,
    pub(crate) shared: &'a mut Objects,
    pub(crate) private: &'a mut Objects,
}

impl Spaces<'_> {
    /// The bytes that a lane reads at an address.
    pub fn read(&mut self, lane: usize, space: Space, address: u64, size: usize) -> Result<&[u8], String> {
        match resolve(space, address)? {
            Space::Global => self.global.read(address, size).map_err(|error| error.to_string()),
            _ => Ok(self.modify(lane, space, address, size)?),
        }
    }

    /// The bytes that a lane writes at an address.
    pub fn modify(
        &mut self,
        lane: usize,
        space: Space,
        address: u64,
        size: usize,
    ) -> Result<&mut [u8], String> {
        let low = address & u64::from(u32::MAX);
        match resolve(space, address)? {
            Space::Shared => self.shared.bytes(0, low, size),
            Space::Private => self.private.bytes(lane, low, size),
            _ => self.global.modify(address, size).map_err(|error| error.to_string()),
        }
    }
}

/// Which of global, shared and private memory an address reaches.
fn resolve(space: Space, address: u64) -> Result<Space, String> {
    Ok(match space {
        Space::Flat => {
            let window = APERTURES.into_iter().find(|&(_, high)| u64::from(high) == address >> 32);
            window.map_or(Space::Global, |(space, _)| space)
        }
        Space::Global | Space::Constant => Space::Global,
        Space::Shared | Space::Private => space,
        Space::Region => return Err("the interpreter has no region memory".into()),
    })
}
