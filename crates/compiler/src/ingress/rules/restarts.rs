//! A `rewrite` in a host's snippet, after which nginx chooses a path for the new target.

use portico_ingress::Options;
use portico_ingress::snippet::{Snippet, Step};
use portico_model::{Rule, Template};

use super::paths::Paths;
use super::{Builder, closed};
use crate::fault::{Fault, INVALID, Place};

impl Builder<'_, '_> {
    /// The rules of the path that takes `target`, for the requests of `paths`. A fault closes only those.
    pub(super) fn restarted(
        &mut self,
        (rule, paths): (&Rule, &Paths),
        snippet: &Snippet,
        target: Template,
        place: &Place,
    ) -> Vec<Rule> {
        let built = self.follow(paths, snippet, target, place);
        let built = built.map_err(|fault| fault.with_consequence("the requests that it takes answer 503"));
        let refusal = || vec![closed(Rule { matcher: paths.matcher.clone(), ..rule.clone() }, 503)];
        self.scope.note(built).flatten().unwrap_or_else(refusal)
    }

    /// `None` where that path is closed.
    fn follow(
        &mut self,
        paths: &Paths,
        snippet: &Snippet,
        target: Template,
        place: &Place,
    ) -> Result<Option<Vec<Rule>>, Fault> {
        let path = target.start().split('?').next().unwrap_or_default().to_owned();
        // A regex that cannot be tried may take it.
        let takes = |paths: Result<Paths, Fault>| paths.ok().and_then(|it| it.take(&path));
        let may_answer = |step: &Step| match step {
            Step::Rewrite { pattern, .. } => {
                let other = Paths::ALL.with(pattern, place);
                !other.as_ref().is_ok_and(|it| it.pattern == paths.pattern) && takes(other) != Some(false)
            }
            Step::Return { .. } | Step::Redirect { .. } => true,
        };
        let server = self.server;
        let is_taken = snippet.steps.iter().any(may_answer)
            || snippet.blocks.iter().any(|it| takes(Paths::of_block(&it.paths, place)) != Some(false));
        let mut tried = server.locations.iter().map(|it| (it, takes(Paths::of(it, false, place))));
        let location = match tried.find(|(_, takes)| *takes != Some(false)) {
            Some((location, Some(true))) if !is_taken => Some(location),
            _ => None,
        };
        let is_straight =
            |options: &Options| options.rewrite_target.is_none() && options.snippet.steps.is_empty();
        let location = location.filter(|it| is_straight(it.main.claim.options)).ok_or_else(|| {
            let message = format!("after a `rewrite`, `{path}` does not lead straight to a backend");
            place.fault(INVALID, "unsupported-directive", message, "rewrite to the final path, or redirect")
        })?;
        if self.is_closed(location) { Ok(None) } else { self.open(location, paths, Some(target)).map(Some) }
    }
}
