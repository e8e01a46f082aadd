//! The log, on standard error.

use std::io;

use clap::{Args, ValueEnum};
use tracing_subscriber::filter::{LevelFilter, ParseError, Targets};
use tracing_subscriber::prelude::*;

use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Logging")]
pub(crate) struct LogArgs {
    /// How log lines are written
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    pub(crate) log_format: Format,
    /// error, warn, info, debug or trace; also per target, as in `info,envoy=debug`
    #[arg(long, global = true, env = "PORTICO_LOG", default_value = "info", value_name = "LEVEL")]
    #[arg(value_parser = parse_filter)]
    log_level: Targets,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
}

fn parse_filter(text: &str) -> Result<Targets, String> {
    // A bare word would pass for a target, so that a misspelt level would silence the log.
    let is_level = |word: &str| word.parse::<LevelFilter>().is_ok();
    if let Some(word) = text.split(',').find(|word| !word.contains('=') && !is_level(word)) {
        return Err(format!("`{word}` is not one of off, error, warn, info, debug and trace"));
    }
    let targets: Targets =
        if text.is_empty() { "info" } else { text }.parse().map_err(|error: ParseError| error.to_string())?;
    let default = targets.default_level().unwrap_or(LevelFilter::INFO);
    // These log every frame, which would bury all else. Naming them still turns them on.
    let chatty = ["h2", "hyper_util", "notify", "rustls", "tower"]
        .map(|target| (target, default.min(LevelFilter::WARN)));
    Ok(Targets::new().with_targets(chatty).with_targets(targets).with_default(default))
}

pub(crate) fn start(args: &LogArgs) {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let lines = match args.log_format {
        Format::Text => lines.with_ansi(output::wants_colour(&io::stderr())).boxed(),
        Format::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(args.log_level.clone()).init();
}
