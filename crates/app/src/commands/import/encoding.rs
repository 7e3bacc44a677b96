//! From bytes to text. An id that is read in the wrong encoding is another id, and its owner would
//! never get a push, so what is in doubt is refused.

use std::io::{Cursor, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::reader::FileError;

const SAMPLE_BYTES: u64 = 1024;

/// How files begin that cannot be read, and what to do about them.
const FOREIGN: [(&[u8], &str); 5] = [
    (b"PK\x03\x04", "this is a workbook or a zip archive; save it as CSV, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "this is a workbook; save it as CSV"),
    (b"\x1f\x8b", "this is compressed; unpack it, or pipe it in through zcat"),
    (b"\xff\xfe\0\0", "this is UTF-32; save it as UTF-8"),
    (b"\0\0\xfe\xff", "this is UTF-32; save it as UTF-8"),
];

pub(super) fn named(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("must name an encoding, such as utf-8, windows-1251, macintosh or shift_jis")
}

/// Turns lines into text. Where nothing names the encoding, the first line beyond ASCII decides.
pub(super) enum Decoder {
    Undecided,
    Utf8,
    Windows1252 { since_line: u64 },
}

impl Decoder {
    /// Gives the bytes in UTF-8 if their encoding is named or shows at the start, else as they are.
    pub(super) fn open(
        mut source: Box<dyn Read + Send>,
        named: Option<&'static Encoding>,
    ) -> Result<(Box<dyn Read + Send>, Self), FileError> {
        let mut sample = Vec::new();
        source.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        if let Some((_, advice)) = FOREIGN.iter().find(|(start, _)| sample.starts_with(start)) {
            return Err(FileError::Unusable((*advice).to_owned()));
        }
        let marked = Encoding::for_bom(&sample).map(|(encoding, _)| encoding);
        let known = marked.or(named).or_else(|| unmarked_utf16(&sample));
        let whole = Cursor::new(sample).chain(source);
        Ok(match known {
            Some(_) => {
                (Box::new(DecodeReaderBytesBuilder::new().encoding(known).build(whole)), Self::Utf8)
            }
            None => (Box::new(whole), Self::Undecided),
        })
    }

    pub(super) fn decode(&mut self, line: u64, bytes: Vec<u8>) -> Result<String, &'static str> {
        match (String::from_utf8(bytes), &*self) {
            (Ok(text), _) if text.is_ascii() => Ok(text),
            (Ok(_), Self::Windows1252 { .. }) => Err(
                "it is UTF-8 and earlier lines are not; name the file's encoding with --encoding",
            ),
            (Err(_), Self::Utf8) => Err(
                "it is not UTF-8 and earlier lines are; name the file's encoding with --encoding",
            ),
            (Ok(text), _) => {
                *self = Self::Utf8;
                Ok(text)
            }
            (Err(error), state) => {
                if matches!(state, Self::Undecided) {
                    *self = Self::Windows1252 { since_line: line };
                }
                Ok(WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into_owned())
            }
        }
    }

    pub(super) fn is_guessing(&self) -> bool {
        matches!(self, Self::Windows1252 { .. })
    }

    pub(super) fn note(&self) -> Option<String> {
        let Self::Windows1252 { since_line } = self else { return None };
        Some(format!(
            "Line {since_line} is not UTF-8, so the file was read as Windows-1252. --encoding names another."
        ))
    }
}

/// Whether text that was taken for Windows-1252 looks the part: a few accented letters among plain
/// ones. Other encodings come out as symbols, or as long runs of accents.
pub(super) fn looks_western(text: &str) -> bool {
    let is_accented = |letter: char| letter.is_alphabetic() && ('À'..='ÿ').contains(&letter);
    let mut runs = text.split(|character: char| character.is_ascii());
    runs.all(|run| run.chars().count() <= 2 && run.chars().all(is_accented))
}

/// In UTF-16 every ASCII character has a zero byte, and tokens are ASCII.
fn unmarked_utf16(sample: &[u8]) -> Option<&'static Encoding> {
    let zeros = |start| sample.iter().skip(start).step_by(2).filter(|byte| **byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    (even.max(odd) > sample.len() / 8).then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}
