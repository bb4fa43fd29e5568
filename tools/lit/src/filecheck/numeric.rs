//! Numeric expressions, and the formats in which numbers are matched.

use super::Rule;
use super::variables::{Declarations, Variables};
use crate::grammar::first_child;
use pest::iterators::Pair;

/// How a number is written, as in `%#.8x`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Format {
    conversion: Conversion,
    /// The least number of digits.
    precision: u8,
    /// Whether the digits follow `0x`.
    alternate: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Conversion {
    #[default]
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

impl Format {
    /// The format that is written out, or else the one that the expression's variables share.
    pub fn choose(
        written: Option<Pair<Rule>>,
        expression: Option<&Expression>,
        declarations: &Declarations,
    ) -> Result<Format, String> {
        if let Some(pair) = written {
            return Format::parse(pair);
        }
        let mut formats =
            expression.into_iter().flat_map(Expression::variables).map(|name| declarations.format(name));
        let format = formats.next().unwrap_or_default();
        if formats.any(|other| other != format) {
            return Err("the variables differ in format, so give one, as in `[[#%x,A+B]]`".into());
        }
        Ok(format)
    }

    fn parse(pair: Pair<Rule>) -> Result<Format, String> {
        let mut format = Format::default();
        for part in pair.into_inner() {
            match part.as_str() {
                "#" => format.alternate = true,
                "u" => format.conversion = Conversion::Unsigned,
                "d" => format.conversion = Conversion::Signed,
                "x" => format.conversion = Conversion::LowerHex,
                "X" => format.conversion = Conversion::UpperHex,
                digits => format.precision = digits.parse().map_err(|_| "the precision is above 255")?,
            }
        }
        if format.alternate && format.radix() != 16 {
            return Err("only a hexadecimal format can have `#`".into());
        }
        Ok(format)
    }

    fn radix(self) -> u32 {
        if matches!(self.conversion, Conversion::LowerHex | Conversion::UpperHex) { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.alternate { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn regex(self) -> String {
        let (start, letters) = match self.conversion {
            Conversion::Unsigned => ("", ""),
            Conversion::Signed => ("-?", ""),
            Conversion::LowerHex => (self.prefix(), "a-f"),
            Conversion::UpperHex => (self.prefix(), "A-F"),
        };
        match self.precision {
            0 => format!("{start}[0-9{letters}]+"),
            digits => format!("{start}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}"),
        }
    }

    pub fn write(self, value: i128) -> Result<String, String> {
        let (prefix, width, magnitude) = (self.prefix(), usize::from(self.precision), value.unsigned_abs());
        match self.conversion {
            Conversion::Signed if value < 0 => Ok(format!("-{magnitude:0width$}")),
            _ if value < 0 => Err(format!("the value {value} is negative, but its format is not `%d`")),
            Conversion::Signed | Conversion::Unsigned => Ok(format!("{magnitude:0width$}")),
            Conversion::LowerHex => Ok(format!("{prefix}{magnitude:0width$x}")),
            Conversion::UpperHex => Ok(format!("{prefix}{magnitude:0width$X}")),
        }
    }

    /// The value of a text that matched this format.
    pub fn read(self, text: &str) -> Result<i128, String> {
        i128::from_str_radix(&text[self.prefix().len()..], self.radix())
            .map_err(|_| format!("`{text}` does not fit in 128 bits"))
    }
}

/// An expression in postfix order.
pub struct Expression(Vec<Term>);

enum Term {
    Literal(i128),
    Variable(String),
    Operator(fn(i128, i128) -> Option<i128>),
}

impl Expression {
    /// Reads operands separated by operators. `line` is the value of `@LINE`.
    pub fn parse(pair: Pair<Rule>, line: Option<usize>) -> Result<Expression, String> {
        let mut expression = Expression(Vec::new());
        expression.push_operands(pair, line)?;
        Ok(expression)
    }

    /// Each operator, and a call's function, applies to the two operands that are complete after it.
    fn push_operands(&mut self, pair: Pair<Rule>, line: Option<usize>) -> Result<(), String> {
        let mut operator = None;
        for child in pair.into_inner() {
            match child.as_rule() {
                Rule::operator => {
                    operator = Some(Term::operator(child.as_str()));
                    continue;
                }
                Rule::function => continue,
                Rule::name => self.0.push(Term::Variable(child.as_str().into())),
                Rule::literal => self.0.push(Term::literal(child.as_str())?),
                Rule::line => self.0.push(Term::Literal(line.ok_or("`@LINE` has no value here")? as i128)),
                Rule::call => {
                    self.push_operands(child.clone(), line)?;
                    self.0.push(Term::operator(first_child(child).as_str()));
                }
                _ => self.push_operands(child, line)?,
            }
            self.0.extend(operator.take());
        }
        Ok(())
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter_map(|term| if let Term::Variable(name) = term { Some(name.as_str()) } else { None })
    }

    pub fn evaluate(&self, variables: &Variables) -> Result<i128, String> {
        let mut stack = Vec::new();
        for term in &self.0 {
            let value = match term {
                Term::Literal(value) => *value,
                Term::Variable(name) => variables.number(name)?,
                Term::Operator(apply) => {
                    let (right, left) =
                        stack.pop().zip(stack.pop()).expect("operands precede their operator");
                    apply(left, right).ok_or("the expression overflows or divides by zero")?
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }
}

impl Term {
    fn operator(name: &str) -> Term {
        Term::Operator(match name {
            "+" | "add" => i128::checked_add,
            "-" | "sub" => i128::checked_sub,
            "mul" => i128::checked_mul,
            "div" => i128::checked_div,
            "min" => |left, right| Some(left.min(right)),
            _ => |left, right| Some(left.max(right)),
        })
    }

    fn literal(text: &str) -> Result<Term, String> {
        let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
        let (radix, digits) = match magnitude.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
            [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
            [b'0', ..] => (8, magnitude),
            _ => (10, magnitude),
        };
        let value =
            i128::from_str_radix(digits, radix).map_err(|_| format!("`{text}` is not a 128-bit number"))?;
        Ok(Term::Literal(sign * value))
    }
}
