//! The example project in `tests/example`.

use std::{fs, path::Path};

use crate::{Mock, Project, Reply};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../example");

impl Project {
    /// A committed copy of the example, and the API that its config names, with `primary` renamed.
    pub fn example() -> (Project, Mock) {
        let api = Mock::start();
        api.handle(|request| match fs::read(format!("{EXAMPLE}/api{}.json", request.path)) {
            Ok(body) => Reply::new(200, body).header("content-type", "application/json"),
            Err(_) => Reply::new(404, ""),
        });
        let project = Project::new();
        project.copy(&Path::new(EXAMPLE).join("repo"), ".");
        project.replace("thymus.toml", "https://api.invoicing.example", &api.url());
        project.commit("Add the billing tools");
        (project, api)
    }
}
