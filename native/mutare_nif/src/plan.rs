use std::collections::HashMap;

use mutare_core::plan::budget::{Cost, Limits, Policy};
use mutare_core::plan::{Candidate, Evidence, Plan, Settings};

#[rustler::nif(schedule = "DirtyCpu")]
fn plan(candidates: Vec<Candidate>, evidence: Evidence, settings: Settings) -> Vec<Plan> {
    mutare_core::plan::plan(&candidates, &evidence, settings)
}

#[rustler::nif(schedule = "DirtyCpu")]
fn plan_invert(lists: Vec<Vec<u32>>) -> HashMap<u32, Vec<u32>> {
    mutare_core::plan::invert(&lists)
}

#[rustler::nif]
fn plan_limits(probed: Cost, test: bool, policy: Policy) -> Limits {
    policy.limits(probed, test)
}
