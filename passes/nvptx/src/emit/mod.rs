//! From a module of `machine.func`s with `ptx` instructions to the text that ptxas and the CUDA driver read.
//!
//! Every name that the emitter makes up starts with `$` or `%`, and no name from the input may.

mod control;
mod instruction;
mod kernel;
mod variables;

use waveloom_core::{Context, Op, Result, Unit};
use waveloom_dialects::cfg;

use self::variables::Variables;

/// The first with `sm_90`, from CUDA 11.8.
const VERSION: &str = "7.8";

/// Appends strings and integers to a `String`, with none of the cost of `write!`.
macro_rules! put {
    ($out:expr, $($piece:expr),+) => {{ $($crate::emit::Piece::append_to($piece, &mut $out);)+ }};
}
use put;

trait Piece {
    fn append_to(self, out: &mut String);
}

impl Piece for &str {
    #[inline]
    fn append_to(self, out: &mut String) {
        out.push_str(self);
    }
}

macro_rules! integer_pieces {
    ($($ty:ty),+) => {$(
        impl Piece for $ty {
            #[inline]
            fn append_to(self, out: &mut String) {
                out.push_str(itoa::Buffer::new().format(self));
            }
        }
    )+};
}
integer_pieces!(u8, u32, u64, usize, i64);

/// The PTX of a module's variables and kernels. Nothing can call its other functions, so they are left out.
pub fn emit(context: &Context, module: &Unit) -> Result<String> {
    let (mut out, target) = (String::new(), crate::target_of(context, &module.attrs, module.loc)?);
    put!(out, ".version ", VERSION, "\n.target ", target, "\n.address_size 64\n");
    let variables = Variables::declare(context, module, &mut out)?;
    let kernels = || cfg::kernels(context, module);
    // Only the module can declare it. It is the same place for every kernel.
    let align = kernels().map(|kernel| kernel::frame_align(context, kernel)).max().unwrap_or(1);
    put!(out, "\n.extern .shared .align ", align, " .b8 $dynamic[];\n");
    kernels().try_for_each(|kernel| kernel::write(context, kernel, &variables, &mut out, None))?;
    Ok(out)
}

/// The lines of one kernel's PTX, each with the op that it comes from.
pub fn listing(context: &Context, module: &Unit, kernel: &Unit) -> Result<Vec<(String, Option<Op>)>> {
    let variables = Variables::declare(context, module, &mut String::new())?;
    let (mut out, mut marks) = (String::new(), Vec::new());
    kernel::write(context, kernel, &variables, &mut out, Some(&mut marks))?;
    let mut offset = 0;
    let lines = out.split_inclusive('\n').map(|line| {
        let earlier = &marks[..marks.partition_point(|&(start, _)| start <= offset)];
        offset += line.len();
        (line.trim_end().to_owned(), earlier.last().filter(|_| line.starts_with('\t')).map(|&(_, op)| op))
    });
    Ok(lines.skip(1).collect())
}

/// Whether PTX can take a name as it is. ptxas declares an `A7` of its own.
fn is_identifier(name: &str) -> bool {
    let follows = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    matches!(name.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z', ..] | [b'_', _, ..])
        && name.as_bytes().iter().all(follows)
        && !matches!(name, "WARP_SZ" | "function_name" | "inlined_at" | "A7")
}
