//! Keys and certificates, as people save them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

const BEGIN: &str = "-----BEGIN ";

/// `text` without a byte order mark, surrounding space, or the quotes of an environment file.
pub fn tidy(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('"').or_else(|| unquoted('\'')).map_or(text, str::trim)
}

/// Decodes base64 in either alphabet, padded or not, whatever its line breaks have turned into.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let text = tidy(text).replace("\\n", "").replace("\\r", "");
    let digits = text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'\\');
    let mut digits: Vec<u8> = digits
        .map(|byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            other => other,
        })
        .collect();
    while digits.pop_if(|byte| *byte == b'=').is_some() {}
    STANDARD_NO_PAD.decode(digits).ok()
}

/// The contents of each PEM block whose label ends in `label`. A damaged one is `None`.
pub(crate) fn blocks(text: &str, label: &str) -> impl Iterator<Item = Option<Vec<u8>>> {
    text.split(BEGIN).skip(1).filter_map(move |block| {
        let (name, rest) = block.split_once("-----")?;
        name.ends_with(label).then(|| decode_base64(rest.split_once("-----END ")?.0))
    })
}

/// The DER of a private key that is given as PEM, as PEM's base64 alone, or as base64 of the file.
pub fn private_key(text: &str) -> Option<Vec<u8>> {
    let armored = |text: &str| blocks(text, "PRIVATE KEY").next().flatten();
    if text.contains(BEGIN) {
        return armored(text);
    }
    let bytes = decode_base64(text)?;
    str::from_utf8(&bytes).ok().and_then(armored).or(Some(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "-----BEGIN PRIVATE KEY-----\n+/+/\nAQ==\n-----END PRIVATE KEY-----\n";

    #[test]
    fn a_key_is_the_same_however_it_was_saved() {
        for saved in [
            KEY.to_owned(),
            format!("\u{feff}  {}", KEY.replace('\n', "\r\n")),
            format!("\"{}\"", KEY.replace('\n', "\\n")),
            KEY.replace('\n', "\\r\\n"),
            KEY.replace('\n', " "),
            STANDARD_NO_PAD.encode(KEY),
            "-_-_AQ\n".to_owned(),
        ] {
            assert_eq!(private_key(&saved), Some(vec![0xfb, 0xff, 0xbf, 1]), "{saved}");
        }
    }

    #[test]
    fn a_cut_off_key_is_none() {
        assert_eq!(private_key(&KEY[..36]), None);
    }
}
