//! Builds the queue, and one value that holds the whole review of a change.
