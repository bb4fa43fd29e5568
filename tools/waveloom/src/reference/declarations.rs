//! A dialect's tables, written as the declarations that give them.

use std::slice::Iter;

use waveloom_core::dialect::{
    Arity, AttrClass, AttrDef, Dialect, EnumDef, FieldDef, FieldKind, OpDef, Syntax, Text, Traits,
    TypeConstraint, TypeDef, ValueDef,
};
use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::{Context, Type};

pub(super) struct Writer<'a> {
    pub context: &'a Context,
    pub dialect: &'a Dialect,
}

/// The items between two marks; nothing if there are none.
fn list(open: &str, items: impl IntoIterator<Item = String>, close: &str) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.is_empty() { String::new() } else { format!("{open}{}{close}", items.join(", ")) }
}

fn variable(index: u8) -> String {
    ["T", "U", "V", "W"].get(usize::from(index)).map_or_else(|| format!("T{index}"), |&name| name.to_owned())
}

impl Writer<'_> {
    pub fn type_or_attr(&self, sigil: char, def: &TypeDef) -> String {
        let parameters = list("<", self.properties(&def.fields, &def.parameters), ">");
        let meaning =
            (def.meaning != Type::NONE).then(|| format!(" means {}", self.context.display(def.meaning)));
        format!("{sigil}{}.{}{parameters}{}", self.dialect.name, def.name, meaning.unwrap_or_default())
    }

    pub fn choice(&self, def: &EnumDef) -> String {
        format!("{} {} {{ {} }}", if def.is_flags { "flags" } else { "enum" }, def.name, def.cases.join(", "))
    }

    /// What follows an op's name.
    pub fn signature(&self, op: &OpDef) -> String {
        let values = |values: &[ValueDef]| values.iter().map(|value| self.value(value)).collect::<Vec<_>>();
        let results = match &*op.results {
            [ValueDef { name, ty, arity: Arity::One }] if name == "result" => {
                format!(" -> {}", self.constraint(ty))
            }
            results => list(" -> (", values(results), ")"),
        };
        let bound = |(bound, index)| format!("{}: {}", variable(index), self.constraint(bound));
        let variables = list(" where ", op.type_variables.iter().zip(0..).map(bound), "");
        let properties = list(" [", self.properties(&op.fields, &op.attrs), "]");
        format!("({}){results}{variables}{properties}", values(&op.operands).join(", "))
    }

    pub fn clauses(&self, op: &OpDef) -> String {
        let implied = Traits::SEGMENTED | Traits::VARIADIC_REGIONS | Traits::VARIADIC_SUCCESSORS;
        let traits = op.traits.difference(implied);
        let names = |word, names: &[Text], repeats| {
            list(
                word,
                names.iter().map(Text::to_string),
                if op.traits.contains(repeats) { "..." } else { "" },
            )
        };
        let mut terms = op.meaning.iter();
        let mut clauses = vec![
            list("traits ", traits.iter_names().map(|(name, _)| name.to_lowercase()), ""),
            names("successors ", &op.successors, Traits::VARIADIC_SUCCESSORS),
            names("regions ", &op.regions, Traits::VARIADIC_REGIONS),
            list("syntax ", (!op.syntax.is_empty()).then(|| syntax(op, &op.syntax)), ""),
            list("means ", std::iter::from_fn(|| self.term(op, &mut terms)), ""),
        ];
        clauses.extend(op.checks.iter().map(|check| format!("invalid if \"{}\"", check.message)));
        clauses.retain(|clause| !clause.is_empty());
        clauses.join("; ")
    }

    fn value(&self, value: &ValueDef) -> String {
        let arity = match value.arity {
            Arity::One => "",
            Arity::Optional => "?",
            Arity::Variadic => "...",
        };
        format!("{}: {}{arity}", value.name, self.constraint(&value.ty))
    }

    fn constraint(&self, constraint: &TypeConstraint) -> String {
        match *constraint {
            TypeConstraint::Exactly(ty) => self.context.display(ty),
            TypeConstraint::Class(class) => class.words(),
            TypeConstraint::Named(ref name) => format!("!{name}"),
            TypeConstraint::Variable(index) => variable(index),
            TypeConstraint::BoolOf(index) => format!("bool({})", variable(index)),
            TypeConstraint::ElementOf(index) => format!("element({})", variable(index)),
        }
    }

    fn properties(&self, fields: &[FieldDef], attrs: &[AttrDef]) -> Vec<String> {
        let attr = |attr: &AttrDef| {
            let class = (attr.class != AttrClass::Any).then(|| format!("{:?}", attr.class).to_lowercase());
            format!("{}: attr{}{}", attr.name, list("<", class, ">"), if attr.optional { "?" } else { "" })
        };
        let fields = fields.iter().map(|field| format!("{}: {}", field.name, self.field_kind(field)));
        fields.chain(attrs.iter().map(attr)).collect()
    }

    fn field_kind(&self, field: &FieldDef) -> String {
        match field.kind {
            FieldKind::Unsigned => format!("u{}", field.width),
            FieldKind::Signed => format!("i{}", field.width),
            FieldKind::Optional => format!("u{}?", field.width),
            FieldKind::PowerOfTwo => "power_of_two".to_owned(),
            FieldKind::Enum(index) => match &self.dialect.enums[usize::from(index)] {
                def if def.owner == self.dialect.name => def.name.to_string(),
                def => format!("{}.{}", def.owner, def.name),
            },
            kind => format!("{kind:?}").to_lowercase(),
        }
    }

    /// The next term of an op's meaning.
    fn term(&self, op: &OpDef, terms: &mut Iter<'_, Term>) -> Option<String> {
        Some(match *terms.next()? {
            Term::Literal(value) => value.to_string(),
            Term::Input(index) => op.operands[usize::from(index)].name.to_string(),
            Term::Field(index) => op.fields[usize::from(index)].name.to_string(),
            Term::Result => "result".to_owned(),
            Term::Type(ty) => self.context.display(ty),
            Term::Call(primitive, count) => {
                let arguments = (0..count).filter_map(|_| self.term(op, terms));
                Primitive::NAMES[primitive as usize].to_owned() + &list("(", arguments, ")")
            }
        })
    }
}

fn syntax(op: &OpDef, mut rest: &[Syntax]) -> String {
    let (operand, attr) =
        (|at: u8| &op.operands[usize::from(at)].name, |at: u8| &op.attrs[usize::from(at)].name);
    let mut words = Vec::new();
    while let [element, after @ ..] = rest {
        rest = after;
        words.push(match *element {
            Syntax::Literal(ref text) => format!("\"{text}\""),
            Syntax::Operand(at) => operand(at).to_string(),
            Syntax::Field(at) | Syntax::Flag(at) => op.fields[usize::from(at)].name.to_string(),
            Syntax::Attr(at) => attr(at).to_string(),
            Syntax::Successor(at) => op.successors[usize::from(at)].to_string(),
            Syntax::Region(at) => op.regions[usize::from(at)].to_string(),
            Syntax::OperandType(at) => format!("type({})", operand(at)),
            Syntax::ResultType(at) => format!("type({})", op.results[usize::from(at)].name),
            Syntax::Result(at) => op.results[usize::from(at)].name.to_string(),
            Syntax::Signature => "signature".to_owned(),
            Syntax::Mixed(values, numbers) => format!("mixed({}, {})", operand(values), attr(numbers)),
            Syntax::Dictionary => "attrs".to_owned(),
            Syntax::Optional(count) => {
                let group;
                (group, rest) = rest.split_at(count.into());
                format!("({})?", syntax(op, group))
            }
        });
    }
    words.join(" ")
}
