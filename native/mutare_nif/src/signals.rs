//! Ends the VM at once on Ctrl-C or SIGTERM. The BEAM would open its break menu for the first, and
//! exit with 0 for the second. Workers end themselves when their host is gone.

use std::sync::Mutex;

use libc::{SIGINT, SIGTERM, STDERR_FILENO, c_int, sigaction, sighandler_t};

const STOPPED: &str =
    "\nMutare was stopped. Add --resume to the same command to continue the run.\n";

/// The VM's own handlers, while ours are in their place.
static REPLACED: Mutex<Vec<(c_int, sigaction)>> = Mutex::new(Vec::new());

extern "C" fn stop(signal: c_int) {
    // SAFETY: both calls are async-signal-safe, and the buffer is static.
    unsafe {
        libc::write(STDERR_FILENO, STOPPED.as_ptr().cast(), STOPPED.len());
        libc::_exit(128 + signal);
    }
}

/// Puts `new` in place and returns what was there.
fn swap(signal: c_int, new: sigaction) -> sigaction {
    let mut old = new;
    // SAFETY: both pointers are to live values, and `new` is ours or came from this same call.
    unsafe { libc::sigaction(signal, &new, &mut old) };
    old
}

/// Installs our handlers, or with `false` puts the VM's back.
#[rustler::nif]
fn exit_on_signals(on: bool) -> rustler::Atom {
    let mut replaced = REPLACED.lock().unwrap_or_else(|error| error.into_inner());
    for (signal, action) in replaced.drain(..) {
        swap(signal, action);
    }
    if on {
        // SAFETY: all zeros is a valid `sigaction`, with no flags and an empty mask.
        let mut ours: sigaction = unsafe { std::mem::zeroed() };
        ours.sa_sigaction = stop as extern "C" fn(c_int) as sighandler_t;
        replaced.extend([SIGINT, SIGTERM].map(|signal| (signal, swap(signal, ours))));
    }
    rustler::types::atom::ok()
}
