//! Splits a regex into the pieces that are mutated. Rust's regex parsers reject much of PCRE, such
//! as lookarounds and back references, so this reads only as much as the edits need.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Piece {
    Anchor,
    /// `\d`, `\w`, `\s` and their negations.
    Shorthand,
    /// `[` or `[^`.
    ClassStart,
    /// `a-z` within a class.
    Range,
    /// `.` or `\.`.
    Dot,
    /// With any `?` or `+` after it.
    Quantifier,
    GroupStart,
    GroupEnd,
    Bar,
    /// A back reference or a recursion, which needs its group to stay.
    Reference,
}

#[derive(Debug, Clone)]
pub struct Token {
    pub piece: Piece,
    pub span: Range<usize>,
    /// A lookbehind must keep a fixed length.
    pub in_lookbehind: bool,
}

/// `None` for a pattern with syntax that changes how the rest is read.
pub fn tokens(pattern: &str, is_extended: bool) -> Option<Vec<Token>> {
    if ["\\Q", "\\c", "(*", "(?(", "(?#", "(?x"]
        .iter()
        .any(|rare| pattern.contains(rare))
    {
        return None;
    }
    let bytes = pattern.as_bytes();
    let (mut tokens, mut groups, mut class, mut at) = (Vec::new(), Vec::new(), None, 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let through = |end: u8| rest.iter().position(|&byte| byte == end).map(|at| at + 1);
        let (piece, length) = match rest {
            [b'\\', b'd' | b'D' | b'w' | b'W' | b's' | b'S', ..] => (Some(Piece::Shorthand), 2),
            [b'\\', b'x' | b'p' | b'P' | b'o', b'{', ..] => (None, through(b'}')?),
            [b'\\', b'x', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (None, 4)
            }
            [b'\\', b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..] => (None, 4),
            [b'\\', _, ..] if class.is_some() => (None, 2),
            [b'[', b':', ..] if class.is_some() => (None, through(b']')?),
            [b']', ..] if class.is_some_and(|first| at > first) => {
                class = None;
                (None, 1)
            }
            [low, b'-', high, ..]
                if class.is_some()
                    && low.is_ascii_alphanumeric()
                    && high.is_ascii_alphanumeric() =>
            {
                (Some(Piece::Range), 3)
            }
            _ if class.is_some() => (None, 1),
            [b'\\', b'A' | b'z' | b'Z' | b'b' | b'B', ..] => (Some(Piece::Anchor), 2),
            [b'\\', b'g' | b'k', b'{', ..] => (Some(Piece::Reference), through(b'}')?),
            [b'\\', b'1'..=b'9' | b'g' | b'k', ..] => (Some(Piece::Reference), 2),
            [b'\\', b'.', ..] => (Some(Piece::Dot), 2),
            [b'\\', _, ..] => (None, 2),
            [b'#', ..] if is_extended => (None, through(b'\n').unwrap_or(rest.len())),
            [b'^' | b'$', ..] => (Some(Piece::Anchor), 1),
            [b'.', ..] => (Some(Piece::Dot), 1),
            [b'|', ..] => (Some(Piece::Bar), 1),
            [b'[', ..] => {
                let length = 1 + usize::from(rest.get(1) == Some(&b'^'));
                class = Some(at + length);
                (Some(Piece::ClassStart), length)
            }
            [b'(', ..] => {
                let length = group_start(rest)?;
                if rest[length - 1] == b')' {
                    (Some(Piece::Reference), length)
                } else {
                    groups.push(rest.starts_with(b"(?<=") || rest.starts_with(b"(?<!"));
                    (Some(Piece::GroupStart), length)
                }
            }
            [b')', ..] => (groups.pop().map(|_| Some(Piece::GroupEnd))?, 1),
            _ => quantifier(rest).map_or((None, 1), |length| (Some(Piece::Quantifier), length)),
        };
        let in_lookbehind = groups.contains(&true);
        tokens.extend(piece.map(|piece| Token {
            piece,
            span: at..at + length,
            in_lookbehind,
        }));
        at += length;
    }
    (groups.is_empty() && class.is_none()).then_some(tokens)
}

/// The length of what opens a group, or of all of `(?i)` or `(?1)`.
fn group_start(rest: &[u8]) -> Option<usize> {
    let through = |ends: &[u8]| {
        rest[3..]
            .iter()
            .position(|byte| ends.contains(byte))
            .map(|at| at + 4)
    };
    match rest {
        [_, b'?', b':' | b'=' | b'!' | b'>' | b'|', ..] => Some(3),
        [_, b'?', b'<', b'=' | b'!', ..] => Some(4),
        [_, b'?', _, ..] => through(b">':)"),
        _ => Some(1),
    }
}

fn quantifier(rest: &[u8]) -> Option<usize> {
    let length = match rest {
        [b'*' | b'+' | b'?', ..] => 1,
        [b'{', b'0'..=b'9', ..] => {
            let bounds = rest[1..]
                .iter()
                .take_while(|&&byte| byte.is_ascii_digit() || byte == b',')
                .count();
            (rest.get(bounds + 1) == Some(&b'}')).then_some(bounds + 2)?
        }
        _ => return None,
    };
    Some(length + usize::from(matches!(rest.get(length), Some(b'?' | b'+'))))
}
