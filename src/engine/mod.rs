//! One host: the queue of operations, its facts, the plan, execution and verification.
