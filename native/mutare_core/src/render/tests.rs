use super::*;
use crate::scan::snippet;

const SOURCE: &str = "defmodule A do
  def f(:a, x) when x > y, do: g(x) ++ h(x)
  def loop(n, k), do: loop(n - 1, k * 2)
end
";

fn job<'a>(file: &'a Scanned, numbers: &'a [u32]) -> Job<'a> {
    Job {
        file,
        numbers,
        key: "key",
        hooked: false,
    }
}

fn all(file: &Scanned) -> Vec<u32> {
    file.mutants.iter().map(|mutant| mutant.number).collect()
}

fn number(file: &Scanned, replacement: &str) -> u32 {
    let found = file
        .mutants
        .iter()
        .find(|mutant| mutant.replacement == replacement);
    found.expect(replacement).number
}

/// The violations of the metamutant of `numbers` with `from` changed to `to`. Every damage also
/// makes it differ from a second rendering, which is left out.
fn damaged(file: &Scanned, numbers: &[u32], from: &str, to: &str) -> Vec<Violation> {
    let mut metamutant = render(job(file, numbers));
    assert_eq!(check(job(file, numbers), &metamutant), []);
    assert!(
        metamutant.text.contains(from),
        "{from} in {}",
        metamutant.text
    );
    metamutant.text = metamutant.text.replacen(from, to, 1);
    let mut found = check(job(file, numbers), &metamutant);
    assert!(matches!(
        found.pop(),
        Some(Violation::NondeterministicRender(_))
    ));
    found
}

/// The file, and its mutant that makes `--` of `++`.
fn sample() -> (Scanned, u32, crate::mutant::Mutant) {
    let file = snippet(SOURCE);
    let number = number(&file, "--");
    let mutant = file.mutants[number as usize - 1].clone();
    (file, number, mutant)
}

#[test]
fn no_mutants_leave_the_source_as_it_is() {
    assert_eq!(render(job(&snippet(SOURCE), &[])).text, SOURCE);
}

#[test]
fn any_subset_renders_on_the_same_lines() {
    let file = snippet(SOURCE);
    let numbers = all(&file);
    for subset in (1..=numbers.len()).flat_map(|size| numbers.windows(size)) {
        let metamutant = render(job(&file, subset));
        assert_eq!(check(job(&file, subset), &metamutant), []);
        assert_eq!(metamutant.unhosted, []);
        assert_eq!(metamutant.text.lines().count(), SOURCE.lines().count());
    }
}

#[test]
fn text_grows_with_the_source_and_not_with_its_square() {
    let shapes: [fn(usize) -> String; 4] = [
        |n| {
            (0..n)
                .map(|i| format!("def f({i}, x) when x > {i}, do: x + {i}\n"))
                .collect()
        },
        |n| {
            format!(
                "def f(x), do: x{}",
                "\n|> Enum.take(2) |> Enum.sort()".repeat(n)
            )
        },
        |n| format!("def f, do: [{}]", "1, ".repeat(n)),
        |n| format!("@a [{}]\ndef f(x) when x in @a, do: @a", "1, ".repeat(n)),
    ];
    for shape in shapes {
        let [small, large] = [30, 300].map(|n| {
            let file = snippet(&format!("defmodule A do\n{}\nend", shape(n)));
            crate::syntax::with_deep_stack(|| render(job(&file, &all(&file))).text.len())
        });
        assert!(
            large < 13 * small,
            "{small} bytes, then {large}, for {}",
            shape(1)
        );
    }
}

#[test]
fn unparseable_metamutant() {
    let (file, number, _) = sample();
    let found = damaged(&file, &[number], " end)", ")");
    assert!(
        matches!(found[..], [Violation::UnparseableMetamutant(_)]),
        "{found:?}"
    );
}

#[test]
fn missing_branch() {
    let (file, number, mutant) = sample();
    let found = damaged(
        &file,
        &[number],
        &format!("{number} -> (g(x) -- h(x)); "),
        "",
    );
    assert_eq!(found, [Violation::MissingBranch(mutant)]);
}

#[test]
fn a_closed_gate_is_no_branch() {
    let file = snippet(SOURCE);
    let number = number(&file, ">=");
    let found = damaged(
        &file,
        &[number],
        &format!(":mutare]), {number})"),
        ":mutare]), nil)",
    );
    assert!(
        matches!(found[..], [Violation::MissingBranch(_)]),
        "{found:?}"
    );
}

#[test]
fn unreachable_branch() {
    let (file, number, mutant) = sample();
    let other = self::number(&file, "[]");
    let branch = format!("{number} -> (g(x) -- h(x))");
    let mut metamutant = render(job(&file, &[number, other]));
    let buried =
        format!("{other} -> case :mutare_rt.enter(mutare_m, 0, []) do {branch}; _ -> 0 end");
    metamutant.text = metamutant.text.replace(&branch, &buried);
    let found = check(job(&file, &[number, other]), &metamutant);
    assert_eq!(found[0], Violation::UnreachableBranch(mutant, vec![other]));
}

#[test]
fn stray_branch() {
    let (file, number, _) = sample();
    let found = damaged(&file, &[number], "_ -> ", "1 -> 0; 999 -> 0; _ -> ");
    let strays = [(1, Some(file.mutants[0].clone())), (999, None)];
    assert_eq!(found, strays.map(Violation::StrayBranch));
}

#[test]
fn missing_record() {
    let (file, number, mutant) = sample();
    let found = damaged(&file, &[number], &format!("[{number}]"), "[]");
    assert_eq!(found, [Violation::MissingRecord(mutant)]);
}

#[test]
fn stray_record() {
    let (file, number, _) = sample();
    let found = damaged(
        &file,
        &[number],
        &format!("[{number}]"),
        &format!("[{number}, {{998, 999}}]"),
    );
    assert_eq!(
        found,
        [(998, None), (999, None)].map(Violation::StrayRecord)
    );
}

#[test]
fn unread_and_stray_clean_regions() {
    let file = snippet(SOURCE);
    let numbers = all(&file);
    let [(first, last)] = render(job(&file, &numbers)).clean[..] else {
        panic!("not one region")
    };
    let test = |last| format!("mutare_m, {first}, {last})");
    let found = damaged(&file, &numbers, &test(last), &test(last - 1));
    let expected = [
        Violation::UnreadCleanRegion((first, last)),
        Violation::StrayCleanRegion((first, last - 1)),
    ];
    assert_eq!(found, expected);
}

#[test]
fn unchanged_mutant() {
    let (mut file, number, mutant) = sample();
    assert_eq!(
        damaged(&file, &[number], "--", "++"),
        [Violation::UnchangedMutant(mutant)]
    );

    file.mutants[number as usize - 1].replacement = "++".to_owned();
    let found = check(job(&file, &[number]), &render(job(&file, &[number])));
    assert!(
        matches!(found[..], [Violation::UnchangedMutant(_)]),
        "{found:?}"
    );
}

#[test]
fn nondeterministic_render() {
    let (file, number, _) = sample();
    let mut metamutant = render(job(&file, &[number]));
    metamutant.text = metamutant.text.replace("def loop", "def  loop");
    let differences = vec!["the text, from line 3".to_owned()];
    assert_eq!(
        check(job(&file, &[number]), &metamutant),
        [Violation::NondeterministicRender(differences)]
    );
}
