//! The module's variables. Constant ones are in global memory too, where a buffer passed as a constant pointer is.

use rustc_hash::FxHashMap;
use waveloom_core::{Body, Context, Name, Result, Unit, bail, builtin};
use waveloom_dialects::cfg::{self, Space};

use super::{is_identifier, put};

/// What each variable is called in PTX.
pub(super) struct Variables(FxHashMap<Name, String>);

impl Variables {
    pub fn declare(context: &Context, module: &Unit, mut out: &mut String) -> Result<Variables> {
        let (body, mut names) = (&module.body, FxHashMap::default());
        for op in body.ops_in(Body::ROOT).filter(|&op| body.opcode(op) == cfg::GLOBAL) {
            let (global, attrs) = (cfg::GlobalOp(op).props(body), body.attrs(op));
            if global.space == Space::Shared {
                continue;
            }
            if attrs.has(context, "pointers") {
                bail!(body.loc(op), "a pointer in an initialiser is not supported for NVPTX");
            }
            let own = attrs.string(context, builtin::SYMBOL_NAME).unwrap_or_default();
            let (linkage, name) = match is_identifier(own) {
                true => (".visible ", own.to_owned()),
                false => ("", format!("$variable{}", names.len())),
            };
            put!(
                out,
                "\n",
                linkage,
                ".global .align ",
                global.align,
                " .b8 ",
                &*name,
                "[",
                global.size.max(1),
                "]"
            );
            // The bytes that are left out are 0.
            let data = attrs.bytes(context, "data").unwrap_or_default();
            for (index, &byte) in data.iter().enumerate() {
                put!(out, if index == 0 { " = {" } else { ", " }, byte);
            }
            put!(out, if data.is_empty() { ";\n" } else { "};\n" });
            names.insert(context.name(own), name);
        }
        Ok(Variables(names))
    }

    pub fn name(&self, variable: Name) -> Option<&str> {
        self.0.get(&variable).map(String::as_str)
    }
}
