//! From a row's text to a registration.

use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use pushwell_domain::{EnvelopeKey, Invalid, InvalidValue, Provider, Registration, Token};
use pushwell_engine::ImportRow;

use super::columns::{Column, Values};
use super::damage::is_scientific;
use super::encoding::looks_western;

/// `is_guessed` says that nothing vouches for the encoding in which the text was read.
pub(super) fn read(values: &Values, is_guessed: bool) -> Result<ImportRow, Invalid> {
    for column in [Column::Recipient, Column::Device, Column::Token] {
        optional(values, column, |text| check_intact(text, is_guessed))?;
    }
    let recipient = required(values, Column::Recipient, FromStr::from_str)?;
    let token = values.get(Column::Token);
    let provider = required(values, Column::Provider, |name| provider(name, token))?;
    let token = match values.get(Column::Subscription).filter(|_| provider == Provider::WEB) {
        Some(subscription) => Token::new(subscription),
        None => required(values, Column::Token, |token| Ok(Token::new(token)))?,
    };
    let mut registration = Registration::new(provider, token);
    registration.sandbox = optional(values, Column::Sandbox, switch)?;
    // A line break in a label is no reason to lose a device.
    registration.name = values.get(Column::Name).map(|name| name.replace(char::is_whitespace, " "));
    registration.locale = optional(values, Column::Locale, FromStr::from_str)?;
    registration.timezone = optional(values, Column::Timezone, FromStr::from_str)?;
    registration.push = optional(values, Column::Push, switch)?;
    registration.envelope_key = optional(values, Column::EnvelopeKey, envelope_key)?;
    registration.render = optional(values, Column::Render, FromStr::from_str)?;
    let device = optional(values, Column::Device, FromStr::from_str)?;
    Ok(ImportRow::new(recipient, device, registration))
}

fn optional<T>(
    values: &Values,
    column: Column,
    parse: impl FnOnce(&str) -> Result<T, InvalidValue>,
) -> Result<Option<T>, Invalid> {
    values.get(column).map(parse).transpose().map_err(|problem| problem.at(column.name()))
}

fn required<T>(
    values: &Values,
    column: Column,
    parse: impl FnOnce(&str) -> Result<T, InvalidValue>,
) -> Result<T, Invalid> {
    optional(values, column, parse)?.ok_or_else(|| Invalid::new(column.name(), "is missing"))
}

/// Refuses an id or a token that has been damaged on its way here.
fn check_intact(text: &str, is_guessed: bool) -> Result<(), InvalidValue> {
    let problem = if is_scientific(text) {
        "was turned into a number by a spreadsheet, as in 1.23E+15; export that column as text"
    } else if text.contains(char::REPLACEMENT_CHARACTER) {
        "has a character that was lost to a wrong encoding"
    } else if is_guessed && !looks_western(text) {
        "is not UTF-8 and may not be Windows-1252; name the file's encoding with --encoding"
    } else {
        return Ok(());
    };
    Err(InvalidValue::new(problem))
}

/// A platform stands for a provider only where the token leaves no doubt: an iPhone's may be from
/// APNs, FCM or Expo.
fn provider(name: &str, token: Option<&str>) -> Result<Provider, InvalidValue> {
    let token = token.unwrap_or_default();
    let is_expo = token.starts_with("ExponentPushToken[") || token.starts_with("ExpoPushToken[");
    let is_hex = || token.bytes().all(|byte| byte.is_ascii_hexdigit() || b"< >".contains(&byte));
    match name.to_ascii_lowercase().as_str() {
        "ios" | "android" if is_expo => Ok(Provider::EXPO),
        "android" => Ok(Provider::FCM),
        "ios" if is_hex() => Ok(Provider::APNS),
        "ios" => Err(InvalidValue::new(
            "is ios, but the token is not Apple's; if it is FCM's, write fcm",
        )),
        // An unknown name is not passed on to be quoted back: in a shifted row it may be a token.
        _ => (name.parse().ok().filter(Provider::is_built_in))
            .ok_or(InvalidValue::new("must be apns, fcm, expo, web, ios or android")),
    }
}

fn switch(text: &str) -> Result<bool, InvalidValue> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" | "1.0" => Ok(true),
        "false" | "f" | "no" | "n" | "off" | "0" | "0.0" => Ok(false),
        _ => Err(InvalidValue::new("must be true or false, yes or no, or 1 or 0")),
    }
}

fn envelope_key(text: &str) -> Result<EnvelopeKey, InvalidValue> {
    let standard = text.trim_end_matches('=').replace('-', "+").replace('_', "/");
    let bytes = STANDARD_NO_PAD.decode(standard).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.map(EnvelopeKey::new).ok_or(InvalidValue::new("must be 32 bytes in base64"))
}
