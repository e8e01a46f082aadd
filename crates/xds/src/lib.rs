//! An ADS server that orders updates by acknowledgement.

mod resource;

pub use resource::{Probe, Resource, ResourceType, Update, Version};
