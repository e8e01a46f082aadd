//! A script's own metrics.

use super::{arg, class, method};
use crate::api::Kind::{Integer, OptionalText, Text};
use crate::api::{Parameter, Type};

const AMOUNT: &[Parameter] = &[arg("amount", Integer)];

pub(super) const SCOPE: Type =
    class("stats scope", "StatsScopeWrapper", "Makes metrics. Scripts that use one name share that metric.").with(&[
        method("counter", "The counter of this name.").takes(&[arg("name", Text)]).object("counter"),
        method("gauge", "The gauge of this name.").takes(&[arg("name", Text)]).object("gauge"),
        method("histogram", "The histogram of this name. `unit` is `ms`, `milliseconds`, `microseconds`, `nanoseconds`, `bytes` or `unspecified`.")
            .takes(&[arg("name", Text), arg("unit", OptionalText)])
            .object("histogram"),
    ]);

pub(super) const COUNTER: Type =
    class("counter", "CounterWrapper", "A number that only rises.").lasting().with(&[
        method("inc", "Adds 1."),
        method("add", "Adds an amount that is not negative.").takes(AMOUNT),
        method("value", "Its value.").gives(&["integer"]),
    ]);

pub(super) const GAUGE: Type =
    class("gauge", "GaugeWrapper", "An unsigned number that rises and falls.").lasting().with(&[
        method("set", "Sets it to an amount that is not negative.").takes(AMOUNT),
        method("add", "Adds an amount that is not negative.").takes(AMOUNT),
        method("sub", "Subtracts an amount that is not negative.").takes(AMOUNT),
        method("inc", "Adds 1."),
        method("dec", "Subtracts 1."),
        method("value", "Its value.").gives(&["integer"]),
    ]);

pub(super) const HISTOGRAM: Type = class("histogram", "HistogramWrapper", "A distribution of values.")
    .lasting()
    .with(&[method("recordValue", "Records an amount that is not negative.").takes(AMOUNT)]);
