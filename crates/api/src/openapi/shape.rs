//! The schemas of single values, lists and maps.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use pushwell_domain::delivery::{Code, State, Stop};
use pushwell_domain::{
    AppName, Badge, BroadcastId, CallerKey, Category, Content, DeliveryId, DeviceId, EnvelopeKey,
    Json, Locale, NotificationId, PauseMode, Priority, Provider, RecipientId, Render, Sound,
    TimeOfDay, TimeZone, Timestamp, Token, Topic,
};
use pushwell_engine::view::{AckEvent, BroadcastState, RevokedReason, SkipReason};
use serde_json::json;
use utoipa::openapi::schema::{AnyOf, ArrayBuilder, SchemaType};
use utoipa::openapi::{Components, ObjectBuilder, Ref, RefOr, Schema, SchemaFormat, Type};

use crate::input::{Flag, Limit, Name, Patch, Refusal, Subscription};
use crate::problem::ProblemCode;

/// A type that appears in a request or an answer.
pub(crate) trait Shape {
    /// Whether it may also be `null`.
    const NULLABLE: bool = false;

    /// Its schema, or a reference to it. What is referred to is added to `components`.
    fn schema(components: &mut Components) -> RefOr<Schema>;
}

macro_rules! shapes {
    ($($($type:ty),+ => $schema:expr;)+) => {$($(
        impl Shape for $type {
            fn schema(_: &mut Components) -> RefOr<Schema> {
                $schema.into()
            }
        }
    )+)+};
}

shapes! {
    bool, Flag => of(Type::Boolean);
    u16, u32, u64 => of(Type::Integer).minimum(Some(0));
    NonZeroU32 => of(Type::Integer).minimum(Some(1));
    Limit => of(Type::Integer).minimum(Some(1)).maximum(Some(100));
    f64 => of(Type::Number);
    String, &str, Name, Token => of(Type::String);
    AppName, RecipientId, DeviceId, Category, Topic, CallerKey =>
        of(Type::String).min_length(Some(1)).max_length(Some(255));
    NotificationId, DeliveryId, BroadcastId => formatted("uuid");
    Timestamp => formatted("date-time");
    EnvelopeKey => formatted("byte");
    Provider => of(Type::String).examples(["apns", "fcm", "expo", "web"]);
    Locale => of(Type::String).examples(["pt-BR"]);
    TimeZone => of(Type::String).examples(["Europe/Berlin"]);
    TimeOfDay => of(Type::String).examples(["22:00"]);
    Duration => any_of([of(Type::Number).into(), of(Type::String).examples(["15m"]).into()]);
    Sound => any_of([of(Type::String).into(), of(Type::Boolean).into()]);
    Badge => any_of([of(Type::Integer).into(), of(Type::String).enum_values(Some(["unread"])).into()]);
    Subscription, Content => of(Type::Object);
    Json => ObjectBuilder::new().schema_type(SchemaType::AnyValue);
}

macro_rules! enums {
    ($($type:ident),+) => {$(
        impl Shape for $type {
            fn schema(components: &mut Components) -> RefOr<Schema> {
                let names = Self::ALL.iter().map(|value| json!(value));
                named(stringify!($type), of(Type::String).enum_values(Some(names)).into(), components)
            }
        }
    )+};
}

enums!(State, Code, Stop, SkipReason, RevokedReason, BroadcastState);
enums!(Priority, Render, PauseMode, AckEvent, ProblemCode);

impl<T: Shape> Shape for Option<T> {
    const NULLABLE: bool = true;

    fn schema(components: &mut Components) -> RefOr<Schema> {
        T::schema(components)
    }
}

impl<T: Shape> Shape for Patch<T> {
    const NULLABLE: bool = true;

    fn schema(components: &mut Components) -> RefOr<Schema> {
        T::schema(components)
    }
}

impl<T: Shape> Shape for Result<T, Refusal> {
    fn schema(components: &mut Components) -> RefOr<Schema> {
        T::schema(components)
    }
}

impl<T: Shape> Shape for Vec<T> {
    fn schema(components: &mut Components) -> RefOr<Schema> {
        ArrayBuilder::new().items(T::schema(components)).into()
    }
}

impl<K, V: Shape> Shape for BTreeMap<K, V> {
    fn schema(components: &mut Components) -> RefOr<Schema> {
        of(Type::Object).additional_properties(Some(V::schema(components))).into()
    }
}

/// Adds `schema` to the components, and refers to it.
pub(super) fn named(
    name: &str,
    schema: RefOr<Schema>,
    components: &mut Components,
) -> RefOr<Schema> {
    components.schemas.insert(name.to_owned(), schema);
    Ref::from_schema_name(name).into()
}

pub(super) fn nullable(schema: RefOr<Schema>) -> RefOr<Schema> {
    match schema {
        RefOr::T(Schema::Object(mut object)) => {
            if let SchemaType::Type(only) = object.schema_type.clone() {
                object.schema_type = SchemaType::from_iter([only, Type::Null]);
            }
            object.into()
        }
        other => any_of([other, of(Type::Null).into()]).into(),
    }
}

fn of(kind: Type) -> ObjectBuilder {
    ObjectBuilder::new().schema_type(kind)
}

fn formatted(format: &str) -> ObjectBuilder {
    of(Type::String).format(Some(SchemaFormat::Custom(format.to_owned())))
}

fn any_of(choices: [RefOr<Schema>; 2]) -> Schema {
    let mut choice = AnyOf::new();
    choice.items = choices.into();
    Schema::AnyOf(choice)
}
