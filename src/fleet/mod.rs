//! Many hosts: parallelism, stages and delegation.
