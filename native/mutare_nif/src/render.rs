//! Renders metamutants, and checks them.

use mutare_core::render::{self, Metamutant, Violation};
use mutare_core::syntax::with_deep_stack;
use rayon::prelude::*;
use rustler::{NifMap, NifResult, ResourceArc};

use crate::scan::Handle;

#[derive(NifMap)]
struct Job {
    handle: ResourceArc<Handle>,
    numbers: Vec<u32>,
    key: String,
    hooked: bool,
}

impl Job {
    fn borrowed(&self) -> NifResult<render::Job<'_>> {
        let file = &self.handle.0;
        let is_known = |&number: &u32| (1..=file.mutants.len()).contains(&(number as usize));
        if !self.numbers.iter().all(is_known) {
            return Err(rustler::Error::BadArg);
        }
        Ok(render::Job {
            file,
            numbers: &self.numbers,
            key: &self.key,
            hooked: self.hooked,
        })
    }
}

#[rustler::nif(schedule = "DirtyCpu")]
fn render_files(jobs: Vec<Job>) -> NifResult<Vec<Metamutant>> {
    let jobs = jobs
        .iter()
        .map(Job::borrowed)
        .collect::<NifResult<Vec<_>>>()?;
    Ok(with_deep_stack(|| {
        jobs.into_par_iter().map(render::render).collect()
    }))
}

/// Each file's path and violations.
#[rustler::nif(schedule = "DirtyCpu")]
fn render_check(
    jobs: Vec<Job>,
    metamutants: Vec<Metamutant>,
) -> NifResult<Vec<(String, Vec<Violation>)>> {
    let jobs = jobs
        .iter()
        .map(Job::borrowed)
        .collect::<NifResult<Vec<_>>>()?;
    let check = |(job, metamutant): (render::Job, _)| {
        (job.file.path.clone(), render::check(job, metamutant))
    };
    Ok(with_deep_stack(|| {
        jobs.into_par_iter().zip(&metamutants).map(check).collect()
    }))
}
