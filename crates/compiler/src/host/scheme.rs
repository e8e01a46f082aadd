//! Redirects behind a balancer that ends TLS, where a plain listener also gets clients' HTTPS requests.

use std::sync::Arc;

use portico_model::{HeaderMatch, Redirect, Rule, Scheme, Str, Target, TextMatch};

/// The rules that take this one's place there, first match first.
pub(super) fn split(rule: Arc<Rule>) -> Vec<Arc<Rule>> {
    let Target::Redirect(redirect) = &rule.action.target else { return vec![rule] };
    match **redirect {
        // It would send an HTTPS request to itself, so those go on to the next rule.
        Redirect {
            scheme: Some(Scheme::Https), hostname: None, path: None, port: None | Some(443), ..
        } => {
            vec![only(&rule, false).into()]
        }
        Redirect { scheme: None, .. } => {
            let mut secure = only(&rule, true);
            let redirect = Redirect { scheme: Some(Scheme::Https), ..Redirect::clone(redirect) };
            Arc::make_mut(&mut secure.action).target = Target::Redirect(redirect.into());
            vec![secure.into(), rule]
        }
        _ => vec![rule],
    }
}

fn only(rule: &Rule, is_https: bool) -> Rule {
    let (name, value) =
        (Str::new_static("x-forwarded-proto"), TextMatch::Regex(Str::new_static("(?i:https)(?:,.*)?")));
    let mut rule = rule.clone();
    rule.matcher.headers.push(HeaderMatch { name, value, invert: !is_https });
    rule
}
