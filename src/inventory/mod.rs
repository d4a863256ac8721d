//! Hosts, groups and their data.
