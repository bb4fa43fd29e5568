//! The names of kernels, as their authors wrote them.

use cpp_demangle::{DemangleOptions, Symbol};

fn demangle_with(symbol: &str, options: &DemangleOptions) -> String {
    // Without the prefix, a kernel called `f` would be read as the type `float`.
    let parsed = Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    parsed.and_then(|parsed| parsed.demangle_with_options(options).ok()).unwrap_or_else(|| symbol.to_owned())
}

/// With its parameters. Any other name than a C++ symbol stays as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    demangle_with(symbol, &DemangleOptions::new().no_return_type())
}

/// Without its parameters.
pub(crate) fn short_name(symbol: &str) -> String {
    demangle_with(symbol, &DemangleOptions::new().no_return_type().no_params())
}

/// Whether a user who asks for `wanted` means this kernel: by its symbol, or by its name with or without its
/// parameters and its template arguments.
pub fn is_named(symbol: &str, wanted: &str) -> bool {
    let short = short_name(symbol);
    let is_instance = short != symbol && short.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('<'));
    symbol == wanted || short == wanted || is_instance || demangle(symbol) == wanted
}

/// Whether a variable's name is more than the number of a value in IR.
pub(crate) fn is_meaningful(variable: &str) -> bool {
    !variable.trim_start_matches('%').starts_with(|it: char| it.is_ascii_digit())
}
