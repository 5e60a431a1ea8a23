//! Renders reviews and verdicts, one file a format.
