//! Which apps depend on a part of the API that could not be compared.

use std::collections::BTreeSet;

use thymus_openapi::change::Endpoint;
use thymus_openapi::{Operation, Spec};
use thymus_sdk::prelude::*;
use thymus_uses::candidates;

use crate::changes::Gap;
use crate::code::Code;

pub struct Uncompared<'a> {
    spec: &'a Spec,
    /// Each gap, and the files of all the apps that name any of its fields.
    gaps: Vec<(&'a Gap, BTreeSet<String>)>,
}

impl<'a> Uncompared<'a> {
    pub fn new(run: &Run, code: &Code, spec: &'a Spec, gaps: &'a [Gap]) -> Result<Self> {
        let search = |gap: &'a Gap| {
            Ok((gap, code.search(run, &candidates::regexes(gap.fields.iter().map(String::as_str)))?))
        };
        Ok(Self { spec, gaps: gaps.iter().map(search).collect::<Result<_>>()? })
    }

    /// Why an app is a skip. `callers` gives, for each operation, a file of the app that calls it.
    pub fn in_app(
        &self,
        paths: &[String],
        callers: impl Fn(&[Endpoint]) -> Vec<Option<String>>,
    ) -> Option<String> {
        let (of_operations, endpoints): (Vec<&Gap>, Vec<Endpoint>) =
            self.gaps.iter().filter_map(|(gap, _)| Some((*gap, gap.endpoint.clone()?))).unzip();
        let mut calls = callers(&endpoints).into_iter().zip(endpoints.iter().zip(of_operations));
        if let Some((path, (endpoint, gap))) = calls.find_map(|(path, rest)| Some((path?, rest))) {
            return Some(format!("{path} calls `{endpoint}`, which was not compared, as {}", gap.cause));
        }
        let naming = self
            .gaps
            .iter()
            .filter_map(|(gap, files)| Some((gap, paths.iter().find(|it| files.contains(*it))?)));
        let (gap, path) = naming.min_by_key(|it| it.0.endpoint.is_some())?;
        // An app whose calls are not seen at all may get its data from any operation.
        let all: Vec<_> = self.spec.operations.iter().map(Operation::endpoint).collect();
        let may_use = gap.endpoint.is_none() || callers(&all).iter().all(Option::is_none);
        may_use.then(|| format!("{path} may use fields that were not compared, as {}", gap.cause))
    }
}
