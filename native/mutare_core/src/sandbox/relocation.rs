//! Code is compiled once, in one sandbox, yet `__DIR__` must name the sandbox that it runs in.
//! Sandboxes' paths differ only in a number of fixed width, so a module is moved by rewriting that
//! number in its bytes.

use std::io::{Read, Write};

use flate2::{Compression, read::ZlibDecoder, write::ZlibEncoder};
use memchr::memmem;

#[derive(Debug, Clone)]
#[cfg_attr(feature = "nif", derive(rustler::NifMap))]
pub struct Relocation {
    /// The ASCII text just before a sandbox's number in its path.
    pub marker: String,
    /// The new number, in as many digits as every other.
    pub number: String,
}

impl Relocation {
    /// Moves a module, or any other bytes that hold paths uncompressed.
    pub fn apply(&self, bytes: &[u8]) -> Vec<u8> {
        let mut moved = self
            .packed_literals(bytes)
            .unwrap_or_else(|| bytes.to_vec());
        self.rewrite(&mut moved);
        moved
    }

    fn rewrite(&self, bytes: &mut [u8]) -> bool {
        let found: Vec<_> = memmem::find_iter(bytes, &self.marker).collect();
        for start in found.iter().map(|at| at + self.marker.len()) {
            if let Some(digits) = bytes.get_mut(start..start + self.number.len())
                && digits.iter().all(u8::is_ascii_digit)
            {
                digits.copy_from_slice(self.number.as_bytes());
            }
        }
        !found.is_empty()
    }

    /// Before OTP 28 the literal chunk is compressed, and starts with its full size in place of 0.
    fn packed_literals(&self, beam: &[u8]) -> Option<Vec<u8>> {
        let word = |at: usize| Some(u32::from_be_bytes(beam.get(at..at + 4)?.try_into().ok()?));
        let next = |at: usize| Some(at + 8 + (word(at + 4)? as usize).next_multiple_of(4));
        beam.starts_with(b"FOR1").then_some(())?;
        let mut at = 12;
        while beam.get(at..at + 4)? != b"LitT" {
            at = next(at)?;
        }
        let full_size = word(at + 8).filter(|&size| size != 0)?;
        let mut literals = Vec::new();
        ZlibDecoder::new(beam.get(at + 12..)?)
            .read_to_end(&mut literals)
            .ok()?;
        self.rewrite(&mut literals).then_some(())?;

        let mut encoder = ZlibEncoder::new(full_size.to_be_bytes().to_vec(), Compression::fast());
        encoder.write_all(&literals).ok()?;
        let chunk = encoder.finish().ok()?;
        let mut moved = [&beam[..at + 4], &(chunk.len() as u32).to_be_bytes(), &chunk].concat();
        moved.resize(moved.len().next_multiple_of(4), 0);
        moved.extend_from_slice(beam.get(next(at)?..)?);
        let size = moved.len() as u32 - 8;
        moved[4..8].copy_from_slice(&size.to_be_bytes());
        Some(moved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_after_the_marker_changes() {
        let relocation = Relocation {
            marker: "run/box-".into(),
            number: "007".into(),
        };
        let moved = relocation.apply(b"/run/box-000/a /box-000 run/box-xyz run/box-1");
        assert_eq!(moved, b"/run/box-007/a /box-000 run/box-xyz run/box-1");
    }
}
