//! Routes say which of a call's arguments hold ordinary code.

use super::{Callee, KERNEL};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "nif", derive(rustler::NifUnitEnum))]
pub enum Treatment {
    Expression,
    Pattern,
    Raw,
}

/// An entry of `call_routes`. A missing name or arity matches any.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct UserRoute {
    pub module: String,
    pub name: Option<String>,
    pub arity: Option<u32>,
    /// `None` skips the whole call.
    pub treatments: Option<Vec<Treatment>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Route<'r> {
    /// Every argument is an expression.
    Function,
    /// A construct of the language, with a shape of its own.
    Builtin,
    /// One treatment for each argument. Any beyond the list are raw.
    Arguments(&'r [Treatment]),
    /// The `do` block becomes a function's body; the rest is raw.
    Block,
    /// An Ecto query: ordinary code follows `^`.
    Query,
    /// A translation: the texts are read at compile time, the count and the bindings are not.
    Translation,
    /// Nothing in the call is mutated, nor the call itself.
    Skip,
    /// As `Skip`, and no attribute that it reads is mutated either.
    Command,
    /// A macro known to hold no ordinary code.
    Declaration,
    Unrouted,
}

pub fn route<'r>(callee: &Callee, user: &'r [UserRoute]) -> Route<'r> {
    let Callee {
        module,
        name,
        arity,
        is_macro,
        ..
    } = *callee;
    // No configuration may let a mutant choose what the operating system runs.
    if matches!(
        (module, name),
        ("System", "cmd" | "shell") | (":os", "cmd") | ("Port", "open") | (":erlang", "open_port")
    ) {
        return Route::Command;
    }
    let matching = user.iter().filter(|route| {
        route.module == module
            && route.name.as_ref().is_none_or(|wanted| wanted == name)
            && route.arity.is_none_or(|wanted| wanted == arity)
    });
    if let Some(route) = matching.max_by_key(|route| (route.name.is_some(), route.arity.is_some()))
    {
        return route
            .treatments
            .as_deref()
            .map_or(Route::Skip, Route::Arguments);
    }
    match (module, name) {
        ("Logger", _) | (KERNEL, "dbg") => Route::Skip,
        _ if !is_macro => Route::Function,
        _ if callee.builtin().is_some() => Route::Builtin,
        ("Integer" | "Bitwise", _) | ("Record", "is_record") => Route::Function,
        ("Phoenix.LiveView", "assign_async" | "start_async" | "stream_async") => Route::Function,
        (
            "Plug.Router",
            "get" | "post" | "put" | "patch" | "delete" | "options" | "head" | "match",
        )
        | ("ExUnit.Case", "test")
        | ("ExUnit.Callbacks", "setup" | "setup_all")
        | ("ExUnitProperties", "property" | "check" | "gen") => Route::Block,
        ("Ecto.Query", _) => Route::Query,
        // Older backends define these macros themselves, so the module says nothing.
        _ if name
            .trim_end_matches("_with_backend")
            .trim_end_matches("_noop")
            .ends_with("gettext") =>
        {
            Route::Translation
        }
        _ if DECLARATIONS.contains(&module) => Route::Declaration,
        _ => Route::Unrouted,
    }
}

const DECLARATIONS: [&str; 15] = [
    "Application",
    "Ecto.Schema",
    "Mix.Generator",
    "Phoenix.Channel",
    "Phoenix.Component",
    "Phoenix.Controller",
    "Phoenix.Endpoint",
    "Phoenix.LiveView",
    "Phoenix.LiveView.Router",
    "Phoenix.Router",
    "Phoenix.Socket",
    "Phoenix.VerifiedRoutes",
    "Plug.Builder",
    "Plug.Router",
    "Record",
];
