//! The forge's API.
