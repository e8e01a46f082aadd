//! Works out what an expression may be.

use full_moon::ast::punctuated::Punctuated;
use full_moon::ast::{
    BinOp, Call, Expression, Field, FunctionArgs, Index, Prefix, Suffix, TableConstructor, UnOp, Var,
};
use full_moon::tokenizer::{Symbol, TokenReference, TokenType};

use super::Walker;
use super::parse::name;
use super::store::Slot;
use super::trace::Subject;
use super::values::{Value, Values};

/// Longer strings are neither names nor paths.
const MAX_TEXT_BYTES: usize = 200;
/// How many of the values in `...` are followed.
pub(super) const VARARGS: usize = 3;

impl Walker<'_> {
    pub(super) fn list(&mut self, expressions: &Punctuated<Expression>) -> Vec<Values> {
        let mut list: Vec<_> = expressions.iter().map(|expression| self.expression(expression)).collect();
        if let Some(Expression::Symbol(last)) = expressions.iter().last()
            && last.is_symbol(Symbol::Ellipsis)
        {
            list.extend((1..VARARGS).map(|position| self.vararg(position)));
        }
        list
    }

    fn vararg(&self, position: usize) -> Values {
        let Some(&function) = self.position.functions.last() else { return Values::unknown() };
        let mut values = self.read(Slot::Parameter(function, self.arity(function) + position));
        values.add(Value::Unseen);
        values
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Values {
        // `a + b + c + …` leans left without limit, so this is a loop and not a recursion.
        let mut operations = Vec::new();
        let mut leftmost = expression;
        while let Expression::BinaryOperator { lhs, binop, rhs } = leftmost {
            operations.push((binop, rhs));
            leftmost = lhs;
        }
        let first = self.operand(leftmost);
        operations.into_iter().rev().fold(first, |left, (operator, right)| self.binary(left, operator, right))
    }

    fn operand(&mut self, expression: &Expression) -> Values {
        match expression {
            Expression::Parentheses { expression, .. } => self.expression(expression),
            Expression::UnaryOperator { unop, expression } => {
                let operand = self.expression(expression);
                if matches!(unop, UnOp::Not(_)) {
                    self.notes.names.test(&operand);
                }
                Values::unknown()
            }
            Expression::Function(function) => self.function(function.body(), false),
            Expression::FunctionCall(call) => self.consulted_chain(call.prefix(), call.suffixes()),
            Expression::TableConstructor(table) => self.table(table),
            Expression::Number(number) => name(number).parse().map_or(Value::Unknown, Value::Integer).into(),
            Expression::String(literal) => self.string(literal),
            Expression::Var(Var::Name(variable)) => {
                let values = self.variable(variable);
                self.consult(values, Some(variable))
            }
            Expression::Var(Var::Expression(path)) => self.consulted_chain(path.prefix(), path.suffixes()),
            Expression::Symbol(symbol) if symbol.is_symbol(Symbol::Ellipsis) => self.vararg(0),
            Expression::Symbol(symbol)
                if symbol.is_symbol(Symbol::Nil) || symbol.is_symbol(Symbol::False) =>
            {
                Values::default()
            }
            _ => Values::unknown(),
        }
    }

    fn consulted_chain<'tree>(
        &mut self,
        prefix: &Prefix,
        suffixes: impl Iterator<Item = &'tree Suffix>,
    ) -> Values {
        let values = self.chain(prefix, suffixes);
        self.consult(values, if let Prefix::Name(root) = prefix { Some(root) } else { None })
    }

    /// Notes what a condition is about if it looks at `values`, which were reached from the variable `root`.
    fn consult(&mut self, values: Values, root: Option<&TokenReference>) -> Values {
        let is_setting = |slot| {
            let is_argument = matches!(slot, Slot::Parameter(..)) || self.notes.settings.contains(&slot);
            is_argument && self.store.get(&slot).objects().next().is_none()
        };
        let is_always_off = values.iter().all(|value| *value == Value::Unseen);
        if values.headers().next().is_some() {
            self.trace.subjects.extend(values.headers().cloned().map(Subject::Header));
        } else if is_always_off || root.and_then(|root| self.local(&name(root))).is_some_and(is_setting) {
            self.trace.subjects.insert(Subject::Setting);
        } else {
            self.trace.subjects.insert(Subject::Other);
        }
        values
    }

    /// The right side of `and` or `or`.
    fn perhaps(&mut self, expression: &Expression) -> Values {
        let mut condition = self.trace.subjects.clone();
        condition.insert(Subject::Other);
        let ((values, subjects), steps) =
            self.traced(|walker| (walker.expression(expression), walker.trace.subjects.clone()));
        self.trace.branch(condition, vec![steps, Vec::new()]);
        self.trace.subjects.extend(subjects);
        values
    }

    fn binary(&mut self, mut left: Values, operator: &BinOp, right: &Expression) -> Values {
        let right = match operator {
            BinOp::And(_) | BinOp::Or(_) => self.perhaps(right),
            _ => self.expression(right),
        };
        match operator {
            BinOp::And(_) => {
                self.notes.names.test(&left);
                right
            }
            BinOp::Or(_) => {
                self.notes.names.test(&left);
                left.merge(&right);
                left.holder = left.holder.filter(|_| !right.may_die());
                left
            }
            BinOp::TwoDots(_) => concatenate(&left, &right),
            BinOp::TwoEqual(_) | BinOp::TildeEqual(_) => {
                for (subject, other) in [(&left, &right), (&right, &left)] {
                    if other.is_empty() {
                        self.notes.names.test(subject);
                    }
                }
                Values::unknown()
            }
            _ => Values::unknown(),
        }
    }

    pub(super) fn string(&self, token: &TokenReference) -> Values {
        let text = match token.token_type() {
            TokenType::StringLiteral { literal, .. } if literal.len() > 4 * MAX_TEXT_BYTES => None,
            TokenType::StringLiteral { literal, .. } if !literal.contains(['\\', '\n']) => {
                Some(literal.to_string())
            }
            _ => self.lua.load(format!("return {}", token.token())).call(()).ok(),
        };
        text.map_or(Value::Unknown, |text| Value::Text(text.into())).into()
    }

    fn table(&mut self, constructor: &TableConstructor) -> Values {
        let at = self.at(constructor.braces().tokens().0);
        let table = Value::Table(at).into();
        for field in constructor.fields() {
            let (key, value) = match field {
                Field::NameKey { key, value, .. } => (Value::Text(name(key)).into(), self.expression(value)),
                Field::ExpressionKey { key, value, .. } => (self.expression(key), self.expression(value)),
                Field::NoKey(item) => (Values::unknown(), self.expression(item)),
                _ => continue,
            };
            self.set_field(&table, &key, &value, at);
        }
        table
    }

    /// A name or a bracketed expression, followed by any number of indexings and calls.
    pub(super) fn chain<'tree>(
        &mut self,
        prefix: &Prefix,
        suffixes: impl Iterator<Item = &'tree Suffix>,
    ) -> Values {
        let (mut current, mut at) = match prefix {
            Prefix::Name(variable) => (self.variable(variable), self.at(variable)),
            Prefix::Expression(expression) => {
                let start = full_moon::node::Node::start_position(expression);
                (
                    self.expression(expression),
                    self.position.file.start + start.map_or(0, |start| start.bytes()),
                )
            }
            _ => (Values::unknown(), 0),
        };
        for suffix in suffixes {
            current = match suffix {
                Suffix::Index(index) => {
                    let key;
                    (key, at) = self.key(index);
                    self.index(&current, &key, at)
                }
                Suffix::Call(Call::AnonymousCall(arguments)) => {
                    let arguments = self.arguments(arguments);
                    self.call(&current, &arguments, at)
                }
                Suffix::Call(Call::MethodCall(call)) => {
                    at = self.at(call.name());
                    let arguments = self.arguments(call.args());
                    let method = name(call.name());
                    self.check_arguments(&current, &method, call.args(), at);
                    self.call_method(current, &method, arguments, at)
                }
                _ => Values::unknown(),
            };
        }
        current
    }

    /// The key of `.name` or `[key]`, and where it is written.
    pub(super) fn key(&mut self, index: &Index) -> (Values, usize) {
        match index {
            Index::Dot { name: field, .. } => (Value::Text(name(field)).into(), self.at(field)),
            Index::Brackets { brackets, expression } => {
                (self.expression(expression), self.at(brackets.tokens().0))
            }
            _ => (Values::unknown(), 0),
        }
    }

    fn arguments(&mut self, arguments: &FunctionArgs) -> Vec<Values> {
        match arguments {
            FunctionArgs::Parentheses { arguments, .. } => self.list(arguments),
            FunctionArgs::String(literal) => vec![self.string(literal)],
            FunctionArgs::TableConstructor(table) => vec![self.table(table)],
            _ => Vec::new(),
        }
    }
}

fn concatenate(left: &Values, right: &Values) -> Values {
    let mut joined = Values::default();
    for start in left.alternatives() {
        for end in right.alternatives() {
            joined.add(match (start, end) {
                (Value::Text(start), _) if start.len() > MAX_TEXT_BYTES => Value::Unknown,
                (Value::Text(start), Value::Text(end)) => Value::Text(format!("{start}{end}").into()),
                (Value::Unseen, _) | (_, Value::Unseen) => Value::Unseen,
                (Value::Text(start) | Value::Prefix(start), _) => Value::Prefix(start.clone()),
                _ => Value::Unknown,
            });
        }
    }
    joined
}
