//! Holds docs/mutators.md against the scanner. `UPDATE_DOCS=1 cargo test` rewrites its families.

use mutare_core::scan::{catalogue, families};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/mutators.md");
const HEADING: &str = "## The families\n";

#[test]
fn the_page_shows_what_each_family_does() {
    let mut expected = String::new();
    for family in families::ALL {
        for example in family.examples {
            assert!(
                !catalogue::mutate(family.name, example).is_empty(),
                "{example} has no mutant"
            );
        }
        let (description, examples) = (catalogue::description(family), catalogue::examples(family));
        expected += &format!(
            "\n### `{}`\n\n{description}\n```elixir\n{examples}```\n",
            family.name
        );
    }
    let page = std::fs::read_to_string(PAGE).unwrap().replace('\r', "");
    let (introduction, actual) = page.split_once(HEADING).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(PAGE, [introduction, HEADING, &expected].concat()).unwrap();
    }
    for (actual, expected) in actual.split("\n### ").zip(expected.split("\n### ")) {
        assert_eq!(actual, expected);
    }
    assert_eq!(actual.len(), expected.len());
}
