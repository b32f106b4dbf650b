//! What the caller says about the API: its objects, its operations and what changed.

/// The API as the apps know it, that is, with the old names.
#[derive(Clone, Debug, Default)]
pub struct Api {
    /// Every object schema, changed or not: one that keeps a name is evidence too.
    pub shapes: Vec<Shape>,
    pub operations: Vec<Operation>,
}

/// An index into [`Api::shapes`].
pub type ShapeId = usize;

/// One object schema, with `allOf` merged in.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The schema's name, such as `Article`. Empty for an inline schema.
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub name: String,
    pub value: Value,
}

/// What a field, a reply or a request body holds.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub kind: Kind,
    /// The objects that it is (several for `oneOf`), or that its list or map holds at any depth.
    pub shapes: Vec<ShapeId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Unstated, or one of several kinds.
    #[default]
    Any,
    String,
    Number,
    Boolean,
    Object,
    List,
    /// An object with free keys (`additionalProperties`).
    Map,
}

#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// In any case.
    pub method: String,
    /// As in the spec, such as `/articles/{slug}`.
    pub path: String,
    /// The `operationId`, or empty.
    pub id: String,
    /// The body of its successful replies.
    pub returns: Value,
    /// Its request body.
    pub takes: Value,
    /// The names of its query parameters, which a field's rename leaves alone.
    pub query: Vec<String>,
}

/// One changed field of one shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub shape: ShapeId,
    pub old: String,
    /// `None` for a field that was removed or changed its type: its uses get no edit.
    pub new: Option<String>,
}
