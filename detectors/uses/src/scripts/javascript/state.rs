//! Hooks and stores that hold state.

use super::invocation::Invocation;
use super::reader::Reader;
use crate::scripts::graph::{Id, Rule, UNKNOWN};

impl Reader<'_, '_> {
    /// `[value, setValue]`.
    pub(super) fn state(&mut self, call: &Invocation) -> Id {
        let (state, update) = (self.graph.local(""), self.graph.local(""));
        self.graph.declare_type(state, call.type_argument);
        let first = if call.name == "createResource" {
            self.run(call)
        } else {
            self.graph.call(call.argument(0), &[])
        };
        self.graph.assign(
            if call.takes_function() || call.name == "createResource" { first } else { call.argument(0) },
            state,
        );
        // The setter takes a value, which gives itself when called, or a function of the old one.
        let next = self.graph.call(update, &[state]);
        self.graph.assign(next, state);
        self.graph.fall_back(update, next, update);
        if call.name == "createStore" {
            // Solid's setter also takes a key, and then its value.
            self.graph.rule(update, Rule::Key(state));
        }
        let setter = self.graph.function(&[update], UNKNOWN);
        self.tuple(&[state, setter])
    }

    /// `[state, dispatch]`.
    pub(super) fn reduced(&mut self, call: &Invocation) -> Id {
        let state = self.graph.local("");
        self.graph.flow(call.argument(1), state);
        let next = self.graph.call(call.argument(0), &[state]);
        self.graph.flow(next, state);
        self.tuple(&[state, UNKNOWN])
    }

    /// Gives a store's first state to the reducers that were read among its arguments.
    pub(super) fn start_store(&mut self, call: &Invocation) {
        let options = self.graph.literal(call.argument(0)).map(|options| self.graph.object(options));
        let first = options.and_then(|options| options.property("initialState")).unwrap_or(call.argument(0));
        self.graph.flow(first, self.store);
    }
}
