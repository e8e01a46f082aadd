//! Walks statements, and keeps track of scopes.

use full_moon::ast::punctuated::Punctuated;
use full_moon::ast::{
    Assignment, Block, Expression, FunctionBody, FunctionDeclaration, If, LastStmt, Parameter, Stmt, Suffix,
    Var,
};
use full_moon::tokenizer::TokenReference;

use super::Walker;
use super::parse::{name, offset};
use super::values::{Slot, Value, Values};

impl Walker<'_> {
    pub(super) fn chunk(&mut self, block: &Block) {
        self.scope.clear();
        self.statements(block, true);
    }

    fn block(&mut self, block: &Block) {
        self.scoped(|walker| walker.statements(block, false));
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        walk(self);
        self.scope.truncate(outer);
    }

    fn statements(&mut self, block: &Block, is_top: bool) {
        for statement in block.stmts() {
            self.statement(statement, is_top && !self.notes.may_be_skipped);
        }
        if let Some(LastStmt::Return(statement)) = block.last_stmt() {
            let results = self.list(statement.returns());
            self.jump();
            if let (Some(&function), Some((first, others))) = (self.functions.last(), results.split_first()) {
                self.store.put(Slot::Returned(function), first);
                others.iter().for_each(|other| self.store.escape(other));
            }
        }
    }

    fn jump(&mut self) {
        self.notes.may_be_skipped |= self.functions.is_empty();
    }

    fn statement(&mut self, statement: &Stmt, always_runs: bool) {
        match statement {
            Stmt::Assignment(assignment) => self.assignment(assignment, always_runs),
            Stmt::FunctionDeclaration(declaration) => self.function_declaration(declaration, always_runs),
            Stmt::LocalAssignment(local) => {
                let values = self.list(local.expressions());
                for (position, variable) in local.names().iter().enumerate() {
                    self.declare(variable, &nth(&values, position));
                }
            }
            Stmt::LocalFunction(local) => {
                self.notes.local_functions.push((offset(local.name()), name(local.name())));
                let slot = self.declare(local.name(), &Values::default());
                let function = self.function(local.body(), false);
                self.store.put(slot, &function);
            }
            Stmt::FunctionCall(call) => drop(self.chain(call.prefix(), call.suffixes())),
            Stmt::Do(statement) => self.block(statement.block()),
            Stmt::If(statement) => self.branches(statement),
            Stmt::While(statement) => {
                self.condition(statement.condition());
                self.block(statement.block());
            }
            // The condition sees the body's locals.
            Stmt::Repeat(statement) => self.scoped(|walker| {
                walker.statements(statement.block(), false);
                walker.condition(statement.until());
            }),
            Stmt::NumericFor(statement) => {
                let bounds = [statement.start(), statement.end()].into_iter().chain(statement.step());
                self.for_loop(bounds, [statement.index_variable()], statement.block());
            }
            Stmt::GenericFor(statement) => {
                self.for_loop(statement.expressions(), statement.names(), statement.block());
            }
            Stmt::Goto(_) => self.jump(),
            _ => {}
        }
    }

    fn branches(&mut self, statement: &If) {
        self.condition(statement.condition());
        self.block(statement.block());
        for branch in statement.else_if().into_iter().flatten() {
            self.condition(branch.condition());
            self.block(branch.block());
        }
        if let Some(block) = statement.else_block() {
            self.block(block);
        }
    }

    fn condition(&mut self, condition: &Expression) {
        let values = self.expression(condition);
        self.test(&values);
    }

    fn for_loop<'tree>(
        &mut self,
        header: impl IntoIterator<Item = &'tree Expression>,
        variables: impl IntoIterator<Item = &'tree TokenReference>,
        body: &Block,
    ) {
        for expression in header {
            let values = self.expression(expression);
            self.store.escape(&values);
        }
        self.scoped(|walker| {
            for variable in variables {
                walker.declare(variable, &Values::unknown());
            }
            walker.block(body);
        });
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
                    table = self.index(&table, &key(field), offset(field));
                }
                self.set_field(&table, &key(last), &function, offset(last));
            }
            [] => {}
        }
    }

    pub(super) fn function(&mut self, body: &FunctionBody, takes_self: bool) -> Values {
        let id = offset(body.end_token());
        let named = body.parameters().iter().filter_map(|parameter| match parameter {
            Parameter::Name(parameter) => Some(name(parameter)),
            _ => None,
        });
        let parameters: Vec<_> = takes_self.then(|| "self".into()).into_iter().chain(named).collect();
        self.store.arity.insert(id, parameters.len());
        self.functions.push(id);
        self.scoped(|walker| {
            let slots = (0..).map(|position| Slot::Parameter(id, position));
            walker.scope.extend(parameters.into_iter().zip(slots));
            walker.block(body.block());
        });
        self.functions.pop();
        Value::Function(id).into()
    }

    pub(super) fn list(&mut self, expressions: &Punctuated<Expression>) -> Vec<Values> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn declare(&mut self, variable: &TokenReference, values: &Values) -> Slot {
        let slot = Slot::Local(offset(variable));
        self.store.put(slot.clone(), values);
        self.scope.push((name(variable), slot.clone()));
        slot
    }

    fn local(&self, wanted: &str) -> Option<Slot> {
        self.scope.iter().rev().find(|(name, _)| name == wanted).map(|(_, slot)| slot.clone())
    }

    pub(super) fn variable(&mut self, variable: &TokenReference) -> Values {
        let name = name(variable);
        match self.local(&name) {
            Some(slot) => self.store.get(&slot),
            None => self.global(&name, offset(variable)),
        }
    }

    fn assign(&mut self, variable: &TokenReference, values: &Values, always_runs: bool) {
        let name = name(variable);
        if let Some(slot) = self.local(&name) {
            return self.store.put(slot, values);
        }
        self.set_global(&name, values, offset(variable));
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
