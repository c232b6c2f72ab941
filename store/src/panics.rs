//! Turns sled's panics, which are how it meets some damage, into errors that stay off stderr.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::Fault;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
}

pub fn catching<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    static HOOK: Once = Once::new();
    // The hook cannot be changed by a thread that is unwinding.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let others = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if CATCHING.get() {
                    tracing::warn!(%panic, "the database panicked");
                } else {
                    others(panic);
                }
            }));
        });
    }
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    outcome.unwrap_or_else(|_| Err(Fault::Damaged("the database cannot be read".to_owned())))
}
