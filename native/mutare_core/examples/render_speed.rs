//! Times scanning and rendering against tree-sitter's parse of the same files, on one thread, and
//! checks every metamutant.
//!
//!     cargo run --release --example render_speed -- PATH...
//!
//! A path is an Elixir file or a folder of them.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use mutare_core::render::{Job, check, render};
use mutare_core::scan::{Settings, Source, scan};
use mutare_core::syntax::{raw_parse, with_deep_stack};

/// Adds the least of three timings to `total`, as other work on the machine only ever adds time.
fn timed<T>(total: &mut Duration, work: impl Fn() -> T) -> T {
    let run = || {
        let start = Instant::now();
        let result = work();
        (start.elapsed(), result)
    };
    let (time, result) = [run(), run(), run()]
        .into_iter()
        .min_by_key(|run| run.0)
        .unwrap();
    *total += time;
    result
}

fn main() -> ExitCode {
    let paths: Vec<_> = (std::env::args().skip(1))
        .flat_map(walkdir::WalkDir::new)
        .map(|entry| entry.expect("a path cannot be read").into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "ex"))
        .collect();
    with_deep_stack(|| {
        let settings = Settings::default();
        let [mut parsing, mut scanning, mut rendering, mut checking] = [Duration::ZERO; 4];
        let (mut mutants, mut before, mut after, mut failures) = (0, 0, 0, 0);
        let mut unhosted = BTreeMap::<String, usize>::new();
        for path in &paths {
            let text = std::fs::read(path).expect("a file cannot be read");
            let path = path.display().to_string();
            timed(&mut parsing, || raw_parse(&text));
            let source = Source {
                path: path.clone(),
                text,
                ..Source::default()
            };
            let file = match timed(&mut scanning, || scan(source.clone(), &settings)) {
                Ok(file) => file,
                Err(failure) => {
                    println!("{path}: {failure}");
                    failures += 1;
                    continue;
                }
            };
            let numbers: Vec<_> = file.mutants.iter().map(|mutant| mutant.number).collect();
            let job = Job {
                file: &file,
                numbers: &numbers,
                key: "bench",
                hooked: false,
            };
            let metamutant = timed(&mut rendering, || render(job));
            for violation in timed(&mut checking, || check(job, &metamutant)) {
                println!("{path}: {violation:?}");
                failures += 1;
            }
            mutants += numbers.len();
            before += file.text().len();
            after += metamutant.text.len();
            for mutant in metamutant.unhosted {
                *unhosted.entry(mutant.reason).or_default() += 1;
            }
        }
        println!(
            "{} files, {mutants} mutants, {failures} failures",
            paths.len()
        );
        println!("{before} bytes of source, {after} of metamutant");
        for (reason, count) in unhosted {
            println!("{count} unhosted: {reason}");
        }
        println!(
            "parse {parsing:.2?}, scan {scanning:.2?}, render {rendering:.2?}, check {checking:.2?}"
        );
        let ratio = (scanning + rendering).div_duration_f64(parsing);
        println!("scan and render take {ratio:.2} times the parse");
        ExitCode::from(u8::from(failures > 0))
    })
}
