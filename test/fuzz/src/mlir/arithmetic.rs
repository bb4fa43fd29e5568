//! `arith`, `math` and vectors, above all the ops that LLVM IR lacks.

use super::Generator;
use super::writer::Value;
use crate::dice::Dice;
use crate::types::{BOOL, F32, I32, Type};

impl Generator {
    pub(super) fn integer(&mut self) {
        let ty = self.type_where(|ty| !ty.is_float());
        let (left, right) = (self.variable(ty), self.operand(ty));
        let result = match self.rng.u8(..10) {
            0 => self.choice(&left, &right),
            1 => {
                let (op, count) =
                    (self.word("shli shrui shrsi"), self.out.with_number("arith.andi", &right, 7));
                self.out.op(&format!("arith.{op}"), &[&left, &count])
            }
            2..5 => {
                // Neither 0 nor -1.
                let marked = self.out.with_number("arith.ori", &right, 2);
                let mask = self.pick(&[-2, 62]);
                let divisor = match self.one_in(2) {
                    true => self.out.with_number("arith.andi", &marked, mask),
                    false => self.out.int(ty, self.rng.pick(&[1, 2, 3, 7, 8, 100, -2, -5, -128])),
                };
                let op = self.word("divui divsi remui remsi ceildivui ceildivsi floordivsi");
                self.out.op(&format!("arith.{op}"), &[&left, &divisor])
            }
            5 => {
                let op = self.word("addui mului mulsi");
                let second = if op == "addui" { ty.with_int(1) } else { ty };
                let [low, high] = [ty, second].map(|ty| Value { ty, name: self.out.fresh("%v") });
                let carry = if op == "addui" { format!(", {}", second.in_mlir()) } else { String::new() };
                let (names, operands) =
                    (format!("{}, {}", low.name, high.name), format!("{}, {}", left.name, right.typed()));
                self.out.line(format_args!("{names} = arith.{op}_extended {operands}{carry}"));
                self.offer(high);
                low
            }
            6 => {
                let counted = match self.word("absi ctlz cttz ctpop ipowi") {
                    "ipowi" => {
                        let exponent = self.out.with_number("arith.andi", &right, 7);
                        self.out.op("math.ipowi", &[&left, &exponent])
                    }
                    op => self.out.op(&format!("math.{op}"), &[&left]),
                };
                self.out.op("arith.addi", &[&counted, &right])
            }
            _ => {
                let op = self.word("addi subi muli andi ori xori minsi maxsi minui maxui");
                self.out.op(&format!("arith.{op}"), &[&left, &right])
            }
        };
        self.offer(result);
    }

    fn choice(&mut self, left: &Value, right: &Value) -> Value {
        let predicate = self.word(match left.ty.is_float() {
            true => "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno",
            false => "eq ne ult ule ugt uge slt sle sgt sge",
        });
        let (holds, other) = (self.out.compare(predicate, left, right), self.operand(left.ty));
        self.out.select(&holds, left, &other)
    }

    /// A boolean that differs between work-items.
    pub(super) fn divergent_condition(&mut self) -> Value {
        if self.one_in(3) {
            let bound = self.out.index(self.rng.i64(1..=self.plan.geometry.group_size() as i64));
            return self.out.compare_indices("ult", "%local", &bound);
        }
        let value = self.variable(I32);
        let shifted = self.out.with_number("arith.shrui", &value, self.rng.i64(0..4));
        self.out.cast("trunci", &shifted, BOOL)
    }

    pub(super) fn float(&mut self) {
        let ty = self.type_where(Type::is_float);
        let (left, right) = (self.variable(ty), self.operand(ty));
        let result = match self.rng.u8(..12) {
            0 => self.choice(&left, &right),
            1 | 2 => {
                let op = self
                    .word("math.absf math.floor math.ceil math.trunc math.round math.roundeven arith.negf");
                self.out.op(op, &[&left])
            }
            3 => {
                let (size, sign) = (self.out.op("math.absf", &[&left]), self.out.settle(&right));
                let root = self.out.op("math.sqrt", &[&size]);
                self.out.op("math.copysign", &[&root, &sign])
            }
            4 => {
                let addend = self.operand(ty);
                self.out.op("math.fma", &[&left, &right, &addend])
            }
            5 => {
                let test = self.word("isnan isinf isfinite isnormal");
                let holds = self.out.value(ty.with_int(1), format_args!("math.{test} {}", left.typed()));
                self.out.select(&holds, &left, &right)
            }
            6 if ty.width() < 64 => {
                self.out.cast("extf", &left, ty.with(Type::float(2 * ty.width()).element))
            }
            6 => self.out.cast("truncf", &left, ty.with(F32.element)),
            7 => return self.approximation(),
            _ => {
                let op = self.word("addf addf subf mulf mulf divf remf minnumf maxnumf minimumf maximumf");
                self.out.op(&format!("arith.{op}"), &[&left, &right])
            }
        };
        self.offer(result);
    }

    /// Nothing may use the result, since it need not be rounded correctly.
    fn approximation(&mut self) {
        let ty = Type { length: self.one_in(4).then_some(2), ..Type::float(self.pick(&[32, 32, 32, 64])) };
        // Each is between 0 and 1.
        let [first, second] = [0; 2].map(|_| {
            let steps = self.variable(ty.with_int(8));
            let odd = self.out.with_number("arith.ori", &steps, 1);
            let (number, all) =
                (self.out.cast("uitofp", &odd, ty), self.out.constant(ty, || ty.element.power_of_two(8)));
            self.out.op("arith.divf", &[&number, &all])
        });
        let op = self.word(
            "exp exp2 expm1 log log2 log10 log1p rsqrt cbrt sin cos tan asin acos atan sinh cosh tanh asinh atanh erf \
             erfc powf atan2",
        );
        let operands = &[&first, &second][..1 + usize::from(matches!(op, "powf" | "atan2"))];
        let mut result = self.out.op(&format!("math.{op}"), operands);
        if ty.length.is_some() {
            let lane = self.out.index(self.rng.i64(0..2));
            result = self.out.extract(&result, &lane);
        }
        let result = self.out.cast("truncf", &result, F32);
        self.store_approximation(&result);
    }

    pub(super) fn vector(&mut self) {
        if self.one_in(2) {
            return self.vector_access();
        }
        let ty = self.type_where(|ty| ty.length.is_some());
        let (vector, index) = (self.variable(ty), self.subscript(ty.lanes().into(), None));
        let (Value { name, .. }, whole, element) = (&vector, ty.in_mlir(), ty.scalar().in_mlir());
        let result = match self.rng.u8(..3) {
            0 => self.out.extract(&vector, &index),
            1 => {
                let lane = self.operand(ty.scalar()).name;
                let texts = [
                    format!("kernel.insert {lane}, {name}[{index}] : {whole}"),
                    format!("vector.insert {lane}, {name}[{index}] : {element} into {whole}"),
                ];
                Value { ty, name: self.out.define_either(texts) }
            }
            _ => {
                let [ours, theirs] = self.combination(ty);
                let texts = [
                    format!("kernel.vector_reduce {ours} {name} : {whole}"),
                    format!("vector.reduction <{theirs}>, {name} : {whole} into {element}"),
                ];
                Value { ty: ty.scalar(), name: self.out.define_either(texts) }
            }
        };
        self.offer(result);
    }

    /// A way to join values, as each dialect calls it.
    pub(super) fn combination(&mut self, ty: Type) -> [&'static str; 2] {
        if ty.is_float() {
            return self.pick(&[
                ["fadd", "add"],
                ["fmin", "minnumf"],
                ["fmax", "maxnumf"],
                ["fmaximum", "maximumf"],
            ]);
        }
        let plain = self.word("add add mul and or xor");
        self.pick(&[
            [plain; 2],
            [plain; 2],
            ["smin", "minsi"],
            ["smax", "maxsi"],
            ["umin", "minui"],
            ["umax", "maxui"],
        ])
    }
}
