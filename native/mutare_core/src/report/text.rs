//! Small pieces of wording, and making users' text safe to show.

use std::borrow::Cow;

/// `text` on one line, with nothing in it that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => shown.push_str("  "),
            '\n' => shown.push_str("\\n"),
            c if is_hidden(c) => shown.extend(c.escape_unicode()),
            c => shown.push(c),
        }
    }
    shown
}

/// A line that a CI runner will not take for a command when it reads the log. GitHub's obeys `::`
/// at the start of a line, and `##[` anywhere.
pub fn inert(line: &str) -> String {
    let line = line.replace("##[", r"##\[");
    match line.trim_start().starts_with("::") {
        true => line.replacen("::", r"\::", 1),
        false => line,
    }
}

/// Control characters, and those that break a line or reorder it.
fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// The first `most` characters of `text`, with an ellipsis if there are more.
pub fn head(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((at, _)) => format!("{}…", &text[..at]).into(),
        None => text.into(),
    }
}

/// The last `most` characters of `text`, with an ellipsis if there are more.
pub fn tail(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth_back(most) {
        Some((at, c)) => format!("…{}", &text[at + c.len_utf8()..]).into(),
        None => text.into(),
    }
}

/// Code squeezed onto one short line.
pub fn excerpt(code: &str) -> String {
    const MOST: usize = 60;
    let words: Vec<_> = code.split_whitespace().take(MOST).collect();
    printable(&head(&words.join(" "), MOST))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn duration(us: u64) -> String {
    match us {
        ..1_000_000 => format!("{} ms", us.div_ceil(1000)),
        1_000_000..120_000_000 => format!("{:.1} s", us as f64 / 1e6),
        _ => format!("{} min {} s", us / 60_000_000, us / 1_000_000 % 60),
    }
}

/// `word` as one argument of a POSIX shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(
            printable("é\x1b[2J\r\n\u{9b}\u{202e}😀"),
            r"é\u{1b}[2J\u{d}\n\u{9b}\u{202e}😀"
        );
    }

    #[test]
    fn a_line_of_the_log_is_no_workflow_command() {
        assert_eq!(inert("  ::error::a ##[group]"), r"  \::error::a ##\[group]");
        assert_eq!(inert("<<a::8>>"), "<<a::8>>");
    }

    #[test]
    fn only_words_that_a_shell_would_change_are_quoted() {
        assert_eq!(shell_word("lib/a_b.ex:1:2"), "lib/a_b.ex:1:2");
        assert_eq!(shell_word("it's $(a)"), r"'it'\''s $(a)'");
        assert_eq!(shell_word(""), "''");
    }

    #[test]
    fn long_text_is_cut_between_characters() {
        assert_eq!([head("aé😀z", 3), tail("aé😀z", 2)], ["aé😀…", "…😀z"]);
        assert_eq!([head("aé", 2), tail("aé", 2)], ["aé", "aé"]);
    }
}
