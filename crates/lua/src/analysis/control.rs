//! Walks branches and loops.

use std::mem;

use full_moon::ast::{BinOp, Block, Expression, GenericFor, If, NumericFor, Repeat, UnOp, While};
use full_moon::tokenizer::Symbol;

use super::Walker;
use super::envoy::BUFFER;
use super::trace::{Holder, Step, Subject, Subjects, Wait};
use super::values::{Value, Values};

struct Condition {
    subjects: Subjects,
    /// What it asks to be true, and whether it is negated.
    assumes: Option<(Holder, bool)>,
}

impl Walker<'_> {
    pub(super) fn branches(&mut self, statement: &If) {
        let others = statement.else_if().into_iter().flatten().map(|arm| (arm.condition(), arm.block()));
        let mut arms = Vec::new();
        for (condition, block) in [(statement.condition(), statement.block())].into_iter().chain(others) {
            arms.push((self.traced(|walker| walker.condition(condition)), self.arm(block)));
        }
        // An `elseif` is an `if` within an `else`.
        let mut otherwise = statement.else_block().map(|block| self.arm(block)).unwrap_or_default();
        for ((Condition { subjects, assumes }, test), arm) in arms.into_iter().rev() {
            ((), otherwise) = self.traced(|walker| {
                walker.trace.extend(test);
                let mut arms = [arm, otherwise];
                if let Some((holder, is_negated)) = assumes {
                    arms[usize::from(is_negated)].insert(0, Step::Assume(holder));
                }
                walker.trace.branch(subjects, arms.into());
            });
        }
        self.trace.extend(otherwise);
    }

    fn arm(&mut self, block: &Block) -> Vec<Step> {
        self.traced(|walker| walker.block(block)).1
    }

    fn condition(&mut self, condition: &Expression) -> Condition {
        self.trace.subjects.clear();
        let (tested, is_negated) = tested_by(condition);
        let values = self.expression(tested);
        self.notes.names.test(&values);
        let mut subjects = mem::take(&mut self.trace.subjects);
        if subjects.is_empty() {
            subjects.insert(Subject::Other);
        }
        let is_plain = !matches!(tested, Expression::BinaryOperator { .. });
        Condition { subjects, assumes: values.holder.filter(|_| is_plain).map(|holder| (holder, is_negated)) }
    }

    pub(super) fn while_loop(&mut self, statement: &While) {
        self.looped(|walker| {
            walker.condition(statement.condition());
            walker.block(statement.block());
            if !is(statement.condition(), Symbol::True) {
                walker.trace.push(Step::MayBreak);
            }
        });
    }

    pub(super) fn repeat_loop(&mut self, statement: &Repeat) {
        self.looped(|walker| {
            // The condition sees the body's locals.
            walker.statements(statement.block(), false);
            let subjects = walker.condition(statement.until()).subjects;
            if is(statement.until(), Symbol::True) {
                walker.trace.push(Step::Break);
            } else if !is(statement.until(), Symbol::False) {
                walker.trace.branch(subjects, vec![vec![Step::Break], Vec::new()]);
            }
        });
    }

    pub(super) fn numeric_for(&mut self, statement: &NumericFor) {
        for bound in [statement.start(), statement.end()].into_iter().chain(statement.step()) {
            self.expression(bound);
        }
        self.looped(|walker| {
            walker.declare(statement.index_variable(), &Values::unknown());
            walker.block(statement.block());
            walker.trace.push(Step::MayBreak);
        });
    }

    pub(super) fn generic_for(&mut self, statement: &GenericFor) {
        let header = self.list(statement.expressions());
        header.iter().for_each(|values| self.store.escape(values));
        let iterator = header.into_iter().next().unwrap_or_default();
        let at = self.at(statement.for_token());
        self.looped(|walker| {
            let mut given = walker.turn(&iterator, at).into_iter();
            for variable in statement.names() {
                walker.declare(variable, &given.next().unwrap_or_else(Values::unknown));
            }
            walker.block(statement.block());
            walker.trace.push(Step::MayBreak);
        });
    }

    /// What one turn of an iterator does, and what it gives to the first two variables.
    fn turn(&mut self, iterator: &Values, at: usize) -> [Values; 2] {
        self.trace.use_object(iterator, at);
        let [mut first, mut second] = [Values::default(), Values::default()];
        for value in iterator.alternatives() {
            match *value {
                Value::Unseen => first.add(Value::Unseen) | second.add(Value::Unseen),
                Value::Chunks(phase) => first.add(Value::Object(BUFFER, phase)),
                Value::Iterator(table) => {
                    first.add(Value::Unknown) | second.merge(&self.store.contents(table))
                }
                _ => first.add(Value::Unknown) | second.add(Value::Unknown),
            };
        }
        if first.may_die() {
            self.trace.extend(vec![Step::Wait(Wait::Chunk, at), Step::Fetch(Holder::Result(at))]);
            if iterator.seen().all(|value| matches!(value, Value::Chunks(_))) {
                self.trace.push(Step::Stream);
            }
        }
        let second = if iterator.seen().nth(1).is_some() { second.blurred() } else { second };
        [first.held_by(Holder::Result(at)), second]
    }

    /// The trace has no path that skips the body: where that path is not real, it could refuse good code.
    fn looped(&mut self, walk: impl FnOnce(&mut Self)) {
        let ((), steps) = self.traced(|walker| walker.scoped(walk));
        if steps != [Step::MayBreak] {
            self.trace.branch([Subject::Other], vec![vec![Step::Loop(steps)]]);
        }
    }
}

/// The condition without any `not`, `== nil` and `~= nil` around it, and whether those negate it.
fn tested_by(condition: &Expression) -> (&Expression, bool) {
    let (inner, negates) = match condition {
        Expression::Parentheses { expression, .. } => (expression, false),
        Expression::UnaryOperator { unop: UnOp::Not(_), expression } => (expression, true),
        Expression::BinaryOperator { lhs, binop: BinOp::TwoEqual(_), rhs } if is(rhs, Symbol::Nil) => {
            (lhs, true)
        }
        Expression::BinaryOperator { lhs, binop: BinOp::TildeEqual(_), rhs } if is(rhs, Symbol::Nil) => {
            (lhs, false)
        }
        _ => return (condition, false),
    };
    let (tested, is_negated) = tested_by(inner);
    (tested, is_negated != negates)
}

fn is(expression: &Expression, symbol: Symbol) -> bool {
    matches!(expression, Expression::Symbol(token) if token.is_symbol(symbol))
}
