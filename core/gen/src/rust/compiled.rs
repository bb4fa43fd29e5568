//! A rule table as Rust code: a function that matches for each opcode, and one that builds for each replacement.
//!
//! The table stays, and what rules seldom say is left to its interpreter. Functions that come out the same are written
//! once, so the rules of a `for` share theirs.

use std::collections::HashMap;

use waveloom_core::meaning::{Primitive, Term};
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::{Capture, Decision, Path, Run, Setting, Step, Subject, TypeSource};

use super::literal::{Literal, PRELUDE};
use super::{emit, identifier};
use crate::RuleSet;

/// The module `compiled`, with `find` and `replace`. `bound` is what their host must implement.
pub(super) fn module(rules: &RuleSet, bound: &str) -> String {
    let mut compiler = Compiler { rules, table: &rules.table, functions: HashMap::new(), out: String::new() };
    let (mut finds, mut replacements) = (String::new(), String::new());
    for &(opcode, first) in rules.table.roots.iter().flatten() {
        emit!(finds, "{} => {}(host, node),", opcode.number(), compiler.matcher(first));
    }
    for (rule, _) in rules.table.rules.iter().enumerate().filter(|(_, it)| it.results.0 != it.results.1) {
        emit!(replacements, "{rule} => {},", compiler.replacement(rule));
    }
    let externs = if rules.has_externs() { "use super::Externs;" } else { "" };
    format!(
        "#[allow(unused, clippy::all, clippy::pedantic)]
        mod compiled {{
            use super::{{loom, rules}}; {externs}
            use loom::{{Node, Opcode, Value, rewrite::{{RuleHost, compiled::*}}}};
            {PRELUDE}
            #[inline] pub(super) fn find<H: {bound}>(host: &H, node: &Node<'_>) -> Option<usize> {{
                match node.opcode.number() {{ {finds} _ => None }}
            }}
            pub(super) fn replace<H: {bound}>(host: &mut H, node: &Node<'_>, rule: usize) -> Value {{
                match rule {{ {replacements} _ => unreachable!(\"the rule gives no value\") }}
            }}
            {}
        }}",
        compiler.out.replace("<H>", &format!("<H: {bound}>"))
    )
}

struct Compiler<'a> {
    rules: &'a RuleSet,
    table: &'a RuleTable,
    /// The number of each function, by its text.
    functions: HashMap<String, usize>,
    out: String,
}

/// The code that tries the rules of one opcode.
#[derive(Default)]
struct Matcher {
    code: String,
    /// The variables in scope. Each is read from the body once, however many decisions look at it.
    variables: Vec<String>,
}

impl Matcher {
    fn bind(&mut self, name: String, value: impl FnOnce(&mut Self) -> String) -> String {
        if !self.variables.contains(&name) {
            let value = value(self);
            emit!(self.code, "let {name} = {value};");
            self.variables.push(name.clone());
        }
        name
    }

    /// The decisions above have found the op that this is an operand of.
    fn value(&mut self, path: Path) -> String {
        self.bind(format!("value_{:x}", path.0), |matcher| match path.last_step() {
            (Path::ROOT, index) => format!("*node.operands.get({index})?"),
            (above, index) => format!("*{}.operands.get({index})?", matcher.seen(above)),
        })
    }

    fn seen(&mut self, path: Path) -> String {
        self.bind(format!("seen_{:x}", path.0), |matcher| format!("Seen::of(body, {})", matcher.value(path)))
    }

    fn ty(&mut self, path: Path) -> String {
        self.bind(format!("type_{:x}", path.0), |matcher| match path {
            Path::ROOT => "node.types.first().copied()".to_owned(),
            _ if matcher.variables.contains(&format!("seen_{:x}", path.0)) => {
                format!("Some({}.ty)", matcher.seen(path))
            }
            _ => format!("Some(body.ty({}))", matcher.value(path)),
        })
    }

    fn constant(&mut self, path: Path) -> String {
        let value = |matcher: &mut Self| format!("{}.constant(context)", matcher.seen(path));
        self.bind(format!("constant_{:x}", path.0), value)
    }

    /// An expression for the key that a subject gives.
    fn key(&mut self, subject: Subject) -> String {
        match subject {
            Subject::Opcode(path) => format!("{}.opcode()", self.seen(path)),
            Subject::Type(path) => format!("{}.map(Type::to_bits)", self.ty(path)),
            Subject::Field(Path::ROOT, bits) => format!("Some(({bits:?}).get(node.props))"),
            Subject::Field(path, bits) => format!("Some(({bits:?}).get({}.props))", self.seen(path)),
            Subject::IsConstant(path) => format!("{}.any()", self.constant(path)),
            Subject::Integer(path) => format!("{}.integer()", self.constant(path)),
            Subject::Same(first, second) => {
                format!("Some(u64::from({} == {}))", self.value(first), self.value(second))
            }
            Subject::Holds(path, bits, as_whole) => {
                format!("Some(u64::from(holds(context, {}?, {bits}, {as_whole})))", self.ty(path))
            }
            _ => format!("rules().key(host, node, {})", subject.literal()),
        }
    }
}

impl Compiler<'_> {
    /// The name of a function with this text after its name.
    fn function(&mut self, attribute: &str, text: String) -> String {
        let next = self.functions.len();
        let number = self.functions.entry(text).or_insert_with_key(|text| {
            emit!(self.out, "{attribute} fn f{next}<H>{text}");
            next
        });
        format!("f{number}")
    }

    fn matcher(&mut self, first: u32) -> String {
        let mut matcher = Matcher::default();
        self.decisions(&mut matcher, first, None);
        let start = "let (context, body) = (host.context(), host.source());";
        let text =
            format!("(host: &H, node: &Node<'_>) -> Option<usize> {{ {start}\n{} None }}", matcher.code);
        self.function("#[inline(never)]", text)
    }

    /// Writes the decisions from one until `end`, which belongs to the switch above.
    fn decisions(&mut self, matcher: &mut Matcher, mut next: u32, end: Option<u32>) {
        let outer = matcher.variables.len();
        while Some(next) != end {
            next = match self.table.decisions[next as usize] {
                Decision::Fail => break,
                Decision::Switch { subject, cases, otherwise } => {
                    let key = matcher.key(subject);
                    // Most of these fail. With the cases out of the way, the tests share a few lines of the cache.
                    let is_unlikely =
                        matches!(subject, Subject::Opcode(_) | Subject::Integer(_) | Subject::Same(..));
                    let hint = if is_unlikely { "std::hint::cold_path();" } else { "" };
                    emit!(matcher.code, "match {key} {{");
                    for &(key, first) in cases.of(&self.table.cases) {
                        emit!(matcher.code, "Some({key}) => {{ {hint}");
                        self.decisions(matcher, first, Some(otherwise));
                        emit!(matcher.code, "}}");
                    }
                    emit!(matcher.code, "_ => {{}} }}");
                    otherwise
                }
                Decision::Accept { rule, otherwise } => {
                    let tests = self.tests(matcher, rule as usize);
                    if tests.is_empty() {
                        emit!(matcher.code, "return Some({rule});");
                        break;
                    }
                    emit!(matcher.code, "if {} {{ return Some({rule}); }}", tests.join(" && "));
                    otherwise
                }
            }
        }
        matcher.variables.truncate(outer);
    }

    /// What must hold for a rule whose pattern has matched.
    fn tests(&mut self, matcher: &mut Matcher, rule: usize) -> Vec<String> {
        let (table, mut tests) = (self.table, Vec::new());
        for step in table.rules[rule].steps.of(&table.steps) {
            let Step::Op { opcode, .. } = step else { continue };
            let test = format!("host.can_build({})", opcode.literal());
            tests.extend((!tests.contains(&test)).then_some(test));
        }
        for condition in conjuncts(&table.terms, table.rules[rule].condition) {
            let holds = self.term(rule, condition, ("bool", ".bits != 0"), |path| matcher.value(path));
            tests.push(format!("{holds} == Some(true)"));
        }
        tests
    }

    /// An expression for an `Option` of a term's value, which `suffix` makes a `ty`. `value` gives the matched values.
    fn term(
        &mut self,
        rule: usize,
        term: Run,
        (ty, suffix): (&str, &str),
        value: impl FnMut(Path) -> String,
    ) -> String {
        let (mut terms, mut paths) = (term.of(&self.table.terms).iter(), Vec::new());
        let Some(expression) = self.expression(rule, &mut terms, &mut paths) else {
            return format!("rules().term(&*host, node, {rule}, {term:?}).map(|it| it{suffix})");
        };
        let parameters: String = (0..paths.len()).map(|index| format!(", p{index}: Value")).collect();
        let start = "let (context, body) = (host.context(), host.source());";
        let text = format!(
            "(host: &H, node: &Node<'_>{parameters}) -> Option<{ty}> {{ {start} Some({expression}{suffix}) }}"
        );
        let arguments: String = paths.into_iter().map(value).map(|value| format!(", {value}")).collect();
        format!("{}(&*host, node{arguments})", self.function("", text))
    }

    /// The next term, with a parameter for each of the `paths`. `None` for one that only the interpreter evaluates.
    fn expression(
        &self,
        rule: usize,
        terms: &mut std::slice::Iter<'_, Term>,
        paths: &mut Vec<Path>,
    ) -> Option<String> {
        Some(match *terms.next()? {
            Term::Literal(number) => format!("Scalar::literal({number})"),
            Term::Input(index) => self.capture(
                self.table.rules[rule].captures.of(&self.table.captures)[usize::from(index)],
                paths,
            )?,
            Term::Result => "zero(context, result_type(node))".to_owned(),
            Term::Type(ty) => format!("Scalar::new({}, 0)", ty.literal()),
            Term::Call(primitive, count @ (1 | 2)) if primitive.is_strict() => {
                let arguments: Option<Vec<_>> =
                    (0..count).map(|_| self.expression(rule, terms, paths)).collect();
                let method = if count == 1 { "of_one" } else { "of_two" };
                format!("{}.{method}({}, false).ok()?", primitive.literal(), arguments?.join(", "))
            }
            Term::Call(..) | Term::Field(_) => return None,
        })
    }

    fn capture(&self, capture: Capture, paths: &mut Vec<Path>) -> Option<String> {
        let mut parameter = |path| {
            paths.extend((!paths.contains(&path)).then_some(path));
            format!("p{}", paths.iter().take_while(|&&known| known != path).count())
        };
        Some(match capture {
            Capture::Constant(path) => format!("matched_constant(body, {})?", parameter(path)),
            Capture::Type(path) => format!("zero(context, body.ty({}))", parameter(path)),
            Capture::Field(Path::ROOT, bits, kind) => {
                format!("field(node.props, {bits:?}, {})?", kind.literal())
            }
            Capture::Field(path, bits, kind) => {
                format!("field(props(body, {})?, {bits:?}, {})?", parameter(path), kind.literal())
            }
            Capture::Query(query, of) => {
                let arguments: String =
                    of.into_iter().flatten().map(|it| format!(", {}", parameter(it))).collect();
                let name = identifier(&self.rules.queries[usize::from(query)].name);
                format!("Into::<Scalar>::into(Externs::{name}(host{arguments}))")
            }
            Capture::Parameter(..) => return None,
        })
    }

    /// A call that builds a rule's replacement. The last opcode is an argument, since many rules differ only in that.
    fn replacement(&mut self, rule: usize) -> String {
        let (table, definition) = (self.table, self.table.rules[rule]);
        let steps = definition.steps.of(&table.steps);
        let last_op = steps.iter().rposition(|step| matches!(step, Step::Op { .. }));
        let (mut code, mut made, mut passed) = (String::new(), 0, ("", String::new()));
        for (index, &step) in steps.iter().enumerate() {
            let mut count = 1;
            let value = match step {
                Step::Matched(path) => format!("{{ let value = {}; host.translate(value) }}", matched(path)),
                Step::Part(path, index) => format!("host.part_of({}, {index})", matched(path)),
                Step::Constant(term, source) => {
                    let (value, ty) = (self.number(rule, term), ty(source));
                    format!("{{ let (value, ty) = ({value}, {ty}); number(host, value, ty) }}")
                }
                Step::Float(bits, source) => {
                    format!("{{ let ty = {}; float(host, {bits}, ty) }}", ty(source))
                }
                Step::Hook { hook, operands } => {
                    let name = identifier(&self.rules.hooks[usize::from(hook)].name);
                    format!("Externs::{name}(host, {})", self.made(operands))
                }
                Step::Op { opcode, operands, types, settings } => {
                    let mut opcode = opcode.literal();
                    if Some(index) == last_op {
                        passed = ("last: Opcode", std::mem::replace(&mut opcode, "last".to_owned()));
                    }
                    count = types.of(&table.types).len();
                    self.op(rule, &opcode, operands, types, settings)
                }
            };
            let names: Vec<_> = (made..made + count).map(|index| format!("made_{index}")).collect();
            emit!(code, "let ({}) = {value};", names.join(", "));
            made += count;
        }
        let (result, (parameter, argument)) = (definition.results.of(&table.operands)[0], passed);
        let text =
            format!("(host: &mut H, node: &Node<'_>, {parameter}) -> Value {{ {code} made_{result} }}");
        format!("{}(host, node, {argument})", self.function("#[inline(never)]", text))
    }

    /// An expression that builds an op, and gives its result or a tuple of them.
    fn op(&mut self, rule: usize, opcode: &str, operands: Run, types: Run, settings: Run) -> String {
        let (table, operands) = (self.table, self.made(operands));
        let field =
            |&Setting(bits, term): &Setting| format!(" | ({bits:?}).place({})", self.number(rule, term));
        let fields: String = settings.of(&table.settings).iter().map(field).collect();
        let types: Vec<_> = types.of(&table.types).iter().map(|&source| ty(source)).collect();
        let build = if types.len() == 1 {
            format!("value(host, {opcode}, &[{operands}], types[0], props)")
        } else {
            let results: String =
                (0..types.len()).map(|at| format!("host.body().result(op, {at}),")).collect();
            let node = format!("Node {{ opcode: {opcode}, operands: &[{operands}], types: &types, props }}");
            format!("let op = host.op({node}); ({results})")
        };
        format!("{{ let (types, props) = ([{}], 0{fields}); {build} }}", types.join(", "))
    }

    fn number(&mut self, rule: usize, term: Run) -> String {
        match term.of(&self.table.terms) {
            [Term::Literal(number)] => format!("Scalar::literal({number})"),
            _ => format!("or_zero({})", self.term(rule, term, ("Scalar", ""), matched)),
        }
    }

    fn made(&self, operands: Run) -> String {
        operands.of(&self.table.operands).iter().map(|index| format!("made_{index}, ")).collect()
    }
}

/// An expression for the value at a place in a pattern that has matched.
fn matched(path: Path) -> String {
    match path.last_step() {
        (Path::ROOT, index) => format!("node.operands[{index}]"),
        _ => format!("matched(host.source(), node, {path:?})"),
    }
}

fn ty(source: TypeSource) -> String {
    match source {
        TypeSource::Exactly(ty) => ty.literal(),
        TypeSource::Matched(Path::ROOT) => "result_type(node)".to_owned(),
        TypeSource::Matched(path) => format!("host.source().ty({})", matched(path)),
        TypeSource::Made(index) => format!("host.ty(made_{index})"),
        TypeSource::BoolOf(index) => format!("host.context().with_element(host.ty(made_{index}), Type::I1)"),
        TypeSource::ElementOf(index) => format!("host.context().element_type(host.ty(made_{index}))"),
        TypeSource::Replacement(index) => format!("host.replacement_type(*node, {index})"),
    }
}

/// The terms that must all hold for a condition to. `a, b` is in the table as `ite(a, b, 0)`.
fn conjuncts(terms: &[Term], Run(start, end): Run) -> Vec<Run> {
    let after = |mut at: u32| {
        let mut missing = 1;
        while missing > 0 {
            missing += if let Term::Call(_, count) = terms[at as usize] { u32::from(count) } else { 0 };
            (at, missing) = (at + 1, missing - 1);
        }
        at
    };
    match Run(start, end).of(terms) {
        [] => Vec::new(),
        [Term::Call(Primitive::Ite, 3), .., Term::Literal(0)] if after(after(start + 1)) == end - 1 => {
            let second = after(start + 1);
            [vec![Run(start + 1, second)], conjuncts(terms, Run(second, end - 1))].concat()
        }
        _ => vec![Run(start, end)],
    }
}
