//! How soon freed memory goes back to the system.

use std::sync::Once;

/// The allocator keeps what is freed for a second, which spares many small evaluations their page faults. Work on a
/// large tree frees tens of megabytes at a time, in sizes that it does not use next, so from here on none is kept.
pub fn keep_none_spare() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
        mimalloc::collect(true);
    });
}
