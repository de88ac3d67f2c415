use super::*;

/// A test in file `file` that reaches the one mutant.
fn test(file: u32, us: u64, habit: Habit) -> Test {
    Test {
        label: format!("test {us}"),
        file: Some(file),
        group: None,
        us,
        habit,
        opaque: false,
        hits: vec![1],
        lost: vec![],
        late: vec![],
        infected: vec![],
        compiled: vec![],
    }
}

fn bystander(file: u32, habit: Habit) -> Test {
    Test {
        hits: vec![],
        ..test(file, 1, habit)
    }
}

fn evidence(tests: Vec<Test>) -> Evidence {
    let file = |n| TestFile {
        path: format!("{n}"),
        size: 1,
        reached: vec![],
        reads_state: false,
    };
    let records = [(1, vec![7])].into();
    Evidence {
        tests,
        files: vec![file(0), file(1)],
        records,
        ..Evidence::default()
    }
}

fn plan_with(evidence: &Evidence, exact: bool, settings: Settings) -> Plan {
    let candidate = Candidate {
        key: 7,
        source: Some(0),
        function: Some(1),
        unhosted: None,
        exact,
    };
    plan(&[candidate], evidence, settings).remove(0)
}

fn steps(evidence: &Evidence) -> Vec<Step> {
    plan_with(evidence, false, Settings::default()).steps
}

fn fresh(first: &[u32], tests: Option<Vec<u32>>) -> Step {
    let first = first.to_vec();
    Step::Fresh { first, tests }
}

fn warm(tests: &[u32]) -> Step {
    Step::Warm {
        tests: tests.to_vec(),
        groups: vec![],
    }
}

#[test]
fn covering_tests_run_warm_and_the_cheapest_first() {
    let tests = vec![
        test(0, 9, Habit::Clean),
        bystander(0, Habit::Clean),
        test(1, 2, Habit::Clean),
    ];
    assert_eq!(steps(&evidence(tests)), [warm(&[2, 0])]);
}

#[test]
fn per_file_and_full_add_tests_after_the_covering_ones() {
    let seen = evidence(vec![
        bystander(0, Habit::Clean),
        test(0, 5, Habit::Clean),
        bystander(1, Habit::Clean),
    ]);
    let with = |settings| plan_with(&seen, false, settings).steps;
    assert_eq!(
        with(Settings {
            per_file: true,
            ..Settings::default()
        }),
        [warm(&[1, 0])]
    );
    assert_eq!(
        with(Settings {
            full: true,
            ..Settings::default()
        }),
        [warm(&[1, 0, 2])]
    );
}

#[test]
fn only_an_exact_mutant_skips_the_tests_it_does_not_infect() {
    let seen = evidence(vec![
        test(0, 1, Habit::Clean),
        Test {
            infected: vec![7],
            ..test(0, 5, Habit::Clean)
        },
    ]);
    assert_eq!(
        plan_with(&seen, true, Settings::default()).steps,
        [warm(&[1])]
    );
    assert_eq!(steps(&seen), [warm(&[1, 0])]);
}

#[test]
fn a_file_that_compiles_the_mutant_in_never_runs_warm() {
    let mut seen = evidence(vec![test(0, 1, Habit::Clean), test(1, 2, Habit::Clean)]);
    seen.files[0].reached = vec![7];
    assert_eq!(
        steps(&seen),
        [
            warm(&[1]),
            Step::Reload {
                tests: vec![],
                files: vec![0]
            }
        ]
    );
}

#[test]
fn code_that_ran_at_boot_or_only_once_takes_the_whole_suite_on_a_new_worker() {
    let boot = Evidence {
        boot: vec![7],
        ..evidence(vec![test(0, 1, Habit::Clean)])
    };
    let cached = evidence(vec![Test {
        lost: vec![1],
        ..test(0, 1, Habit::Clean)
    }]);
    assert_eq!(steps(&boot), [fresh(&[0], None)]);
    assert_eq!(steps(&cached), [fresh(&[], None)]);
}

#[test]
fn a_test_that_passes_once_runs_alone_unless_another_needs_its_neighbours() {
    let mut seen = evidence(vec![test(0, 1, Habit::Clean), test(0, 2, Habit::Once)]);
    assert_eq!(steps(&seen), [warm(&[0]), fresh(&[], Some(vec![1]))]);
    seen.tests.push(bystander(1, Habit::Needy));
    assert_eq!(steps(&seen), [warm(&[0]), fresh(&[], None)]);
}

#[test]
fn code_that_changes_its_own_files_compile_is_patched_if_tests_reach_it_too() {
    let reached = Evidence {
        built: vec![7],
        sources: vec![vec![7]],
        ..evidence(vec![test(1, 1, Habit::Clean)])
    };
    assert_eq!(
        steps(&reached),
        [Step::Patch {
            first: vec![1],
            files: None
        }]
    );

    let only_built = Evidence {
        built: vec![7],
        untraced: vec![7],
        ..evidence(vec![])
    };
    let plan = plan_with(&only_built, false, Settings::default());
    assert!(plan.foregone == Foregone::CompileTime && plan.steps.is_empty());
    let asked = Settings {
        compile_time: true,
        ..Settings::default()
    };
    assert_eq!(plan_with(&only_built, false, asked).steps.len(), 1);
}

#[test]
fn tests_that_share_a_setup_also_run_together() {
    let grouped = |test| Test {
        group: Some(3),
        ..test
    };
    let seen = evidence(vec![
        grouped(test(0, 1, Habit::Clean)),
        grouped(bystander(0, Habit::Clean)),
    ]);
    assert_eq!(
        steps(&seen),
        [Step::Warm {
            tests: vec![0],
            groups: vec![vec![0, 1]]
        }]
    );
}

#[test]
fn a_change_within_one_test_leaves_the_rest_of_its_file_warm() {
    let changed = Test {
        compiled: vec![7],
        ..test(0, 1, Habit::Clean)
    };
    let seen = evidence(vec![changed, test(0, 2, Habit::Clean)]);
    assert_eq!(
        steps(&seen),
        [
            warm(&[1]),
            Step::Reload {
                tests: vec![0],
                files: vec![]
            }
        ]
    );
}

#[test]
fn a_build_that_the_mutant_leaves_alone_needs_no_patch() {
    let seen = Evidence {
        built: vec![7],
        ..evidence(vec![test(0, 1, Habit::Clean)])
    };
    assert_eq!(steps(&seen), [warm(&[0])]);
}

#[test]
fn another_file_that_the_mutant_may_change_is_expanded_before_the_live_steps() {
    let seen = Evidence {
        built: vec![7],
        sources: vec![vec![], vec![7]],
        ..evidence(vec![test(1, 1, Habit::Clean)])
    };
    let (sources, first) = (vec![1], vec![1]);
    assert_eq!(steps(&seen), [Step::Expand { sources, first }, warm(&[0])]);
}

#[test]
fn a_helpers_module_is_fenced_off_and_a_survivor_faces_a_new_worker() {
    let seen = Evidence {
        helper: vec![7],
        ..evidence(vec![test(0, 1, Habit::Clean)])
    };
    let plan = plan_with(&seen, false, Settings::default());
    assert_eq!(plan.steps, [warm(&[0]), fresh(&[0], None)]);
    assert!(plan.fenced);
}

#[test]
fn inverting_lists_keeps_their_order() {
    let positions = invert(&[vec![4, 5], vec![], vec![5]]);
    assert_eq!(positions, [(4, vec![0]), (5, vec![0, 2])].into());
}

#[test]
fn a_test_that_goes_on_to_the_code_below_runs_first_unless_it_is_far_dearer() {
    let deeper = |us| Test {
        hits: vec![1, 2],
        ..test(0, us, Habit::Clean)
    };
    let mut seen = evidence(vec![test(0, 10, Habit::Clean), deeper(90), deeper(90_000)]);
    seen.records.insert(2, vec![8]);
    let candidates = [7, 8].map(|key| Candidate {
        key,
        function: Some(1),
        ..Candidate::default()
    });
    let plans = plan(&candidates, &seen, Settings::default());
    assert_eq!(plans[0].steps, [warm(&[1, 0, 2])]);
}
