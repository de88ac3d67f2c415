//! Reports. A run is decoded once, as its lists of tests can be long, and then rendered as often
//! as needed.

use mutare_core::report::{
    self, Format, Gates, Origin, Report, Run, Settings, Status, Summary, Tally,
};
use rustler::{Binary, Env, NewBinary, Resource, ResourceArc};

struct Loaded(Run);

#[rustler::resource_impl]
impl Resource for Loaded {}

/// What the terminal shows other than a report.
#[derive(rustler::NifUnitEnum)]
enum View {
    Listing,
    Check,
    Mutants,
}

fn with_report<T>(
    run: &Loaded,
    settings: &Settings,
    work: impl FnOnce(&Report) -> Result<T, report::Error>,
) -> Result<T, String> {
    let done = Report::new(&run.0, settings).and_then(|report| work(&report));
    done.map_err(|error| error.to_string())
}

fn binary<'a>(env: Env<'a>, bytes: &[u8]) -> Binary<'a> {
    NewBinary::from_slice(env, bytes).into()
}

#[rustler::nif]
fn report_formats() -> Vec<&'static str> {
    report::FORMATS.iter().map(|&(name, _)| name).collect()
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_load(run: Run) -> ResourceArc<Loaded> {
    ResourceArc::new(Loaded(run))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_render<'a>(
    env: Env<'a>,
    run: ResourceArc<Loaded>,
    settings: Settings,
    format: &str,
) -> Result<Binary<'a>, String> {
    with_report(&run, &settings, |report| {
        Ok(binary(
            env,
            &report::render(report, report::format(format)?)?,
        ))
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_view(
    env: Env,
    run: ResourceArc<Loaded>,
    settings: Settings,
    view: View,
) -> Result<Binary, String> {
    let format: Format = match view {
        View::Listing => report::listing,
        View::Check => report::check,
        View::Mutants => report::mutants,
    };
    with_report(&run, &settings, |report| {
        Ok(binary(env, &report::render(report, format)?))
    })
}

#[rustler::nif(schedule = "DirtyIo")]
fn report_write(
    run: ResourceArc<Loaded>,
    settings: Settings,
    format: &str,
    path: &str,
) -> Result<(), String> {
    with_report(&run, &settings, |report| {
        report::write(report, report::format(format)?, path.as_ref())
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_score(statuses: Vec<Status>) -> Summary {
    Tally::from_iter(statuses).summary()
}

/// The counts and the scores, each as a sentence.
#[rustler::nif(schedule = "DirtyCpu")]
fn report_headline(statuses: Vec<Status>) -> (String, String) {
    let tally = Tally::from_iter(statuses);
    (tally.breakdown(), tally.headline())
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_gates(statuses: Vec<Status>, gates: Gates) -> Vec<String> {
    gates.failures(&Tally::from_iter(statuses))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_printable(text: &str) -> String {
    let lines: Vec<_> = text
        .split('\n')
        .map(|line| report::inert(&report::printable(line)))
        .collect();
    lines.join("\n")
}

#[rustler::nif(schedule = "DirtyCpu")]
fn report_merge(paths: Vec<String>) -> Result<(Run, Origin), String> {
    report::merge(&paths).map_err(|refusal| refusal.to_string())
}
