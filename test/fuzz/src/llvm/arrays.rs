//! Private arrays, with typed addresses. They may become registers, or share their scratch memory with others.

use super::Generator;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, I32, I64, Type};

#[derive(Clone)]
pub struct Array {
    start: Pointer,
    /// That of the alloca, and the indices that lead to the array in it.
    layout: String,
    path: &'static str,
    element: Type,
    length: u32,
}

impl Array {
    /// Whether any bytes are an element, and nothing lies between two.
    fn is_plain(&self) -> bool {
        self.element == self.element.widened() && self.element.lanes().is_power_of_two()
    }

    fn element_bytes(&self) -> u32 {
        self.element.bits() / 8
    }
}

impl Generator {
    pub(super) fn array(&mut self) {
        match self.rng.choice(self.arrays.clone()) {
            Some(array) if !self.one_in(5) => self.access_array(&array),
            _ if self.one_in(6) => self.structure(),
            _ => self.new_array(),
        }
    }

    fn new_array(&mut self) {
        let element = self.type_where(|ty| ty.bits() <= 128);
        let length = self.pick(&[1, 2, 3, 4, 4, 5, 8, 8, 16, 17, 90]);
        let (layout, path) = match self.one_in(4) {
            true => (format!("{{ i8, [{length} x {element}], i16 }}"), "i32 0, i32 1"),
            false => (format!("[{length} x {element}]"), "i32 0"),
        };
        let mut array = Array { start: self.alloca(&layout), layout, path, element, length };
        // A marker must name the alloca itself, which a function has only as an argument.
        let marked = (self.return_type.is_none() && self.one_in(2)).then(|| array.start.clone());
        self.mark_lifetime("start", marked.as_ref());
        if self.one_in(6) {
            array.start = self.at_entry(|this| this.out.cast_pointer(&array.start, Space::Flat));
        }
        self.fill_array(&mut array);
        self.arrays.push(array.clone());
        for _ in 0..self.rng.u32(1..5) {
            self.spread = self.any_spread();
            self.access_array(&array);
            let nested = self.rng.u32(..2);
            self.statements(nested);
        }
        self.arrays.pop();
        for _ in 0..array.length.min(4) {
            self.load_element(&array);
        }
        self.mark_lifetime("end", marked.as_ref());
    }

    fn mark_lifetime(&mut self, end: &str, alloca: Option<&Pointer>) {
        if let Some(Pointer { space, name }) = alloca {
            let call = self.out.call("void", &format!("lifetime.{end}.p5"), &[(space.to_string(), name)]);
            self.out.effect(call);
        }
    }

    /// Of a long array whose elements must be stored one by one, only the start is used.
    fn fill_array(&mut self, array: &mut Array) {
        if !array.is_plain() || array.length <= 8 && !self.one_in(3) {
            array.length = array.length.min(8);
            return (0..array.length)
                .for_each(|index| self.store_element(array, &Value::int(I32, index.into())));
        }
        let (first, bytes) = (self.element(array, &Value::int(I32, 0)), array.length * array.element_bytes());
        let (length, align) = (Value::int(I64, bytes.into()), array.element.element.bytes().min(4));
        if self.one_in(3) {
            let byte = self.operand(Type::int(8));
            return self.fill(&first, &byte, &length, align);
        }
        let contents =
            self.random_bytes(array.element.element, (array.length * array.element.lanes()) as usize);
        let table = self.read_only(&contents);
        self.copy("memcpy", [&first, &table], &length, align);
    }

    fn element(&mut self, array: &Array, index: &Value) -> Pointer {
        let Array { start, layout, path, .. } = array;
        self.out
            .pointer(start.space, format_args!("getelementptr inbounds {layout}, {start}, {path}, {index}"))
    }

    fn any_index(&mut self, array: &Array) -> Value {
        let ty = self.pick(&[Type::int(8), I32, I32, I64]);
        self.below(ty, array.length)
    }

    fn store_element(&mut self, array: &Array, index: &Value) {
        let (value, address) = (self.operand(array.element), self.element(array, index));
        let value = if array.is_plain() { self.out.settle(&value) } else { value };
        self.out.effect(format_args!("store {value}, {address}"));
    }

    fn load_element(&mut self, array: &Array) {
        let index = self.any_index(array);
        let (mut ty, mut address) = (array.element, self.element(array, &index));
        if array.is_plain() && self.one_in(5) {
            // A part of the element, as another type.
            ty = Type::int(self.pick(&[8, 16, 32]).min(ty.bits()));
            let part = self.below(I32, array.element.bits() / ty.bits());
            address = self.out.index(&address, &part, ty.element.bytes());
        }
        let value = self.out.value(ty, format_args!("load {ty}, {address}"));
        self.with_spread(Spread::Divergent, |this| this.offer(value));
    }

    fn access_array(&mut self, array: &Array) {
        if self.one_in(2) {
            return self.load_element(array);
        }
        let index = self.any_index(array);
        self.store_element(array, &index);
    }

    /// One of two structs goes through memory as a whole, and is then taken apart.
    fn structure(&mut self) {
        let [first, second] = [0; 2].map(|_| self.type_where(|ty| ty.bits() <= 128));
        let members = format!("{{ {first}, [2 x {second}] }}");
        let ty = if self.one_in(3) { format!("<{members}>") } else { members };
        let paths = [(first, "0"), (second, "1, 0"), (second, "1, 1")];
        let [either, or] = [0; 2].map(|_| {
            paths.iter().fold("poison".to_owned(), |whole, &(member, path)| {
                let value = self.operand(member);
                self.out.define(format_args!("insertvalue {ty} {whole}, {value}, {path}"))
            })
        });
        let (condition, cell, volatile) =
            (self.condition(BOOL), self.alloca(&ty), self.pick(&["", "volatile "]));
        let chosen = self.out.define(format_args!("select {condition}, {ty} {either}, {ty} {or}"));
        self.out.effect(format_args!("store {volatile}{ty} {chosen}, {cell}"));
        let whole = self.out.define(format_args!("load {ty}, {cell}"));
        for (member, path) in paths {
            let value = self.out.value(member, format_args!("extractvalue {ty} {whole}, {path}"));
            self.offer(value);
        }
    }
}
