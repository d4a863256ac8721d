//! The framed protocol to a persistent `sh`, privilege, atomic writes and state on hosts.
