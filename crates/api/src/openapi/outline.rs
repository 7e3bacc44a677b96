//! The schemas of objects with named fields.

use utoipa::openapi::schema::AdditionalProperties;
use utoipa::openapi::{Components, Object, RefOr, Schema};

use super::examples;
use super::shape::{Shape, named, nullable};

/// An object that has a schema of its own name.
pub(crate) trait Described {
    const NAME: &str;

    fn outline() -> Outline;
}

impl<T: Described> Shape for T {
    fn schema(components: &mut Components) -> RefOr<Schema> {
        let mut object = T::outline().into_object(components);
        object.examples.extend(examples::of(T::NAME));
        named(T::NAME, object.into(), components)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It may leave out what can be `null`, and may have no other fields.
    Request,
    /// It has every field, and may gain more in a later version.
    Answer,
    /// Any field may be left out or `null`.
    MergePatch,
}

/// An object's fields.
pub(crate) struct Outline {
    role: Role,
    description: &'static str,
    pub(super) fields: Vec<Field>,
}

pub(super) struct Field {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) required: bool,
    nullable: bool,
    pub(super) schema: fn(&mut Components) -> RefOr<Schema>,
}

impl Outline {
    pub(crate) fn request(description: &'static str) -> Self {
        Self { role: Role::Request, description, fields: Vec::new() }
    }

    pub(crate) fn answer(description: &'static str) -> Self {
        Self { role: Role::Answer, description, fields: Vec::new() }
    }

    pub(crate) fn merge_patch<T: Described>(description: &'static str) -> Self {
        let loosen = |field| Field { required: false, nullable: true, ..field };
        let fields = T::outline().fields.into_iter().map(loosen).collect();
        Self { role: Role::MergePatch, description, fields }
    }

    pub(crate) fn field<T: Shape>(mut self, name: &'static str, description: &'static str) -> Self {
        self.fields.push(Field {
            name,
            description: description.trim(),
            required: self.role == Role::Answer || !T::NULLABLE,
            nullable: T::NULLABLE,
            schema: T::schema,
        });
        self
    }

    /// A field whose type is that of the struct's own.
    pub(crate) fn field_of<S, T: Shape>(
        self,
        name: &'static str,
        description: &'static str,
        _: fn(&S) -> &T,
    ) -> Self {
        self.field::<T>(name, description)
    }

    /// Takes in the fields of another object.
    pub(crate) fn and<T: Described>(mut self) -> Self {
        self.fields.extend(T::outline().fields);
        self
    }

    /// Says that an answer leaves this field out in place of writing `null`.
    pub(crate) fn omits(mut self, name: &str) -> Self {
        for field in self.fields.iter_mut().filter(|field| field.name == name) {
            (field.required, field.nullable) = (false, false);
        }
        self
    }

    pub(super) fn into_object(self, components: &mut Components) -> Object {
        let mut object = Object::new();
        object.description = Some(self.description.trim().to_owned());
        if self.role != Role::Answer {
            object.additional_properties = Some(Box::new(AdditionalProperties::FreeForm(false)));
        }
        for field in self.fields {
            let schema = (field.schema)(components);
            let schema = if field.nullable { nullable(schema) } else { schema };
            object.properties.insert(field.name.to_owned(), describe(schema, field.description));
            object.required.extend(field.required.then(|| field.name.to_owned()));
        }
        object
    }
}

fn describe(mut schema: RefOr<Schema>, text: &str) -> RefOr<Schema> {
    match &mut schema {
        RefOr::Ref(reference) => reference.description = text.to_owned(),
        RefOr::T(Schema::Object(object)) => object.description = Some(text.to_owned()),
        RefOr::T(Schema::Array(array)) => array.description = Some(text.to_owned()),
        RefOr::T(Schema::AnyOf(choice)) => choice.description = Some(text.to_owned()),
        RefOr::T(_) => {}
    }
    schema
}

/// Describes a type that is serialized as an answer. The fields' types are the struct's own, so the
/// domain and the engine need know nothing of OpenAPI. `..Type` stands for a flattened field.
macro_rules! answer {
    ($type:ident: $($rest:tt)+) => {
        $crate::openapi::answer!($type as $type: $($rest)+);
    };
    (
        $type:ty as $name:ident: $description:literal {
            $($field:ident: $field_description:literal,)*
            $(..$flattened:ty,)?
        } $(omits $($omitted:ident),+)?
    ) => {
        impl $crate::openapi::Described for $type {
            const NAME: &str = stringify!($name);

            fn outline() -> $crate::openapi::Outline {
                $crate::openapi::Outline::answer($description)
                    $(.field_of(stringify!($field), $field_description, |it: &Self| &it.$field))*
                    $(.and::<$flattened>())?
                    $($(.omits(stringify!($omitted)))+)?
            }
        }
    };
}

pub(crate) use answer;
