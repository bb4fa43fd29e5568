//! MLIR's `ub` dialect.

use waveloom_core::Attributes;
use waveloom_core::dialect::Dialect;
use waveloom_core::text::ImpliedProperties;

waveloom_core::include_loom!("ub");

const WHOLLY_POISON: ImpliedProperties = ImpliedProperties {
    names: &["value"],
    of: |context, _, _| {
        let mut attrs = Attributes::default();
        attrs.insert(context, "value", poison_attr(context));
        attrs
    },
};

pub fn dialect() -> Dialect {
    declared().with_interface(POISON, WHOLLY_POISON)
}
