//! The components in `detectors/`, embedded in the binary.

use include_dir::{Dir, include_dir};

static COMPONENTS: Dir = include_dir!("$THYMUS_COMPONENTS");

/// Each bundled detector's name and component.
pub fn all() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    COMPONENTS.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents())))
}
