use mutare_core::scan::notices;

use super::*;

/// The lines of the ignored mutants, counted from the body's first.
fn ignored(body: &str) -> Vec<u32> {
    let file = scan_text(&function(body), &only(&["arithmetic", "relational"])).unwrap();
    file.mutants
        .iter()
        .filter(|m| m.ignored.is_some())
        .map(|m| m.line - 2)
        .collect()
}

#[test]
fn each_form_covers_its_lines() {
    assert_eq!(ignored("a + b # mutare:ignore\na + b"), [1]);
    assert_eq!(ignored("# mutare:ignore\n# more\na + b\na + b"), [3]);
    assert_eq!(ignored("# mutare:ignore\n\na + b"), [0; 0]);
    assert_eq!(
        ignored("a + b\n# mutare:ignore-start\na + b\n\na + b\n# mutare:ignore-end\na + b"),
        [3, 5]
    );
    assert_eq!(ignored("a + b\n# mutare:ignore-file\na + b"), [1, 3]);
    assert_eq!(
        ignored("a + b # mutare:ignore - file sizes vary\na + b"),
        [1]
    );
    assert_eq!(
        ignored("{a + b, \"# mutare:ignore\"} # see mutare:ignore\na + b # mutare:ignored"),
        [0; 0]
    );
}

#[test]
fn a_filter_picks_families_and_labels_in_any_case_and_spacing() {
    let file = scan::snippet(&function(
        "a + b > a in b #Mutare : IGNORE [ Arithmetic ,relational : >=, relational:not  in] tuning",
    ));
    let ignored: Vec<_> = file
        .mutants
        .iter()
        .filter_map(|m| Some((&m.replacement[..], m.ignored.as_deref()?)))
        .collect();
    assert_eq!(
        ignored,
        [("-", "tuning"), (">=", "tuning"), ("not in", "tuning")]
    );
}

#[test]
fn a_wrong_comment_is_an_error() {
    for (comment, cause) in [
        ("ignore-start", "no mutare:ignore-end"),
        ("ignore-end", "no mutare:ignore-start"),
        ("ignore-next", "no mutare:ignore-next"),
        ("ignore[integer", "no closing ]"),
        ("ignore[]", "is empty"),
        ("ignore[relational:+]", "has no label +"),
        ("ignore[arithmatic]", "did you mean arithmetic"),
        ("ignore[integer zero]", "a comma or a colon"),
    ] {
        match scan_text(
            &function(&format!("a # mutare:{comment}")),
            &Settings::default(),
        ) {
            Err(Failure::Comment(3, message)) => assert!(message.contains(cause), "{message}"),
            other => panic!("{comment} gave {other:?}"),
        }
    }
}

#[test]
fn a_comment_is_idle_only_if_what_it_covers_is_on() {
    let text = function(
        "g(a) # mutare:ignore\ng(a) # mutare:ignore[integer]\ng(a) # mutare:ignore[atom]\nnil",
    );
    let idle = |settings| notices::idle_ignores(&scan_text(&text, &settings).unwrap());
    assert_eq!(idle(Settings::default()).len(), 3);
    assert_eq!(
        idle(only(&["integer"])),
        ["a.ex:4: mutare:ignore[integer] suppresses no mutant."]
    );
}
