//! Putting a command under Landlock.

use std::{io, os::unix::process::CommandExt, process};

use landlock::{
    ABI, Access as _, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, make_bitflags,
};
use rustix::{
    fs::{Mode, OFlags},
    thread::{CapabilitySet, CapabilitySets, set_capabilities},
};

use crate::{
    Error,
    grants::{Access, Grant},
};

/// Before this, a command could truncate any file of its user's, the store's among them.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V9;

/// A ruleset that denies all that this kernel can deny, the network aside.
pub(crate) fn ruleset() -> Result<RulesetCreated, Error> {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let create = || {
        let wanted =
            required.handle_access(AccessFs::from_all(OLDEST))?.set_compatibility(CompatLevel::BestEffort);
        wanted.handle_access(AccessFs::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?.create()
    };
    create().map_err(|_| Error::Unconfined)
}

/// Confines the child to the grants just before it starts.
pub(crate) fn on_exec(child: &mut process::Command, grants: &[Grant]) -> Result<(), Error> {
    let mut ruleset = ruleset()?;
    for Grant { path, access } in grants {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let Ok(file) = rustix::fs::open(path, flags, Mode::empty()) else { continue };
        let write =
            AccessFs::from_all(NEWEST) & !make_bitflags!(AccessFs::{MakeBlock | MakeChar | ResolveUnix});
        let rights = match access {
            Access::List => AccessFs::ReadDir.into(),
            Access::Read => AccessFs::from_read(NEWEST),
            Access::Write => write,
            Access::WriteUnlisted => write & !AccessFs::ReadDir,
            Access::Connect => AccessFs::ResolveUnix.into(),
        };
        ruleset = ruleset.add_rule(PathBeneath::new(file, rights)).map_err(io::Error::other)?;
    }
    let mut ruleset = Some(ruleset);
    let enter = move || {
        // This also sets `no_new_privs`, so that root does not get its capabilities back on exec.
        ruleset.take().ok_or(io::ErrorKind::Other)?.restrict_self().map_err(io::Error::other)?;
        // Some of them would let it read the host's environment and memory in spite of Landlock.
        let none = CapabilitySet::empty();
        Ok(set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?)
    };
    // SAFETY: the supervisor has one thread, so the forked child may call anything.
    #[allow(unsafe_code)]
    unsafe {
        child.pre_exec(enter)
    };
    Ok(())
}
