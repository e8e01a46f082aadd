//! The state machine against a model of Envoy, in scripted and in random orders of events.

mod gate;
mod ordering;
mod proxy;
mod random;
mod reconnects;
mod rejections;
mod rig;
mod subscriptions;

use super::Variant;

const VARIANTS: [Variant; 2] = [Variant::Delta, Variant::StateOfTheWorld];
