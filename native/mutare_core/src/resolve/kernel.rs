//! What Kernel and a few other modules of Elixir export, for source that no tracer has seen.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::KERNEL;

// Each entry is a name, then a slash and one digit for each arity.
const GUARDS: &str = "!=/2 !==/2 */2 +/12 -/12 //2 </2 <=/2 ==/2 ===/2 >/2 >=/2 abs/1 \
    binary_part/3 bit_size/1 byte_size/1 ceil/1 div/2 elem/2 floor/1 hd/1 is_atom/1 is_binary/1 \
    is_bitstring/1 is_boolean/1 is_float/1 is_function/12 is_integer/1 is_list/1 is_map/1 \
    is_map_key/2 is_number/1 is_pid/1 is_port/1 is_reference/1 is_tuple/1 length/1 map_size/1 \
    max/2 min/2 node/01 not/1 rem/2 round/1 self/0 tl/1 trunc/1 tuple_size/1";
const FUNCTIONS: &str = "**/2 ++/2 --/2 =~/2 apply/23 binary_slice/23 exit/1 function_exported?/3 \
    get_and_update_in/3 get_in/2 inspect/12 macro_exported?/3 make_ref/0 pop_in/2 put_elem/3 \
    put_in/3 send/2 spawn/13 spawn_link/13 spawn_monitor/13 struct/12 struct!/12 throw/1 \
    to_timeout/1 update_in/3";
const MACROS: &str = "!/1 &&/2 ../02 ..///3 <>/2 @/1 alias!/1 and/2 binding/01 dbg/012 def/12 \
    defdelegate/2 defexception/1 defguard/1 defguardp/1 defimpl/23 defmacro/12 defmacrop/12 \
    defmodule/2 defoverridable/1 defp/12 defprotocol/2 defstruct/1 destructure/2 \
    get_and_update_in/2 get_in/1 if/2 in/2 is_exception/12 is_nil/1 is_non_struct_map/1 \
    is_struct/12 match?/2 or/2 pop_in/1 put_in/2 raise/12 reraise/23 sigil_C/2 sigil_D/2 \
    sigil_N/2 sigil_R/2 sigil_S/2 sigil_T/2 sigil_U/2 sigil_W/2 sigil_c/2 sigil_r/2 sigil_s/2 \
    sigil_w/2 tap/2 then/2 to_charlist/1 to_string/1 unless/2 update_in/2 use/12 var!/12 |>/2 ||/2";

#[derive(Clone, Copy, PartialEq)]
enum Export {
    Guard,
    Function,
    Macro,
}

static EXPORTS: LazyLock<HashMap<(&str, u32), Export>> = LazyLock::new(|| {
    let lists = [
        (GUARDS, Export::Guard),
        (FUNCTIONS, Export::Function),
        (MACROS, Export::Macro),
    ];
    let mut exports = HashMap::new();
    for (list, export) in lists {
        for (name, arities) in list
            .split_whitespace()
            .filter_map(|entry| entry.rsplit_once('/'))
        {
            exports.extend(
                arities
                    .bytes()
                    .map(|digit| ((name, u32::from(digit - b'0')), export)),
            );
        }
    }
    exports
});

pub fn defines(name: &str, arity: u32) -> bool {
    EXPORTS.contains_key(&(name, arity))
}

/// Whether a function, as opposed to a macro, may be called in a guard.
pub fn is_guard_function(module: &str, name: &str, arity: u32) -> bool {
    module == "Bitwise" || module == KERNEL && EXPORTS.get(&(name, arity)) == Some(&Export::Guard)
}

pub fn is_macro(module: &str, name: &str, arity: u32) -> bool {
    match module {
        KERNEL => EXPORTS.get(&(name, arity)) == Some(&Export::Macro),
        "Integer" => matches!(name, "is_even" | "is_odd"),
        "Application" => name.starts_with("compile_env"),
        "Record" => name.starts_with("defrecord") || name == "is_record",
        _ => module == "Ecto.Query",
    }
}

pub fn is_special_form(name: &str) -> bool {
    matches!(
        name,
        "case"
            | "cond"
            | "for"
            | "with"
            | "try"
            | "receive"
            | "quote"
            | "unquote"
            | "unquote_splicing"
            | "alias"
            | "import"
            | "require"
            | "super"
    )
}

/// `module`, if importing it is known to bring in `name`.
pub fn exporter(module: &str, name: &str) -> Option<&'static str> {
    const IMPORTS: [(&str, &str); 3] = [
        (
            "Bitwise",
            "&&& ||| <<< >>> ^^^ ~~~ band bor bxor bnot bsl bsr",
        ),
        ("Integer", "is_even is_odd"),
        (
            "Ecto.Query",
            "from where or_where select select_merge join order_by group_by having or_having \
             limit offset preload distinct update lock dynamic windows with_cte",
        ),
    ];
    let (module, names) = IMPORTS.iter().find(|import| import.0 == module)?;
    names
        .split(' ')
        .any(|export| export == name)
        .then_some(module)
}
