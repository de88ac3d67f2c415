use mutare_core::plan::budget::{Cost, Limits, Policy};
use mutare_core::plan::{Candidate, Evidence, Plan, Settings};

#[rustler::nif(schedule = "DirtyCpu")]
fn plan(candidates: Vec<Candidate>, evidence: Evidence, settings: Settings) -> Vec<Plan> {
    mutare_core::plan::plan(&candidates, &evidence, settings)
}

#[rustler::nif]
fn plan_limits(probed: Cost, test: bool, policy: Policy) -> Limits {
    policy.limits(probed, test)
}
