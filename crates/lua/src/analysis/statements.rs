//! Walks statements, and keeps track of scopes.

use full_moon::ast::{
    Assignment, Block, FunctionBody, FunctionDeclaration, LastStmt, Parameter, Return, Stmt, Suffix, Var,
};
use full_moon::tokenizer::TokenReference;

use super::Walker;
use super::parse::{name, offset};
use super::store::Slot;
use super::trace::{Holder, Routine, Step, Subject};
use super::values::{Id, Value, Values};

impl Walker<'_> {
    pub(super) fn block(&mut self, block: &Block) {
        self.scoped(|walker| walker.statements(block, false));
    }

    pub(super) fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.position.scope.len();
        walk(self);
        let function = self.position.functions.last().copied();
        let ended = self.position.scope.drain(outer..).map(|(name, _)| (function, name));
        self.notes.names.ended_locals.extend(ended);
    }

    pub(super) fn statements(&mut self, block: &Block, is_top: bool) {
        for statement in block.stmts() {
            self.statement(statement, is_top && !self.position.may_be_skipped);
        }
        match block.last_stmt() {
            Some(LastStmt::Return(statement)) => self.give_back(statement),
            Some(_) => self.trace.push(Step::Break),
            None => {}
        }
    }

    fn give_back(&mut self, statement: &Return) {
        let results = self.list(statement.returns());
        results.iter().skip(1).for_each(|other| self.store.escape(other));
        match self.position.functions.last() {
            Some(&function) => {
                let (slot, first) = (Slot::Returned(function), nth(&results, 0));
                self.bind(slot.clone(), &first);
                if !first.is_empty() {
                    self.trace.push(Step::Succeed(Holder::Variable(slot)));
                }
            }
            None => self.export(&nth(&results, 0)),
        }
        self.jump(Step::Return);
    }

    fn jump(&mut self, step: Step) {
        self.position.may_be_skipped |= self.position.functions.is_empty();
        self.trace.push(step);
    }

    fn statement(&mut self, statement: &Stmt, always_runs: bool) {
        match statement {
            Stmt::Assignment(assignment) => self.assignment(assignment, always_runs),
            Stmt::FunctionDeclaration(declaration) => self.function_declaration(declaration, always_runs),
            Stmt::LocalAssignment(local) => {
                self.trace.subjects.clear();
                let values = self.list(local.expressions());
                let is_setting = self.trace.subjects.contains(&Subject::Setting);
                for (position, variable) in local.names().iter().enumerate() {
                    let slot = self.declare(variable, &nth(&values, position));
                    self.notes.settings.extend(is_setting.then_some(slot));
                }
            }
            Stmt::LocalFunction(local) => {
                self.notes.names.local_functions.push((self.at(local.name()), name(local.name())));
                let slot = self.declare(local.name(), &Values::default());
                let function = self.function(local.body(), false);
                self.store.put(slot, &function);
            }
            Stmt::FunctionCall(call) => drop(self.chain(call.prefix(), call.suffixes())),
            Stmt::Do(statement) => self.block(statement.block()),
            Stmt::If(statement) => self.branches(statement),
            Stmt::While(statement) => self.while_loop(statement),
            Stmt::Repeat(statement) => self.repeat_loop(statement),
            Stmt::NumericFor(statement) => self.numeric_for(statement),
            Stmt::GenericFor(statement) => self.generic_for(statement),
            Stmt::Goto(statement) => self.jump(Step::Goto(name(statement.label_name()))),
            Stmt::Label(label) => {
                // The parser is given a label for a `break` in the middle of a block.
                let written = self.position.file.text.get(offset(label.left_colons())..);
                let is_break = written.is_some_and(|text| text.starts_with("break"));
                self.trace.push(if is_break { Step::Break } else { Step::Label(name(label.name())) });
            }
            _ => {}
        }
    }

    fn assignment(&mut self, assignment: &Assignment, always_runs: bool) {
        let values = self.list(assignment.expressions());
        for (position, variable) in assignment.variables().iter().enumerate() {
            let value = nth(&values, position);
            match variable {
                Var::Name(variable) => self.assign(variable, &value, always_runs),
                Var::Expression(path) => {
                    let suffixes: Vec<_> = path.suffixes().collect();
                    if let Some((Suffix::Index(last), leading)) = suffixes.split_last() {
                        let table = self.chain(path.prefix(), leading.iter().copied());
                        let (key, at) = self.key(last);
                        self.set_field(&table, &key, &value, at);
                    }
                }
                _ => {}
            }
        }
    }

    fn function_declaration(&mut self, declaration: &FunctionDeclaration, always_runs: bool) {
        let method = declaration.name().method_name();
        let function = self.function(declaration.body(), method.is_some());
        let path: Vec<_> = declaration.name().names().iter().chain(method).collect();
        let key = |field| Values::from(Value::Text(name(field)));
        match path[..] {
            [variable] => self.assign(variable, &function, always_runs),
            [root, ref between @ .., last] => {
                let mut table = self.variable(root);
                for field in between {
                    table = self.index(&table, &key(field), self.at(field));
                }
                self.set_field(&table, &key(last), &function, self.at(last));
            }
            [] => {}
        }
    }

    pub(super) fn function(&mut self, body: &FunctionBody, takes_self: bool) -> Values {
        let id = self.at(body.end_token());
        let named = body.parameters().iter().filter_map(|parameter| match parameter {
            Parameter::Name(parameter) => Some(name(parameter)),
            _ => None,
        });
        let parameters: Vec<_> = takes_self.then(|| "self".into()).into_iter().chain(named).collect();
        self.store.arity.insert(id, parameters.len());
        self.position.functions.push(id);
        let ((), steps) = self.traced(|walker| {
            walker.scoped(|walker| {
                let slots = (0..).map(|position| Slot::Parameter(id, position));
                walker.position.scope.extend(parameters.into_iter().zip(slots));
                walker.block(body.block());
            });
        });
        self.position.functions.pop();
        let is_for_responses = self.parameters(id).any(|values| values.is_response_handle());
        self.notes.routines.insert(id, Routine { steps, is_for_responses });
        Value::Function(id).into()
    }

    pub(super) fn arity(&self, function: Id) -> usize {
        self.store.arity.get(&function).copied().unwrap_or_default()
    }

    pub(super) fn parameters(&self, function: Id) -> impl Iterator<Item = Values> {
        (0..self.arity(function)).map(move |position| self.store.get(&Slot::Parameter(function, position)))
    }

    pub(super) fn declare(&mut self, variable: &TokenReference, values: &Values) -> Slot {
        let slot = Slot::Local(self.at(variable));
        self.bind(slot.clone(), values);
        self.position.scope.push((name(variable), slot.clone()));
        slot
    }

    pub(super) fn local(&self, wanted: &str) -> Option<Slot> {
        self.position.scope.iter().rev().find(|(name, _)| name == wanted).map(|(_, slot)| slot.clone())
    }

    pub(super) fn variable(&mut self, variable: &TokenReference) -> Values {
        let name = name(variable);
        match self.local(&name) {
            Some(slot) => self.read(slot),
            None => self.global(&name, self.at(variable)),
        }
    }

    fn assign(&mut self, variable: &TokenReference, values: &Values, always_runs: bool) {
        let name = name(variable);
        if let Some(slot) = self.local(&name) {
            return self.bind(slot, values);
        }
        self.set_global(&name, values, self.at(variable));
        self.note_bare_assignment(&name, self.at(variable));
        if always_runs {
            self.notes.replaced.insert(name.clone());
            self.store.replaced.insert(name);
        }
    }
}

/// What a list of expressions gives to the variable at `position`. Its last may have several results.
fn nth(list: &[Values], position: usize) -> Values {
    match list.get(position) {
        Some(values) => values.clone(),
        None if list.is_empty() => Values::default(),
        None => Values::unknown(),
    }
}
