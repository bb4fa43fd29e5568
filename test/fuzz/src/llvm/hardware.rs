//! The intrinsics of one vendor that work within a lane, the dispatch's inputs, and hints.

use super::Generator;
use super::pool::Spread;
use super::writer::{Pointer, Space, Value};
use crate::dice::Dice;
use crate::types::{BOOL, F32, I32, I64, Type};

/// A name, and a letter for its result and for each argument. See [`type_of`].
type Signature = (&'static str, &'static str);

const AMDGCN: &[Signature] = &[
    ("mul.u24.i32", "www"),
    ("mul.i24.i32", "www"),
    ("mulhi.u24", "www"),
    ("mulhi.i24", "www"),
    ("ubfe.i32", "wwww"),
    ("sbfe.i32", "wwww"),
    ("alignbyte", "wwww"),
    ("sffbh.i32", "ww"),
    ("perm", "wwww"),
    ("lerp", "wwww"),
    ("sad.u8", "wwww"),
    ("sad.hi.u8", "wwww"),
    ("msad.u8", "wwww"),
    ("sad.u16", "wwww"),
    ("cvt.pk.u16", "Sww"),
    ("cvt.pk.i16", "Sww"),
    ("sdot2", "wSSw!"),
    ("udot2", "wSSw!"),
    ("sdot4", "wwww!"),
    ("udot4", "wwww!"),
    ("sdot8", "wwww!"),
    ("udot8", "wwww!"),
    ("fract.f16", "hh"),
    ("fract.f32", "ff"),
    ("fract.f64", "dd"),
    ("fmed3.f16", "hhhh"),
    ("fmed3.f32", "ffff"),
    ("fmul.legacy", "fff"),
    ("cvt.pkrtz", "Hff"),
    ("cvt.pknorm.i16", "Sff"),
    ("cvt.pknorm.u16", "Sff"),
    ("cvt.pk.u8.f32", "wfww"),
    ("frexp.mant.f16", "hh"),
    ("frexp.mant.f32", "ff"),
    ("frexp.mant.f64", "dd"),
    ("frexp.exp.i16.f16", "sh"),
    ("frexp.exp.i32.f32", "wf"),
    ("frexp.exp.i32.f64", "wd"),
    ("class.f16", "bhw"),
    ("class.f32", "bfw"),
    ("class.f64", "bdw"),
    ("div.fmas.f32", "ffffb"),
    ("div.fmas.f64", "ddddb"),
    ("div.fixup.f16", "hhhh"),
    ("div.fixup.f32", "ffff"),
    ("div.fixup.f64", "dddd"),
    ("trig.preop.f64", "ddw"),
    ("wavefrontsize", "w"),
];

const AMDGCN_APPROXIMATE: &[Signature] = &[
    ("rcp.f16", "hh"),
    ("rcp.f32", "ff"),
    ("rcp.f64", "dd"),
    ("rsq.f16", "hh"),
    ("rsq.f32", "ff"),
    ("rsq.f64", "dd"),
    ("sqrt.f16", "hh"),
    ("sqrt.f32", "ff"),
    ("sqrt.f64", "dd"),
    ("exp2.f16", "hh"),
    ("exp2.f32", "ff"),
    ("log.f16", "hh"),
    ("log.f32", "ff"),
    ("sin.f16", "hh"),
    ("sin.f32", "ff"),
    ("cos.f16", "hh"),
    ("cos.f32", "ff"),
    ("fdot2", "fHHf!"),
];

const NVVM: &[Signature] = &[
    ("sqrt.rn.f", "ff"),
    ("sqrt.rn.d", "dd"),
    ("fma.rn.f", "ffff"),
    ("fma.rn.d", "dddd"),
    ("div.rn.f", "fff"),
    ("div.rn.d", "ddd"),
    ("fmin.f", "fff"),
    ("fmax.d", "ddd"),
    ("mulhi.i", "www"),
    ("mulhi.ui", "www"),
    ("mulhi.ll", "lll"),
    ("mulhi.ull", "lll"),
    ("read.ptx.sreg.ntid.x", "w"),
    ("read.ptx.sreg.ntid.y", "w"),
    ("read.ptx.sreg.nctaid.x", "w"),
    ("read.ptx.sreg.nctaid.z", "w"),
];

const NVVM_APPROXIMATE: &[Signature] = &[
    ("sqrt.approx.f", "ff"),
    ("rsqrt.approx.f", "ff"),
    ("rsqrt.approx.d", "dd"),
    ("rcp.approx.ftz.f", "ff"),
    ("ex2.approx.f", "ff"),
    ("lg2.approx.f", "ff"),
    ("sin.approx.f", "ff"),
    ("cos.approx.f", "ff"),
    ("div.full", "fff"),
];

/// A capital stands for a pair, and `!` for a constant flag.
fn type_of(letter: char) -> Type {
    let scalar = match letter.to_ascii_lowercase() {
        's' => Type::int(16),
        'w' => I32,
        'l' => I64,
        'h' => Type::float(16),
        'f' => F32,
        'd' => Type::float(64),
        _ => BOOL,
    };
    Type { length: letter.is_ascii_uppercase().then_some(2), ..scalar }
}

impl Generator {
    pub(super) fn hardware(&mut self) {
        let (prefix, exact, approximate) = if self.is_ptx() {
            ("nvvm", NVVM, NVVM_APPROXIMATE)
        } else {
            ("amdgcn", AMDGCN, AMDGCN_APPROXIMATE)
        };
        let is_approximate = match self.rng.u8(..16) {
            0 => return self.hint(),
            1 if !self.is_ptx() => return self.dispatch_input(),
            2 if !self.is_ptx() => return self.scaled_for_division(),
            kind => kind > 13,
        };
        let (name, letters) = self.pick(if is_approximate { approximate } else { exact });
        let argument = |letter| match type_of(letter) {
            ty if letter == '!' => self.constant(ty),
            ty if is_approximate => self.moderate(ty),
            // llc may make a clamp of a median, which keeps -0. This sum is never -0.
            ty if name.starts_with("fmed3") && self.for_llc() => {
                let value = self.settled_operand(ty);
                self.out.binary("fadd", &value, &Value::splat(ty, 0))
            }
            ty => self.settled_operand(ty),
        };
        let arguments: Vec<_> = letters.chars().skip(1).map(argument).collect();
        let ty = type_of(letters.chars().next().expect("each has a result"));
        let result = self.out.overloaded(ty, &format!("{prefix}.{name}"), &[], &Vec::from_iter(&arguments));
        if is_approximate { self.observe_as(&result, true) } else { self.offer(result) }
    }

    fn settled_operand(&mut self, ty: Type) -> Value {
        let value = self.operand(ty);
        self.out.settle(&value)
    }

    fn scaled_for_division(&mut self) {
        let ty = self.pick(&[F32, Type::float(64)]);
        let ([dividend, divisor], which) = ([0; 2].map(|_| self.settled_operand(ty)), self.constant(BOOL));
        let results =
            self.out.intrinsic_pair([ty, BOOL], "amdgcn.div.scale", &[ty], &[&dividend, &divisor, &which]);
        results.into_iter().for_each(|result| self.offer(result));
    }

    /// A size of the launch, from the hidden arguments or the dispatch packet.
    fn dispatch_input(&mut self) {
        let fields =
            [("implicitarg", 0, 32), ("implicitarg", 12, 16), ("dispatch", 4, 16), ("dispatch", 12, 32)];
        let ((name, offset, width), axis) = (self.pick(&fields), self.rng.i64(0..3));
        let call = self.out.call(Space::Constant, &format!("amdgcn.{name}.ptr"), &[]);
        let start: Pointer = self.out.pointer(Space::Constant, call);
        let address = self.out.offset(&start, offset + axis * width / 8);
        let value = self.out.load(Type::int(width as u32), &address, width as usize / 8);
        self.spread = Spread::Uniform;
        self.offer(value);
    }

    fn hint(&mut self) {
        let value = self.operand(I32);
        let result = match self.rng.u8(..if self.is_ptx() { 2 } else { 4 }) {
            0 => self.out.intrinsic("expect", &[&value, &Value::int(I32, 1)]),
            1 => {
                let small = self.out.with_number("lshr", &value, 9);
                let holds = self.out.compare("ult", &small, &Value::int(I32, 1 << 23));
                self.out.command("assume", &[&holds]);
                small
            }
            2 => self.out.value(I32, format_args!("call i32 asm \"\", \"=v,0\"({value})")),
            _ => {
                let (name, width) = self.pick(&[
                    ("s.sleep", 32),
                    ("s.waitcnt", 32),
                    ("sched.barrier", 32),
                    ("s.setprio", 16),
                ]);
                self.out.command(&format!("amdgcn.{name}"), &[&Value::int(Type::int(width), 0)]);
                value
            }
        };
        self.offer(result);
    }
}
