//! Device tokens, as people paste them.

use pushwell_domain::{InvalidValue, Token};
use pushwell_push_http::pem::tidy;

/// Apple fixes no length. Most are 32 bytes, and 80 is known; this only keeps the path short.
const MAX_DIGITS: usize = 1024;

/// The token in lower-case hex, from any letter case or the `<ab12 cd34>` that iOS used to print.
pub(crate) fn normalize(token: &Token) -> Result<Token, InvalidValue> {
    let text = tidy(token.expose());
    let text = text.strip_prefix('<').and_then(|text| text.strip_suffix('>')).unwrap_or(text);
    let digits = text.split_whitespace().collect::<String>().to_ascii_lowercase();
    let digits = digits.strip_prefix("0x").unwrap_or(&digits);
    if is_hex(digits) {
        Ok(Token::new(digits))
    } else {
        Err(InvalidValue::new("must be an APNs device token: an even number of hexadecimal digits"))
    }
}

/// Whether `token` can stand in a request's path.
pub(crate) fn is_hex(token: &str) -> bool {
    (2..=MAX_DIGITS).contains(&token.len())
        && token.len().is_multiple_of(2)
        && token.bytes().all(|byte| byte.is_ascii_hexdigit())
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
    fn what_is_not_hex_is_refused() {
        for text in ["", "<>", "abc", "ab/../cd", "ExpoPushToken[ab]", "{length = 32, 0xab ... cd}"]
        {
            assert_eq!(normal(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pasted_token_is_the_token(groups in prop::collection::vec("[0-9a-f]{8}", 8..=20)) {
            let pasted = format!(" <{}>\r\n", groups.join(" ").to_uppercase());
            prop_assert_eq!(normal(&pasted), Some(groups.concat()));
        }

        #[test]
        fn any_text_is_refused_or_comes_to_rest(text in "\\PC*|[<> 0-9a-fA-Fx\"]{0,12}") {
            if let Some(once) = normal(&text) {
                prop_assert_eq!(normal(&once), Some(once));
            }
        }
    }
}
