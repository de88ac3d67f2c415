use std::fs::File;
use std::sync::Mutex;

use mutare_core::sandbox::{self, Mirror, Relocation};
use rustler::{Binary, Env, NewBinary, ResourceArc};

pub struct Lock(Mutex<Option<File>>);

#[rustler::resource_impl]
impl rustler::Resource for Lock {}

#[rustler::nif(schedule = "DirtyIo")]
fn sandbox_lock(path: &str) -> Result<Option<ResourceArc<Lock>>, String> {
    let file = sandbox::lock(path.as_ref()).map_err(|error| error.to_string())?;
    Ok(file.map(|file| ResourceArc::new(Lock(Mutex::new(Some(file))))))
}

#[rustler::nif]
fn sandbox_unlock(lock: ResourceArc<Lock>) -> bool {
    lock.0.lock().is_ok_and(|mut file| file.take().is_some())
}

#[rustler::nif(schedule = "DirtyIo")]
fn sandbox_mirror(mirror: Mirror) -> Result<(), String> {
    mirror.run().map_err(|error| error.to_string())
}

#[rustler::nif(schedule = "DirtyIo")]
fn sandbox_digests(root: &str, skip: &str) -> Result<Vec<(String, u64)>, String> {
    sandbox::digests(root.as_ref(), skip.as_ref()).map_err(|error| error.to_string())
}

#[rustler::nif(schedule = "DirtyCpu")]
fn sandbox_relocate<'a>(env: Env<'a>, beam: Binary, relocation: Relocation) -> Binary<'a> {
    let moved = relocation.apply(&beam);
    let mut binary = NewBinary::new(env, moved.len());
    binary.copy_from_slice(&moved);
    binary.into()
}
