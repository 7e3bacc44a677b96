//! Registration tokens, as people paste them.

use pushwell_domain::{InvalidValue, Token};
use pushwell_push_http::pem::tidy;

const MAX_LENGTH: usize = 4096;

/// Google promises no format, so this refuses only what no token has been seen to hold.
pub(crate) fn normalize(token: &Token) -> Result<Token, InvalidValue> {
    let text = tidy(token.expose()).replace(['\r', '\n'], "");
    let plain = |byte: u8| byte.is_ascii_graphic() && !b"\"'<>[]{}".contains(&byte);
    if (1..=MAX_LENGTH).contains(&text.len()) && text.bytes().all(plain) {
        Ok(Token::new(text))
    } else {
        Err(InvalidValue::new(
            "must be an FCM registration token: up to 4096 characters, with no space, quote or bracket",
        ))
    }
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
    fn what_cannot_be_a_token_is_refused() {
        for text in ["", " ", "two words", "ExpoPushToken[ab]", r#"{"endpoint":1}"#, "é"] {
            assert_eq!(normal(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pasted_token_is_the_token(token in "[A-Za-z0-9_-]{22}:APA91b[A-Za-z0-9_-]{134}") {
            prop_assert_eq!(normal(&format!(" \"{token}\"\r\n")), Some(token));
        }

        #[test]
        fn any_text_is_refused_or_comes_to_rest(text in "\\PC*|[ -~\n]{0,8}") {
            if let Some(once) = normal(&text) {
                prop_assert_eq!(normal(&once), Some(once));
            }
        }
    }
}
