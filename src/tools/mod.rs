//! Executables that lfreview installs and runs.
