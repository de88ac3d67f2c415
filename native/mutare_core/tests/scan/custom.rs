use mutare_core::scan::custom::{self, Proposal};

use super::*;

fn propose(body: &str, old: &str, new: &str) -> Result<Scanned, Failure> {
    let text = function(body);
    let from = text.rfind(old).unwrap();
    let proposal = Proposal {
        from,
        to: from + old.len(),
        replacement: new.into(),
        family: "mine".into(),
        labels: Vec::new(),
    };
    scan::scan(
        Source {
            proposals: vec![proposal],
            ..source(&text)
        },
        &only(&["arithmetic"]),
    )
}

#[test]
fn only_mutable_nodes_are_offered() {
    let file = scan::snippet(&function("Logger.info(a)\na |> Enum.at(0)"));
    let offered = custom::nodes(&file)
        .into_iter()
        .filter(|node| node.line == 4);
    let offered: Vec<_> = offered
        .map(|node| (&file.text()[node.from..node.to], node.stage.is_some()))
        .collect();
    assert_eq!(
        offered,
        [("a |> Enum.at(0)", true), ("a", false), ("0", false)]
    );
}

#[test]
fn a_proposal_is_treated_as_a_builtin_edit() {
    assert_eq!(
        edits(&propose("g(a) ** b", "g(a)", "a + b").unwrap()),
        ["g(a) -> (a + b)"]
    );
    assert_eq!(
        edits(&propose("a + b", "a + b", "a - b").unwrap()),
        ["+ -> -"]
    );
    assert_eq!(
        edits(&propose("&g(&1, h(&2))", "h(&2)", "nil").unwrap()),
        [""; 0]
    );
    assert!(
        propose("g(a) # mutare:ignore[mine]", "g(a)", "nil")
            .unwrap()
            .mutants[0]
            .ignored
            .is_some()
    );
}

#[test]
fn a_senseless_proposal_is_an_error() {
    for (old, new) in [("g()", "1"), ("g()", "h("), ("g()", ""), ("|>", "+")] {
        assert!(
            matches!(propose("a |> g()", old, new), Err(Failure::Proposal(3, _))),
            "{new}"
        );
    }
}
