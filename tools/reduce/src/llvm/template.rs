//! The text of one statement, with holes for what the reductions change.

use rustc_hash::FxHashSet;
use waveloom_core::{Attr, AttrData, Attributes, Context};

use super::dialect::MENTIONS;
use super::tokens::{Token, after, joined, spaced, text_at, type_end};

pub type Template = Vec<Piece>;

pub enum Piece {
    Text(String),
    /// Text that is there while the op has the attribute of this name.
    Optional {
        attribute: String,
        text: String,
    },
    /// The op's next operand, and its next successor.
    Operand,
    Successor,
    /// The constant of each case that a switch had.
    Cases(Vec<String>),
}

/// Flags and attributes that no instruction or function needs to be valid.
const OPTIONAL_WORDS: &str = "afn arcp captures contract dereferenceable dereferenceable_or_null disjoint dso_local exact \
    fast hidden inbounds initializes inreg local_unnamed_addr ninf nnan nneg noalias nocapture nofpclass nonnull noundef \
    nsw nsz nusw nuw protected range readnone readonly reassoc samesign signext tail unnamed_addr volatile writeonly zeroext";

/// Makes the templates of one op or one function, and gathers what they hold.
pub struct Scanner<'s, 'a> {
    context: &'s Context,
    /// With their `%`.
    named_types: &'s FxHashSet<&'a str>,
    /// Whether a name without its `%` is one of the function's values.
    is_value: &'s dyn Fn(&str) -> bool,
    /// The name and the type of each operand.
    pub operands: Vec<(Token<'a>, String)>,
    pub successors: Vec<Token<'a>>,
    /// The first type outside any brackets.
    pub first_type: Option<String>,
    mentions: Vec<Attr>,
    attrs: Attributes,
}

impl<'s, 'a> Scanner<'s, 'a> {
    pub fn new(
        context: &'s Context,
        named_types: &'s FxHashSet<&'a str>,
        is_value: &'s dyn Fn(&str) -> bool,
    ) -> Self {
        let (operands, successors, mentions, attrs) = Default::default();
        Scanner { context, named_types, is_value, operands, successors, first_type: None, mentions, attrs }
    }

    /// The attributes that go with the templates.
    pub fn attributes(&mut self) -> Attributes {
        self.attrs.set(self.context, MENTIONS, AttrData::Array(std::mem::take(&mut self.mentions).into()));
        std::mem::take(&mut self.attrs)
    }

    fn symbols(&self, tokens: &[Token<'a>]) -> Vec<Attr> {
        let is_symbol = |token: &&Token<'_>| {
            token.text.starts_with(['@', '$'])
                || token.is_numbered('!')
                || token.is_numbered('#')
                || self.named_types.contains(token.text)
        };
        let symbol =
            |token: &Token<'_>| self.context.attr(AttrData::Symbol([self.context.name(token.text)].into()));
        tokens.iter().filter(is_symbol).map(symbol).collect()
    }

    /// Keeps what some tokens name for as long as the op.
    pub fn mention(&mut self, tokens: &[Token<'a>]) {
        self.mentions.extend(self.symbols(tokens));
    }

    pub fn text(&mut self, tokens: &[Token<'a>]) -> Piece {
        self.mention(tokens);
        Piece::Text(spaced(tokens))
    }

    pub fn optional(&mut self, tokens: &[Token<'a>]) -> Piece {
        let attribute = format!("optional {:05}", self.attrs.iter().len());
        self.attrs.set(self.context, &attribute, AttrData::Array(self.symbols(tokens).into()));
        Piece::Optional { attribute, text: spaced(tokens) }
    }

    /// A value has the type that comes first in its entry of a list, or else that of the entry before, as in `i32 %a, %b`.
    pub fn template(&mut self, tokens: &[Token<'a>]) -> Template {
        let (mut pieces, mut at) = (Vec::new(), 0);
        let (mut ty, mut wants_type, mut outer_types) = (String::new(), true, Vec::new());
        while let Some(token) = tokens.get(at) {
            let next = text_at(tokens, at + 1);
            let is_value = token.local().is_some_and(self.is_value)
                && !(self.named_types.contains(token.text) && next.starts_with(['%', '@']));
            let is_named = |name: &str| !is_value && self.named_types.contains(name);
            let hole = |hole| [Piece::Text(if token.is_spaced { " " } else { "" }.into()), hole];
            let mut end = at + 1;
            if at > 0 && tokens[at - 1].text == "label" {
                self.successors.push(*token);
                pieces.extend(hole(Piece::Successor));
            } else if is_value {
                self.operands.push((*token, if next == "(" { "ptr".into() } else { ty.clone() }));
                pieces.extend(hole(Piece::Operand));
            } else if let Some(optional_end) = optional_end(tokens, at) {
                end = optional_end;
                pieces.push(self.optional(&tokens[at..end]));
            } else if let Some(type_end) = type_end(tokens, at, is_named).filter(|_| wants_type) {
                (end, wants_type, ty) = (type_end, false, joined(&tokens[at..type_end]));
                self.first_type = self.first_type.take().or(outer_types.is_empty().then(|| ty.clone()));
                pieces.push(self.text(&tokens[at..end]));
            } else {
                if token.opens() {
                    outer_types.push((ty.clone(), wants_type));
                } else if token.closes() {
                    (ty, wants_type) = outer_types.pop().unwrap_or_default();
                }
                wants_type |= token.opens() || token.text == ",";
                pieces.push(self.text(&tokens[at..end]));
            }
            at = end;
        }
        pieces
    }
}

/// The position after the flag, the attribute group or the metadata attachment that starts at a token.
fn optional_end(tokens: &[Token<'_>], start: usize) -> Option<usize> {
    let (token, name) = (tokens[start], start + usize::from(tokens[start].text == ","));
    let is_attachment =
        text_at(tokens, name).strip_prefix('!').is_some_and(|it| it.starts_with(char::is_alphabetic))
            && tokens.get(name + 1).is_some_and(|node| node.is_numbered('!'));
    if is_attachment {
        return Some(name + 2);
    }
    let is_optional = token.is_numbered('#') || OPTIONAL_WORDS.split(' ').any(|word| word == token.text);
    let has_list = tokens.get(start + 1).is_some_and(|next| next.text == "(" && !next.is_spaced);
    is_optional.then(|| if has_list { after(tokens, start + 1) } else { start + 1 })
}
