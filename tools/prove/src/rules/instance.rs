//! The claim that one row of a table makes at one typing. It follows the rewriter's `matcher` and `replacer`.

use rustc_hash::FxHashMap;
use waveloom_core::dialect::FieldKind;
use waveloom_core::meaning::Primitive::*;
use waveloom_core::meaning::{Scalar, Term};
use waveloom_core::rewrite::RuleTable;
use waveloom_core::rewrite::table::{
    Bits as FieldBits, Capture, Path, Run, Setting, Step, Subject, TypeSource,
};
use waveloom_core::{Opcode, Type};
use waveloom_dialects::{dag, gcn};

use super::host::{Host, chips};
use super::shape::{ROOT, Row, Shape, path_of};
use super::typing::{self, Verifier};
use crate::claim::{Claim, Draft, Shown, Value, has_meaning, lane_type};
use crate::machine::{Meanings, as_register};
use crate::program::{Id, Role};

/// A claim, with what tells why it may never apply.
pub struct Instance {
    pub claim: Claim,
    /// Whether its own pattern and condition hold.
    pub matches: Id,
    /// Whether each earlier rule does, with its name.
    pub rivals: Vec<(Id, &'static str)>,
}

/// What the instances of one row share.
pub struct Subjects<'a> {
    pub meanings: &'a Meanings,
    pub host: Host,
    pub table: &'static RuleTable,
    pub row: &'a Row,
    pub shape: &'a Shape,
    /// The rows for the same op that are tried first.
    pub earlier: &'a [(&'static RuleTable, &'a Row)],
}

struct Site<'a, 'c> {
    of: &'a Subjects<'a>,
    types: &'a [Type],
    draft: Draft<'c>,
    /// For each place.
    values: Vec<Value>,
    fields: Vec<Vec<Id>>,
    answers: FxHashMap<(&'static str, Vec<usize>), Id>,
}

impl Instance {
    pub fn new(of: &Subjects<'_>, types: &[Type], verifier: &mut Verifier<'_>) -> Instance {
        let (places, nothing) = (of.shape.places.len(), Value { ty: Type::NONE, lanes: Vec::new() });
        let (values, fields) = (vec![nothing; places], vec![Vec::new(); places]);
        let mut site = Site {
            of,
            types,
            draft: Draft::new(verifier.context),
            values,
            fields,
            answers: FxHashMap::default(),
        };
        site.draft.reads_halves = of.shape.opcodes().any(|opcode| matches!(opcode, dag::LOW | dag::HIGH));
        let old = site.build_pattern();
        site.name_bindings();
        let own = site.row_holds(of.table, of.row).unwrap_or_else(|| {
            site.draft.give_up(
                "it asks about the parts of a value, or calls a query that has no meaning".to_owned(),
            );
            site.draft.program.truth(true)
        });
        site.draft.assumptions.push(own);
        let matches = site.draft.program.all(&site.draft.assumptions);
        let (own_chips, shown, mut rivals) =
            (chips(of.table, of.row.rule), site.draft.shown.len(), Vec::new());
        for &(table, row) in of.earlier {
            if let Some(holds) = site.row_holds(table, row)
                && chips(table, row.rule).iter().zip(own_chips).all(|(&has, is_wanted)| has || !is_wanted)
            {
                rivals.push((holds, table.name(row.rule)));
                let declines = site.draft.program.not(holds);
                site.draft.assumptions.push(declines);
            }
        }
        site.draft.shown.truncate(shown);
        site.draft.turn();
        let results = site.replace(verifier).and_then(|new| site.pair(old, new));
        Instance {
            claim: site.draft.finish(results.unwrap_or_default(), !of.host.selects()),
            matches,
            rivals,
        }
    }
}

impl Site<'_, '_> {
    /// Gives the root's results.
    fn build_pattern(&mut self) -> Vec<Value> {
        let (shape, context) = (self.of.shape, self.draft.context);
        for &at in &shape.order {
            let (place, ty, draft) = (&shape.places[at], self.types[at], &mut self.draft);
            let Some(opcode) = place.opcode else {
                self.values[at] = match place.checks.iter().find_map(|&check| typing::constant(check, ty)) {
                    Some(value) => Value { ty, lanes: vec![draft.program.constant(value)] },
                    None if place.is_constant() => draft.variable(ty, Role::Constant),
                    None => draft.operand(ty),
                };
                continue;
            };
            for field in context.op_def(opcode).fields.iter() {
                let is_it = |check: &&(Subject, u64)| matches!(check.0, Subject::Field(_, bits) if bits.shift == field.shift);
                let ty = Type::int(field.width.into());
                self.fields[at].push(match place.checks.iter().find(is_it) {
                    Some(&(_, key)) => draft.program.constant(Scalar::new(ty, key.into())),
                    None => draft.program.variable(ty, Role::Setting),
                });
            }
            let operands: Vec<Value> = place.operands.iter().map(|&it| self.values[it].clone()).collect();
            if at == ROOT {
                if !has_meaning(context, opcode) {
                    draft.give_up(format!("'{}' has no meaning", context.op_name(opcode)));
                }
                return draft.apply(opcode, &operands, &self.types[shape.places.len()..], &self.fields[at]);
            }
            self.values[at] = draft.apply_inner(opcode, &operands, ty, &self.fields[at]);
        }
        unreachable!("the root comes last")
    }

    /// What the pattern names, and then what else a counterexample may need.
    fn name_bindings(&mut self) {
        let (shape, context) = (self.of.shape, self.draft.context);
        let bindings: Vec<_> = self
            .of
            .table
            .bindings(self.of.row.rule)
            .map(|(name, path, shift)| (name, shape.at(path), shift))
            .collect();
        let name = |at: usize, shift| {
            bindings.iter().find(|it| (it.1, it.2) == (Some(at), shift)).map(|it| it.0.to_owned())
        };
        for &at in &shape.order {
            let place = &shape.places[at];
            let is_free = place.opcode.is_none() && !place.is_constant();
            if let Some(name) = name(at, None).or(is_free.then(|| "_".to_owned())) {
                self.draft.shown.push(Shown::Value(name, self.values[at].clone()));
            }
            let Some(opcode) = place.opcode else { continue };
            for (index, field) in context.op_def(opcode).fields.iter().enumerate() {
                let name = name(at, Some(field.shift))
                    .unwrap_or_else(|| format!("{} of {}", field.name, context.op_name(opcode)));
                if self.draft.program.known(self.fields[at][index]).is_none() {
                    self.draft.shown.push(Shown::Field(name, opcode, index, self.fields[at][index]));
                }
            }
        }
    }

    /// Whether a row matches here, whatever the values that this pattern leaves open come from. `None` if it need not.
    fn row_holds(&mut self, table: &'static RuleTable, row: &Row) -> Option<Id> {
        let (shape, context, mut equalities) = (self.of.shape, self.draft.context, Vec::new());
        for &(subject, key) in &row.checks {
            let at = shape.at(path_of(subject))?;
            let (place, ty) = (&shape.places[at], self.types[at]);
            let holds = match subject {
                Subject::Opcode(_) => place.opcode == Some(Opcode::numbered(key as u32)),
                Subject::Same(_, second) => shape.at(second)? == at,
                Subject::Operands(_) => place.opcode.is_some() && place.operands.len() as u64 == key,
                Subject::Results => shape.results as u64 == key,
                Subject::Parts(_) => false,
                Subject::IsConstant(_) => place.is_constant(),
                Subject::Integer(_) | Subject::Float(_) => {
                    equalities.push((self.values[at].lanes[0], typing::constant((subject, key), ty)?.bits));
                    place.is_constant()
                }
                Subject::Field(_, bits) => {
                    equalities.push((self.fields[at][self.field_index(at, bits)?], key.into()));
                    true
                }
                _ => typing::passes(context, (subject, key), ty)?,
            };
            holds.then_some(())?;
        }
        let p = &mut self.draft.program;
        let mut all: Vec<Id> =
            equalities.into_iter().map(|(value, bits)| p.with(Eq, value, bits as i128)).collect();
        let condition = table.rules[row.rule].condition;
        let may_hold = all.iter().all(|&it| p.known(it).is_none_or(|it| it.bits != 0));
        if may_hold && condition.0 != condition.1 {
            let condition = self.term(table, row.rule, condition)?;
            all.push(self.draft.program.holds(condition));
        }
        may_hold.then(|| self.draft.program.all(&all))
    }

    fn field_index(&self, at: usize, bits: FieldBits) -> Option<usize> {
        self.draft
            .context
            .op_def(self.of.shape.places[at].opcode?)
            .fields
            .iter()
            .position(|field| field.shift == bits.shift)
    }

    /// `None` if it calls a query that has no meaning.
    fn term(&mut self, table: &'static RuleTable, rule: usize, term: Run) -> Option<Id> {
        let (captures, terms) = (table.rules[rule].captures.of(&table.captures), term.of(&table.terms));
        let mut inputs = vec![Id(0); captures.len()];
        for term in terms {
            if let &Term::Input(index) = term {
                inputs[usize::from(index)] = self.captured(table, captures[usize::from(index)])?;
            }
        }
        let result = self.draft.context.element_type(self.types[ROOT]);
        Some(self.draft.program.term(terms, &inputs, &[], result))
    }

    fn captured(&mut self, table: &'static RuleTable, capture: Capture) -> Option<Id> {
        let (shape, context) = (self.of.shape, self.draft.context);
        let ty = |path: Path| Some(self.types[shape.at(path)?]);
        Some(match capture {
            Capture::Constant(path) => self.values[shape.at(path)?].lanes[0],
            Capture::Type(path) => {
                self.draft.program.constant(Scalar { ty: context.element_type(ty(path)?), bits: 0 })
            }
            Capture::Parameter(path, index) => {
                self.draft.program.literal(context.type_parameter(ty(path)?, index.into())?)
            }
            Capture::Field(path, bits, kind) => {
                let at = shape.at(path)?;
                let index = self.field_index(at, bits)?;
                let (field, bits) =
                    (&context.op_def(shape.places[at].opcode?).fields[index], self.fields[at][index]);
                let (number, p) = (self.draft.field_number(field, bits), &mut self.draft.program);
                if kind != FieldKind::Optional {
                    return Some(number);
                }
                let is_absent = p.with(Eq, bits, 0);
                p.call(PoisonIf, &[is_absent, number])
            }
            Capture::Query(index, paths) => {
                let name = table.queries.split(' ').nth(index.into()).filter(|_| self.of.host.is_ours())?;
                let key = (
                    name,
                    paths.into_iter().flatten().map(|path| shape.at(path)).collect::<Option<Vec<_>>>()?,
                );
                if let Some(&answer) = self.answers.get(&key) {
                    return Some(answer);
                }
                let arguments: Vec<Value> = key.1.iter().map(|&at| self.values[at].clone()).collect();
                let answer = self.of.meanings.query(&mut self.draft, name, &arguments)?;
                let word = |at: &usize| {
                    let mut bindings = self.of.table.bindings(self.of.row.rule);
                    bindings.find(|it| shape.at(it.1) == Some(*at) && it.2.is_none()).map_or("_", |it| it.0)
                };
                let words: Vec<&str> = key.1.iter().map(word).collect();
                self.draft.shown.push(Shown::Answer(format!("{name}({})", words.join(", ")), answer));
                *self.answers.entry(key).or_insert(answer)
            }
        })
    }

    /// One of the replacement's terms. The rewriter takes 0 for one that fails.
    fn number(&mut self, term: Run) -> Option<Id> {
        let (value, p) = (self.term(self.of.table, self.of.row.rule, term)?, &mut self.draft.program);
        let zero = p.literal(0);
        Some(p.or_else(value, zero))
    }

    fn refuse<T>(&mut self, message: String) -> Option<T> {
        let always = self.draft.program.truth(true);
        self.draft.faults.push((always, message));
        None
    }

    fn give_up<T>(&mut self, reason: String) -> Option<T> {
        self.draft.give_up(reason);
        None
    }

    /// `None` if the draft has got a fault or an obstacle.
    fn replace(&mut self, verifier: &mut Verifier<'_>) -> Option<Vec<Value>> {
        let (&Subjects { table, shape, host, meanings, .. }, context) = (self.of, self.draft.context);
        let (rule, types, mut made) = (&table.rules[self.of.row.rule], self.types, Vec::<Value>::new());
        for &step in rule.steps.of(&table.steps) {
            if self.draft.obstacle.is_some() {
                return None;
            }
            let ty = |source| match source {
                TypeSource::Exactly(ty) => ty,
                TypeSource::Matched(path) => shape.at(path).map_or(Type::NONE, |at| types[at]),
                TypeSource::Made(index) => made[usize::from(index)].ty,
                TypeSource::BoolOf(index) => context.with_element(made[usize::from(index)].ty, Type::I1),
                TypeSource::ElementOf(index) => context.element_type(made[usize::from(index)].ty),
                TypeSource::Replacement(index) => {
                    types.get(shape.places.len() + usize::from(index)).copied().unwrap_or(Type::NONE)
                }
            };
            let values = |run: Run| -> Vec<Value> {
                run.of(&table.operands).iter().map(|&at| made[usize::from(at)].clone()).collect()
            };
            let new = match step {
                Step::Matched(path) => {
                    let value = self.draft.kept(&self.values[shape.at(path)?]);
                    vec![if host.selects() { self.draft.in_registers(&value) } else { value }]
                }
                Step::Part(..) => return self.give_up("it takes the parts of a value".to_owned()),
                Step::Constant(term, source) => {
                    let Some(number) = self.number(term) else {
                        return self.give_up("it calls a query that has no meaning".to_owned());
                    };
                    vec![self.constant(number, ty(source))?]
                }
                Step::Float(bits, source) => {
                    let ty = Some(ty(source)).filter(|ty| ty.element().is_float()).unwrap_or(Type::F64);
                    let number =
                        self.draft.program.constant(Scalar::from_f64(ty.element(), f64::from_bits(bits)));
                    vec![self.constant(number, ty)?]
                }
                Step::Hook { hook, operands } => {
                    let name = table.hooks.split(' ').nth(hook.into())?;
                    match host
                        .is_ours()
                        .then(|| meanings.hook(&mut self.draft, name, &values(operands)))
                        .flatten()
                    {
                        Some(value) => vec![value],
                        None => return self.give_up(format!("the hook '{name}' has no meaning")),
                    }
                }
                Step::Op { opcode, operands, types, settings } => {
                    let types: Vec<Type> = types.of(&table.types).iter().map(|&source| ty(source)).collect();
                    self.op(opcode, &values(operands), &types, settings.of(&table.settings), verifier)?
                }
            };
            made.extend(new);
        }
        Some(rule.results.of(&table.operands).iter().map(|&at| made[usize::from(at)].clone()).collect())
    }

    fn constant(&mut self, number: Id, ty: Type) -> Option<Value> {
        let (context, p) = (self.draft.context, &mut self.draft.program);
        if self.of.host == Host::Gcn {
            // An immediate has no type, and is extended with its sign.
            let number = if ty == Type::NONE { number } else { p.cast(number, ty) };
            return Some(Value { ty: Type::NONE, lanes: vec![p.convert(SExt, number, Type::NONE)] });
        }
        match if ty == Type::NONE { p.usual_type(number) } else { ty } {
            Type::NONE => {
                self.refuse("it builds a constant that has no type: write one, as in const<i32>".to_owned())
            }
            ty if lane_type(context, ty).is_none() => {
                self.give_up(format!("a constant of '{}' has no meaning", context.display(ty)))
            }
            ty if self.of.host == Host::Greedy && context.type_def(ty).is_some() => {
                self.refuse(format!("it builds a constant of '{}', which has none", context.display(ty)))
            }
            ty => Some(self.draft.splat(ty, number)),
        }
    }

    fn op(
        &mut self,
        opcode: Opcode,
        operands: &[Value],
        types: &[Type],
        settings: &[Setting],
        verifier: &mut Verifier<'_>,
    ) -> Option<Vec<Value>> {
        let (context, mut fields) = (self.draft.context, self.draft.fields(opcode, 0));
        let definition = context.op_def(opcode);
        for &Setting(bits, term) in settings {
            let Some(number) = self.number(term) else {
                return self.give_up("it calls a query that has no meaning".to_owned());
            };
            let index = definition.fields.iter().position(|field| field.shift == bits.shift)?;
            fields[index] = self.draft.program.cast(number, Type::int(bits.width.into()));
        }
        if let Some(row) = gcn::row(opcode).filter(|_| self.of.host == Host::Gcn) {
            let with = |props, (field, &bits): (&waveloom_core::dialect::FieldDef, _)| {
                Some(field.set(props, self.draft.program.known(bits)?.bits as u64))
            };
            let props = definition.fields.iter().zip(&fields).try_fold(0, with);
            let results = props.and_then(|props| {
                self.of.meanings.instruction(&mut self.draft, row, gcn::isa::Modifiers(props), operands)
            });
            return match results.filter(|results| results.len() >= types.len()) {
                Some(results) => Some(results[..types.len()].to_vec()),
                None => self.give_up(format!("'{}' has no meaning", context.op_name(opcode))),
            };
        }
        let operand_types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        // A conversion changes the types after the rule has named them.
        if self.of.host != Host::Conversion
            && has_meaning(context, opcode)
            && let Some(complaint) = verifier.complaint(opcode, &operand_types, types)
        {
            return self.refuse(format!("it builds invalid IR: {complaint}"));
        }
        Some(self.draft.apply(opcode, operands, types, &fields))
    }

    /// Each result with what replaces it.
    fn pair(&mut self, old: Vec<Value>, new: Vec<Value>) -> Option<Vec<(Value, Value)>> {
        let context = self.draft.context;
        if old.len() != new.len() {
            return self.give_up("it splits a value into parts".to_owned());
        }
        let mut pairs = Vec::new();
        for (old, new) in old.into_iter().zip(new) {
            let size =
                |ty: Type| (lane_type(context, ty).map(|lane| (lane.width(), lane.is_float())), ty.lanes());
            let change = format!(
                "it replaces a value of '{}' by one of '{}'",
                context.display(old.ty),
                context.display(new.ty)
            );
            match self.of.host {
                Host::Gcn => pairs.push((old.clone(), as_register(&mut self.draft, &new, old.ty))),
                _ if old.ty == new.ty => pairs.push((old, new)),
                Host::Conversion if size(old.ty) == size(new.ty) => pairs.push((old, new)),
                Host::Conversion => return self.give_up(change),
                _ => return self.refuse(change),
            }
        }
        Some(pairs)
    }
}
