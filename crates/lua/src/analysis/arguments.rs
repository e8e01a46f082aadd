//! Arguments that Envoy is sure to reject, as they are written in the call.

use full_moon::ast::{Expression, Field, FunctionArgs, TableConstructor};
use full_moon::tokenizer::Symbol;
use itertools::Itertools;
use portico_model::{Finding, Str};

use super::Walker;
use super::parse::name;
use super::values::{Value, Values};
use crate::api::{self, Kind, Parameter};
use crate::finding::Code;
use crate::rules;

enum Written<'tree> {
    Missing,
    Nil,
    Boolean,
    Function,
    Number(Option<f64>),
    Text(Str),
    Table(&'tree TableConstructor),
    Computed,
}

impl Walker<'_> {
    pub(super) fn check_arguments(
        &mut self,
        receiver: &Values,
        called: &str,
        list: &FunctionArgs,
        at: usize,
    ) {
        let r#type = |value: &Value| if let Value::Object(r#type, _) = *value { Some(r#type) } else { None };
        let Ok(Some(r#type)) = receiver.seen().map(r#type).all_equal_value() else { return };
        let Some(method) = api::method(r#type, called) else { return };
        let fault = method.parameters.iter().enumerate().find_map(|(position, parameter)| {
            match (self.argument(list, position), &parameter.kind) {
                (Written::Table(table), Kind::Headers) => refuse_headers(called, &self.headers(table)?),
                (written, _) => refuse_type(called, parameter, &written),
            }
        });
        if let Some(finding) = fault {
            self.refuse(at, finding);
        }
    }

    fn argument<'tree>(&self, list: &'tree FunctionArgs, position: usize) -> Written<'tree> {
        let may_be_several = |last: &Expression| match last {
            Expression::Symbol(symbol) => symbol.is_symbol(Symbol::Ellipsis),
            other => matches!(other, Expression::FunctionCall(_)),
        };
        match list {
            FunctionArgs::Parentheses { arguments, .. } => match arguments.iter().nth(position) {
                Some(argument) => self.written(argument),
                None if arguments.iter().last().is_some_and(may_be_several) => Written::Computed,
                None => Written::Missing,
            },
            _ if position > 0 => Written::Missing,
            FunctionArgs::TableConstructor(table) => Written::Table(table),
            _ => Written::Computed,
        }
    }

    fn written<'tree>(&self, expression: &'tree Expression) -> Written<'tree> {
        match expression {
            Expression::Symbol(symbol) if symbol.is_symbol(Symbol::Nil) => Written::Nil,
            Expression::Symbol(symbol) if !symbol.is_symbol(Symbol::Ellipsis) => Written::Boolean,
            Expression::Function(_) => Written::Function,
            Expression::Number(number) => Written::Number(name(number).parse().ok()),
            Expression::String(literal) => {
                let text = self.string(literal).texts().find(|text| !text.contains('\0')).cloned();
                text.map_or(Written::Computed, Written::Text)
            }
            Expression::TableConstructor(table) => Written::Table(table),
            _ => Written::Computed,
        }
    }

    /// With names in lower case. `None` unless all of them are written out.
    fn headers<'tree>(&self, table: &'tree TableConstructor) -> Option<Vec<(String, Written<'tree>)>> {
        let header = |field: &'tree Field| match field {
            Field::NameKey { key, value, .. } => Some((name(key).to_lowercase(), self.written(value))),
            Field::ExpressionKey { key, value, .. } => match self.written(key) {
                Written::Text(key) => Some((key.to_lowercase(), self.written(value))),
                _ => None,
            },
            _ => None,
        };
        table.fields().iter().map(header).collect()
    }
}

fn refuse_type(method: &str, Parameter { name, kind }: &Parameter, written: &Written) -> Option<Finding> {
    let (wanted, is_optional) = match kind {
        Kind::Text | Kind::Bytes => ("a string", false),
        Kind::OptionalText | Kind::OptionalBytes => ("a string", true),
        Kind::Integer => ("a number", false),
        Kind::Headers => ("a table", false),
        Kind::Flag | Kind::Other(_) => return None,
    };
    let given = match written {
        Written::Missing if !is_optional => "nothing",
        Written::Nil if !is_optional => "nil",
        Written::Boolean => "a boolean",
        Written::Function => "a function",
        Written::Table(_) => "a table",
        Written::Number(_) | Written::Text(_) if matches!(kind, Kind::Headers) => "a plain value",
        _ => return None,
    };
    let help = match (kind, written) {
        (Kind::Headers, _) => "pass the headers as a table, by name".into(),
        (Kind::Integer, _) | (_, Written::Missing | Written::Nil | Written::Function) => {
            format!("pass {wanted} as `{name}`")
        }
        _ => rules::TEXT_HELP.into(),
    };
    Some(
        Code::BadArgument
            .finding(format!("`{method}` needs {wanted} as its `{name}`, but gets {given}"), help),
    )
}

fn refuse_headers(method: &str, headers: &[(String, Written)]) -> Option<Finding> {
    let get = |wanted: &str| headers.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value);
    let (needed, help): (&[_], _) = match method {
        "respond" => (&[":status"], rules::STATUS_HELP),
        _ => (&[":method", ":path", ":authority"], rules::CALL_HEADERS_HELP),
    };
    let is_given = |name| get(name).is_some() || name == ":authority" && get("host").is_some();
    if let Some(missing) = needed.iter().find(|name| !is_given(name)) {
        return Some(Code::BadArgument.finding(format!("the headers of `{method}` lack `{missing}`"), help));
    }
    let status = match get(":status").filter(|_| method == "respond")? {
        Written::Number(number) => (*number)?,
        Written::Text(text) => text.trim().parse().unwrap_or_default(),
        _ => return None,
    };
    (!(200.0..600.0).contains(&status)).then(|| {
        Code::BadArgument.finding("the `:status` of `respond` is not a number from 200 to 599", help)
    })
}
