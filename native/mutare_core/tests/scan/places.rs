//! Where mutants are made, and what the renderer is told about those places.

use mutare_core::resolve::{CallKind, Event, Treatment, UserRoute};

use super::*;

/// The integers in `module` that get mutants.
fn reached(module: &str, calls: Vec<Event>, routes: Vec<UserRoute>) -> Vec<u32> {
    let source = Source {
        calls,
        ..source(&format!("defmodule A do {module}\nend"))
    };
    let file = scan::scan(
        source,
        &Settings {
            routes,
            ..only(&["integer"])
        },
    )
    .unwrap();
    let mut found: Vec<u32> = file
        .mutants
        .iter()
        .map(|m| file.text()[m.from..m.to].parse().unwrap())
        .collect();
    found.dedup();
    found
}

fn plainly(module: &str) -> Vec<u32> {
    reached(module, Vec::new(), Vec::new())
}

/// The event for the first `name` on the first line of `module`.
fn event(module: &str, owner: &str, name: &str, arity: u32, is_macro: bool) -> Event {
    let column = ("defmodule A do ".len() + module.find(name).unwrap() + 1) as u32;
    Event {
        line: 1,
        column,
        module: owner.into(),
        name: name.into(),
        arity,
        is_macro,
        kind: CallKind::Imported,
    }
}

#[test]
fn heads_guards_defaults_and_every_kind_of_clause() {
    let module = "def f(1, a \\\\ 2) when a > 3 do
        with 4 <- a, do: (for 5 <- a, do: fn 6 -> 7 end), else: (8 -> a)
        receive do 9 -> cond do a > 10 -> 11 end end
      catch 12 -> 13
      end
      for n <- [90], do: def(g(unquote(n + 91)), do: 14)
      defmacro m(a), do: (a + 15; quote(do: 92))";
    assert_eq!(plainly(module), (1..=15).collect::<Vec<_>>());
}

#[test]
fn not_docs_types_directives_logs_or_the_module_body() {
    let module = "use B, size: 1\n@doc since: 2\n@spec f(3) :: 4\ndefstruct a: 5\nIO.puts(6)
        def f(a), do: (Logger.info(\"#{7}\"); a |> g(8) |> Logger.debug(); <<a::9>>)";
    assert_eq!(plainly(module), [0; 0]);
}

#[test]
fn not_commands_or_addresses() {
    let file = scan::snippet(
        "defmodule A do\n@flag \"-r\"\n@flags [@flag]\ndef f do\n\"rm\" |> System.cmd(@flags)\n:os.cmd(~c\"ls\")\n\
         g({127, 0, 0, 1}, \"::1\", ~c\"10.0.0.1\", {0, 0, 0, 0, 0, 0, 0, 1})\nSystem.shell(\"ls\")\nend\nend",
    );
    assert_eq!(edits(&file), [""; 0]);
}

#[test]
fn an_attribute_is_switched_at_its_uses_if_all_can_hold_a_switch() {
    let file = scan::snippet(
        "defmodule A do\n@a 1\n@b 2\n@c 3\n@unread 4\n@d f(5)\ndef f(@b) when @a, do: {@a, @d}\n@a 6\n@e [@c]\ndef g, do: @a\nend",
    );
    let summary: Vec<_> = (file.analysis.attributes.iter())
        .map(|attribute| {
            (
                file.tree.node(attribute.value).text(),
                attribute.uses.len(),
                attribute.is_switchable,
            )
        })
        .collect();
    assert_eq!(
        summary,
        [
            ("1", 2, true),
            ("2", 1, false),
            ("3", 1, false),
            ("6", 1, true)
        ]
    );
}

#[test]
fn a_macro_is_closed_until_a_route_opens_it() {
    let module = "def f(a), do: 1 |> retry({2, a}, 3, 4)";
    let calls = vec![event(module, "Retry", "retry", 4, true)];
    let route = |treatments| {
        vec![UserRoute {
            module: "Retry".into(),
            name: None,
            arity: None,
            treatments,
        }]
    };
    assert_eq!(plainly(module), [1, 2, 3, 4]);
    assert_eq!(reached(module, calls.clone(), Vec::new()), [0; 0]);
    let open = vec![Treatment::Expression, Treatment::Pattern, Treatment::Raw];
    assert_eq!(reached(module, calls, route(Some(open))), [1, 2]);
    assert_eq!(
        reached(
            module,
            vec![event(module, "Retry", "retry", 4, false)],
            route(None)
        ),
        [0; 0]
    );
}

#[test]
fn well_known_macros_open_their_ordinary_code() {
    let through = |module: &str, owner, name, arity| {
        reached(
            module,
            vec![event(module, owner, name, arity, true)],
            Vec::new(),
        )
    };
    assert_eq!(
        through(
            "get \"/\", private: %{a: 9} do g(1) end",
            "Plug.Router",
            "get",
            3
        ),
        [1]
    );
    assert_eq!(
        through(
            "def f, do: from(p in P, where: p.a > 9 and p.b == ^g(1))",
            "Ecto.Query",
            "from",
            2
        ),
        [1]
    );
    assert_eq!(
        through(
            "def f, do: gettext(\"a\", count: 1)",
            "Gettext.Macros",
            "gettext",
            2
        ),
        [1]
    );
    assert_eq!(
        through("def f, do: 1", "Phoenix.Component.Declarative", "def", 2),
        [1]
    );
    assert_eq!(through("def f, do: 1", "Other", "def", 2), [0; 0]);
    assert_eq!(
        plainly("def f(assigns), do: {~H\"{9}\", ~p\"/#{9}\", ~s(#{1})}"),
        [1]
    );
}

#[test]
fn the_tracer_overrules_the_spelling() {
    let scan_with = |module: &str, calls| {
        let source = Source {
            calls,
            ..source(&format!("defmodule A do {module} end"))
        };
        edits(&scan::scan(source, &only(&["arithmetic", "collection"])).unwrap())
    };
    let module = "def g(a), do: filter(a + 2, a)";
    let calls = vec![
        event(module, "Enum", "filter", 2, false),
        event(module, "Money", "+", 2, false),
    ];
    assert_eq!(scan_with(module, calls), ["filter -> Enum.reject"]);

    // The compiler counts each of these letters with its accent as one column.
    let accents = "e\u{301}".repeat(20);
    let module = format!("def g(a), do: {{\"{accents}\", X.min(a), Y.min(a)}}");
    let remote = |owner, column| Event {
        column,
        kind: CallKind::Remote,
        ..event("min", owner, "min", 1, false)
    };
    let found = scan::scan(
        Source {
            calls: vec![remote("Enum", 57), remote("Other", 67)],
            ..source(&format!("defmodule A do {module} end"))
        },
        &only(&["collection"]),
    );
    let file = found.unwrap();
    assert_eq!(file.mutants.len(), 1);
    assert!(
        file.mutants[0]
            .apply(file.text())
            .contains("X.max(a), Y.min(a)")
    );
}

#[test]
fn a_binding_leaks_up_to_the_node_that_holds_its_reads() {
    let leaks = |body: &str, part: &str| {
        let file = scan::snippet(&function(body));
        let from = file.text().find(part).unwrap();
        !file
            .analysis
            .context(file.tree.covering(from..from + part.len()))
            .is_wrappable()
    };
    assert!(leaks("div(y = 9, 2); y", "div(y = 9, 2)"));
    assert!(!leaks("div(y = 9, 2); y = 1; y", "div(y = 9, 2)"));
    assert!(leaks("if (u = g()) && u, do: u", "(u = g()) && u"));
    assert!(!leaks(
        "if (u = g()) && u, do: u",
        "if (u = g()) && u, do: u"
    ));
    assert!(leaks("g(y = 1); {y = 2, y}", "g(y = 1)"));
    assert!(leaks("g(y = 1); {y, ^y} = a", "g(y = 1)"));
    assert!(leaks("g(y = 1); binding()", "g(y = 1)"));
    assert!(leaks("g(assigns = a); ~H\"\"", "g(assigns = a)"));
    assert!(leaks("g(sets(do: 1)); a", "g(sets(do: 1))"));
    assert!(!leaks("g(fn -> y = 1 end); y = 2; y", "g(fn -> y = 1 end)"));
}
