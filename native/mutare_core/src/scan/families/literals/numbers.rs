use super::timeouts::is_timeout;
use crate::scan::editor::{Code, Editor};
use crate::scan::families::{Family, Rule};
use crate::syntax::{Kind, Node};

const LABELS: [&str; 3] = ["succ", "pred", "zero"];

/// Labels a number's successor, predecessor and zero. Equal ones merge, and `value` is dropped.
pub fn alternatives<T: PartialEq>(value: &T, candidates: [T; 3]) -> Vec<(T, Vec<&'static str>)> {
    let mut found: Vec<(T, Vec<&str>)> = Vec::new();
    for (candidate, label) in candidates
        .into_iter()
        .zip(LABELS)
        .filter(|(candidate, _)| candidate != value)
    {
        match found.iter_mut().find(|(earlier, _)| *earlier == candidate) {
            Some((_, labels)) => labels.push(label),
            None => found.push((candidate, vec![label])),
        }
    }
    found
}

/// The literal in `node`, and whether a minus sign stands before it.
fn signed(node: Node<'_>) -> (Node<'_>, bool) {
    node.unary("-")
        .map_or((node.unary("+").unwrap_or(node), false), |literal| {
            (literal, true)
        })
}

pub const INTEGER: Family = Family {
    name: "integer",
    summary: "Replaces an integer with its successor, its predecessor and 0.",
    notes: "Leaves alone the literal timeouts and sleeps of `Process`, `:timer`, `GenServer`, \
        `Agent`, `Task`, `Supervisor` and `receive ... after`.",
    labels: &LABELS,
    examples: &["Enum.take(rows, 10)", "index + 1"],
    rules: &[Rule::Values(
        &[Kind::Integer, Kind::Char, Kind::Unary],
        integer,
    )],
};

fn integer<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let (literal, is_negative) = signed(node);
    let value = match literal.kind() {
        Kind::Integer => Integer::parse(literal.text(), is_negative)?,
        Kind::Char if literal == node => {
            Integer::parse(&code_point(literal.text())?.to_string(), false)?
        }
        _ => return None,
    };
    if is_timeout(editor, node) {
        return None;
    }
    // A range's step of 0 does not compile.
    let is_step = node.wrapped().parent()?.binary("//").is_some();
    for (other, labels) in alternatives(&value, [value.step(true), value.step(false), value.zero()])
    {
        if !(is_step && other.digits.is_empty()) {
            let text = other.to_string();
            let letter = text
                .parse()
                .ok()
                .filter(|code: &u8| node.is(Kind::Char) && code.is_ascii_alphanumeric());
            let text = letter.map_or(text, |code| format!("?{}", char::from(code)));
            editor.replace(node, Code::closed(text)).labels = labels;
        }
    }
    Some(())
}

fn code_point(text: &str) -> Option<u32> {
    const ESCAPES: [(char, u32); 11] = [
        ('0', 0),
        ('a', 7),
        ('b', 8),
        ('t', 9),
        ('n', 10),
        ('v', 11),
        ('f', 12),
        ('r', 13),
        ('e', 27),
        ('s', 32),
        ('d', 127),
    ];
    let last = text.chars().next_back()?;
    let escape = ESCAPES
        .iter()
        .find(|escape| escape.0 == last && text.starts_with("?\\"));
    Some(escape.map_or(last.into(), |escape| escape.1))
}

/// An integer of any size, in the base that it was written in.
#[derive(Clone, PartialEq)]
struct Integer {
    is_negative: bool,
    prefix: &'static str,
    radix: u32,
    /// The least significant first, with no zeros at the other end.
    digits: Vec<u32>,
}

impl Integer {
    fn parse(text: &str, is_negative: bool) -> Option<Self> {
        let bases = [("0x", 16), ("0o", 8), ("0b", 2), ("", 10)];
        let (prefix, radix) = bases.into_iter().find(|base| text.starts_with(base.0))?;
        let digits = text[prefix.len()..]
            .chars()
            .rev()
            .filter_map(|digit| digit.to_digit(radix))
            .collect();
        Some(
            Self {
                is_negative,
                prefix,
                radix,
                digits,
            }
            .trimmed(),
        )
    }

    fn trimmed(mut self) -> Self {
        while self.digits.pop_if(|digit| *digit == 0).is_some() {}
        self.is_negative &= !self.digits.is_empty();
        self
    }

    fn zero(&self) -> Self {
        Self {
            digits: Vec::new(),
            ..*self
        }
        .trimmed()
    }

    fn step(&self, up: bool) -> Self {
        let mut next = self.clone();
        next.is_negative |= self.digits.is_empty() && !up;
        let grows = next.is_negative != up;
        let (carries, delta) = if grows {
            (self.radix - 1, 1)
        } else {
            (0, self.radix - 1)
        };
        next.digits.push(0);
        for digit in &mut next.digits {
            let before = std::mem::replace(digit, (*digit + delta) % self.radix);
            if before != carries {
                break;
            }
        }
        next.trimmed()
    }
}

impl std::fmt::Display for Integer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digits: String = self
            .digits
            .iter()
            .rev()
            .filter_map(|&digit| char::from_digit(digit, self.radix))
            .collect();
        match &digits[..] {
            "" => f.write_str("0"),
            _ => write!(
                f,
                "{}{}{}",
                if self.is_negative { "-" } else { "" },
                self.prefix,
                digits.to_ascii_uppercase()
            ),
        }
    }
}

pub const FLOAT: Family = Family {
    name: "float",
    summary: "Adds 1.0 to a float, takes 1.0 from it, and replaces it with 0.0.",
    notes: "",
    labels: &LABELS,
    examples: &["total * 0.25"],
    rules: &[Rule::Values(&[Kind::Float, Kind::Unary], float)],
};

fn float<'a>(editor: &mut Editor<'a>, node: Node<'a>) -> Option<()> {
    let (literal, is_negative) = signed(node);
    let size: f64 = literal
        .is(Kind::Float)
        .then(|| literal.text().replace('_', ""))?
        .parse()
        .ok()?;
    let value = if is_negative { -size } else { size };
    for (other, labels) in alternatives(&value, [value + 1.0, value - 1.0, 0.0]) {
        let text = format!("{other:?}");
        let text = if text.contains('.') {
            text
        } else {
            text.replace('e', ".0e")
        };
        editor.replace(node, Code::closed(text)).labels = labels;
    }
    Some(())
}
