//! Works out what an expression may be.

use full_moon::ast::{
    BinOp, Call, Expression, Field, FunctionArgs, Index, Prefix, Suffix, TableConstructor, UnOp, Var,
};
use full_moon::tokenizer::{Symbol, TokenReference, TokenType};
use portico_model::Str;

use super::Walker;
use super::parse::{name, offset};
use super::values::{Value, Values};

/// Longer strings are neither names nor worth trying as headers.
const MAX_TEXT_BYTES: usize = 200;

impl Walker<'_> {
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
                    self.test(&operand);
                }
                Values::unknown()
            }
            Expression::Function(function) => self.function(function.body(), false),
            Expression::FunctionCall(call) => self.chain(call.prefix(), call.suffixes()),
            Expression::TableConstructor(table) => self.table(table),
            Expression::Number(number) => name(number).parse().map_or(Value::Unknown, Value::Integer).into(),
            Expression::String(literal) => self.string(literal),
            Expression::Var(Var::Name(variable)) => self.variable(variable),
            Expression::Var(Var::Expression(path)) => self.chain(path.prefix(), path.suffixes()),
            Expression::Symbol(symbol)
                if symbol.is_symbol(Symbol::Nil) || symbol.is_symbol(Symbol::False) =>
            {
                Values::default()
            }
            _ => Values::unknown(),
        }
    }

    fn binary(&mut self, mut left: Values, operator: &BinOp, right: &Expression) -> Values {
        let right = self.expression(right);
        match operator {
            BinOp::And(_) => {
                self.test(&left);
                right
            }
            BinOp::Or(_) => {
                self.test(&left);
                left.merge(&right);
                left
            }
            BinOp::TwoDots(_) => concatenate(&left, &right),
            BinOp::TwoEqual(_)
            | BinOp::TildeEqual(_)
            | BinOp::LessThan(_)
            | BinOp::LessThanEqual(_)
            | BinOp::GreaterThan(_)
            | BinOp::GreaterThanEqual(_) => {
                for (subject, other) in [(&left, &right), (&right, &left)] {
                    if other.is_empty() {
                        self.test(subject);
                    }
                    self.compare(subject, other.iter().flat_map(values_around));
                }
                Values::unknown()
            }
            _ => Values::unknown(),
        }
    }

    fn string(&self, token: &TokenReference) -> Values {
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
        let at = offset(constructor.braces().tokens().0);
        let table = Value::Table(at).into();
        for field in constructor.fields() {
            let (key, value) = match field {
                Field::NameKey { key, value, .. } => (Value::Text(name(key)).into(), self.expression(value)),
                Field::ExpressionKey { key, value, .. } => (self.expression(key), self.expression(value)),
                Field::NoKey(item) => {
                    // Lists are searched in loops, which hide what their items are compared with.
                    let item = self.expression(item);
                    self.notes.constants.others.extend(item.texts().cloned());
                    (Values::unknown(), item)
                }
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
            Prefix::Name(variable) => (self.variable(variable), offset(variable)),
            Prefix::Expression(expression) => {
                let start = full_moon::node::Node::start_position(expression);
                (self.expression(expression), start.map_or(0, |start| start.bytes()))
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
                    at = offset(call.name());
                    let arguments = self.arguments(call.args());
                    self.call_method(current, &name(call.name()), arguments, at)
                }
                _ => Values::unknown(),
            };
        }
        current
    }

    /// The key of `.name` or `[key]`, and where it is written.
    pub(super) fn key(&mut self, index: &Index) -> (Values, usize) {
        match index {
            Index::Dot { name: field, .. } => (Value::Text(name(field)).into(), offset(field)),
            Index::Brackets { brackets, expression } => {
                (self.expression(expression), offset(brackets.tokens().0))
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

/// What to try, to get on either side of a comparison with `value`.
fn values_around(value: &Value) -> Vec<Str> {
    match value {
        Value::Text(text) => vec![text.clone()],
        Value::Integer(number) => [*number, number.saturating_add(1)].map(|n| n.to_string().into()).into(),
        _ => Vec::new(),
    }
}

fn concatenate(left: &Values, right: &Values) -> Values {
    let mut joined = Values::default();
    for start in left.alternatives() {
        for end in right.alternatives() {
            joined.add(match (start, end) {
                (Value::Text(start), _) if start.len() > MAX_TEXT_BYTES => Value::Unknown,
                (Value::Text(start), Value::Text(end)) => Value::Text(format!("{start}{end}").into()),
                (Value::Text(start) | Value::Prefix(start), _) => Value::Prefix(start.clone()),
                _ => Value::Unknown,
            });
        }
    }
    joined
}
