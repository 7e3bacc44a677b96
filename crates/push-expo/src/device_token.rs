//! Expo push tokens, as people paste them.

use pushwell_domain::{InvalidValue, Token};
use pushwell_push_http::pem::tidy;

const PREFIXES: [&str; 2] = ["ExponentPushToken", "ExpoPushToken"];
const MAX_ID_LENGTH: usize = 256;

pub(crate) fn normalize(token: &Token) -> Result<Token, InvalidValue> {
    let text = tidy(token.expose());
    bracketed(text).or_else(|| is_bare(text).then(|| text.to_owned())).map(Token::new).ok_or_else(
        || InvalidValue::new("must be an Expo push token, such as ExponentPushToken[…]"),
    )
}

fn bracketed(text: &str) -> Option<String> {
    let (prefix, id) = text.strip_suffix(']')?.split_once('[')?;
    let prefix = PREFIXES.iter().find(|known| known.eq_ignore_ascii_case(prefix.trim()))?;
    let id = id.trim();
    let plain = |byte: u8| byte.is_ascii_graphic() && !b"[]\"\\".contains(&byte);
    ((1..=MAX_ID_LENGTH).contains(&id.len()) && id.bytes().all(plain))
        .then(|| format!("{prefix}[{id}]"))
}

/// The old form: letters and digits in groups of 8, 4, 4, 4 and 12.
fn is_bare(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn normal(text: &str) -> Option<String> {
        normalize(&Token::new(text)).ok().map(|token| token.expose().to_owned())
    }

    #[test]
    fn other_providers_tokens_are_refused() {
        for text in ["", "ab12cd34", "abc:APA91b", "ExpoPushToken[]", "ExpoPushToken[a", "Token[a]"]
        {
            assert_eq!(normal(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pasted_token_is_the_token(
            token in r"Expo(nent)?PushToken\[[A-Za-z0-9_-]{22}\]|[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}",
        ) {
            prop_assert_eq!(normal(&format!(" '{token}'\r\n")), Some(token));
        }

        #[test]
        fn any_text_is_refused_or_comes_to_rest(text in r"\PC*|expopushtoken ?\[\PC{0,4}\]") {
            if let Some(once) = normal(&text) {
                prop_assert_eq!(normal(&once), Some(once));
            }
        }
    }
}
