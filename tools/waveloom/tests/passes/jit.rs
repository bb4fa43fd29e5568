//! Kernels from the builders compute on the simulator what Rust computes.

use waveloom::dialects::cfg::{Axis, Update};
use waveloom::jit::{Error, Jit, Kernel, Module, Val};
use waveloom::launch::{Argument, Buffer, ElementType, Launch};
use waveloom::{Language, Type};

const ITEMS: usize = 128;

fn inputs() -> Vec<i32> {
    (0..ITEMS as i32).map(|at| (at * 37) % 201 - 100).collect()
}

/// Runs one group of a kernel on the inputs and a buffer of zeros, and gives that buffer.
fn run(body: impl for<'k> FnOnce(Kernel<'k>, Val<'k>, Val<'k>)) -> Vec<i32> {
    let object = Jit::for_target("gfx942").unwrap().build(|module| {
        let numbers = module.buffer(Type::I32);
        module.kernel("k", [numbers; 2], |k, [input, output]| body(k, input, output));
    });
    let buffer = |numbers: Vec<i32>| {
        let bytes = numbers.into_iter().flat_map(i32::to_le_bytes).collect();
        Argument::Buffer(Buffer { element: ElementType::I32, bytes, expectation: None })
    };
    let arguments = vec![buffer(inputs()), buffer(vec![0; ITEMS])];
    let launch = Launch { kernel: "k".into(), grid: [1, 1, 1], block: [ITEMS as u32, 1, 1], arguments };
    let (object, mut bindings) =
        (waveloom_sim::CodeObject::parse(&object.unwrap().bytes).unwrap(), launch.bind());
    waveloom_sim::run(&object, &launch, &mut bindings, &Default::default()).unwrap();
    bindings.contents(1).chunks(4).map(|bytes| i32::from_le_bytes(bytes.try_into().unwrap())).collect()
}

#[track_caller]
fn assert_maps(kernel: for<'k> fn(Kernel<'k>, Val<'k>) -> Val<'k>, rust: fn(i32) -> i32) {
    let results = run(|k, input, output| {
        let i = k.global_id(Axis::X);
        output.store([i], kernel(k, input.load([i])));
    });
    assert_eq!(results, inputs().into_iter().map(rust).collect::<Vec<_>>());
}

#[test]
fn operators_mean_what_they_do_in_rust() {
    assert_maps(
        |_, x| (((x * 3 - 7) / 4) % 9 + (x >> 2)) ^ ((-x << 3) | (!x & 5)) ^ x.min(4).max(-20),
        |x| (((x * 3 - 7) / 4) % 9 + (x >> 2)) ^ ((-x << 3) | (!x & 5)) ^ x.clamp(-20, 4),
    );
    assert_maps(
        |_, x| {
            let y = x.cast(Type::F32);
            (y.ge(2).select(-y / 8.0, y.mul_add(1.5, 3)).cast(Type::F64) * 2.5)
                .cast(Type::INDEX)
                .cast(Type::I8)
                .cast(Type::I32)
        },
        |x| {
            let y = x as f32;
            (f64::from(if y >= 2.0 { -y / 8.0 } else { y.mul_add(1.5, 3.0) }) * 2.5) as i64 as i8 as i32
        },
    );
    assert_maps(
        |_, x| {
            [x.lt(-26), x.le(-26), x.gt(11), x.ge(11), x.eq(11), x.ne(11)]
                .into_iter()
                .fold(x, |all, bit| all * 2 + bit.cast(Type::I32))
        },
        |x| {
            [x < -26, x <= -26, x > 11, x >= 11, x == 11, x != 11]
                .into_iter()
                .fold(x, |all, bit| all * 2 + i32::from(bit))
        },
    );
}

#[test]
fn an_i1_is_ordered_as_a_bool() {
    assert_maps(
        |_, x| {
            let (a, b) = (x.lt(0), (x & 1).cast(Type::F32).cast(Type::I1));
            [a.lt(b), a.le(b), a.gt(b), a.ge(b), a.min(b), a.max(b)]
                .into_iter()
                .fold(x, |all, bit| all * 2 + bit.cast(Type::I32))
        },
        |x| {
            let (a, b) = (x < 0, x & 1 == 1);
            [a.lt(&b), a.le(&b), a.gt(&b), a.ge(&b), a.min(b), a.max(b)]
                .into_iter()
                .fold(x, |all, bit| all * 2 + i32::from(bit))
        },
    );
}

#[test]
fn loops_and_conditions_carry_values() {
    assert_maps(
        |k, x| {
            let step = |[n, steps]: [_; 2]| {
                let n: Val<'_> = n;
                let [next] = k.if_else((n & 1).eq(0), || [n >> 1], || [n * 3 + 1]);
                [next, steps + 1]
            };
            let [_, steps] = k.while_loop([x, k.constant(Type::I32, 0)], |[n, _]| n.gt(1), step);
            k.for_range((2, x, 5), [steps], |i, [sum]| [sum + i])[0]
        },
        |x| {
            let collatz = std::iter::successors(Some(x), |&n| {
                (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 })
            });
            collatz.count() as i32 - 1 + (2..x).step_by(5).sum::<i32>()
        },
    );
}

#[test]
fn a_group_adds_up_in_shared_memory() {
    let results = run(|k, input, total| {
        k.set_group_size([ITEMS as u32, 1, 1]);
        let (me, partial) = (k.local_id(Axis::X), k.shared(Type::I32, &[ITEMS as u64]));
        partial.store([me], input.load([me]));
        for half in [64, 32, 16, 8, 4, 2, 1] {
            k.barrier();
            k.when(me.lt(half), || partial.store([me], partial.load([me]) + partial.load([me + half])));
        }
        k.when(me.eq(0), || _ = total.atomic(Update::Add, [0], partial.load([0])));
    });
    assert_eq!(results[..2], [inputs().iter().sum(), 0]);
}

#[test]
fn a_mistake_is_an_error_at_the_line_that_made_it() {
    let jit = Jit::for_target("gfx942").unwrap();
    let check = |line: u32, message: &str, body: for<'k> fn(Kernel<'k>, Val<'k>)| {
        let error = jit.build(|module| module.kernel("k", [Type::I8], |k, [x]| body(k, x))).unwrap_err();
        let position = error.position().unwrap();
        assert_eq!((position.file, position.line), (file!(), line as usize), "{error}");
        assert!(error.message().contains(message), "{error}");
    };
    check(line!(), "300 is not a value of 'i8'", |_, x| _ = x + 300);
    check(line!(), "0.5 is not a value of 'i8'", |_, x| _ = x * 0.5);
    check(line!(), "memref", |_, x| _ = x.load([0]));
    check(line!(), "i1", |k, x| k.when(x, || {}));
    check(line!(), "yield", |k, x| _ = k.if_else(x.lt(0), || [x], || [x.lt(0)]));
    assert!(Jit::for_target("gfx1").is_err_and(|error| error.to_string().contains("gfx1")));
}

#[test]
fn threads_share_one_compiler_and_text_gives_the_same_code() {
    let scale = |factor: i32| {
        move |module: &mut Module<'_>| {
            let numbers = module.buffer(Type::I32);
            module.kernel("k", [numbers], |_, [x]| x.store([0], x.load([1]) * factor));
        }
    };
    let jit = &Jit::for_target("gfx90a").unwrap();
    let built = std::thread::scope(|scope| {
        [3, 5, 7, 11]
            .map(|factor| scope.spawn(move || jit.build(scale(factor))))
            .map(|it| it.join().unwrap().unwrap().bytes)
    });
    let parsed = [3, 5, 7, 11].map(|factor| {
        jit.compile("k.mlir", jit.print(scale(factor)).unwrap(), Language::Mlir).unwrap().bytes
    });
    assert!(built == parsed && built[0] != built[1]);

    let error: Error = jit.compile("k.ll", "define", Language::LlvmIr).unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync + 'static> = error.into();
    assert!(boxed.to_string().starts_with("k.ll:1:"), "{boxed}");
}
