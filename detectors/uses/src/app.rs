//! An app's files going in, and its uses coming out.

/// One app. Paths use `/`, and all start at the same folder.
#[derive(Clone, Copy)]
pub struct App<'a> {
    /// Every file of the app, for following imports.
    pub paths: &'a [String],
    /// The files that hold an old or a new name as a whole word. Only these can yield uses.
    pub files: &'a [Source<'a>],
    /// Reads another of `paths`, when an import or a template leads there.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

#[derive(Clone, Debug, Default)]
pub struct Traced {
    /// In order of file, then offset. A place appears once.
    pub uses: Vec<Use>,
    /// Those of [`App::files`] that could not be read as their language, so may hide uses.
    pub unparsed: Vec<Unparsed>,
}

/// One place that names a changed field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Use {
    /// An index into [`App::files`].
    pub file: usize,
    /// The byte offset of the name's first letter.
    pub offset: usize,
    /// An index into the changes: the best supported, where several shapes share the rename.
    pub change: usize,
    /// False when the evidence leaves room for doubt. Such a use never has an edit.
    pub sure: bool,
    /// Present for a sure use of a renamed field.
    pub edit: Option<Edit>,
    /// Why this is taken for a use, in a few words.
    pub evidence: String,
}

/// Text to replace. `old` starts at the use's offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsed {
    /// An index into [`App::files`].
    pub file: usize,
    pub offset: usize,
    pub reason: String,
}
