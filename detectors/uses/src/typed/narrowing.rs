//! The type that a test gives a variable: `it is Invoice`, `isinstance(it, Invoice)`, a switch on types.

use thymus_syntax::{Kind, Node, Role};

use super::accessors::callee_name;
use super::scopes;

/// How many earlier places of a variable are looked at.
const MOST_PLACES: usize = 32;

/// The type that a name was last tested for, and whether it stands in a branch of that test.
pub fn tested_type(name: Node<'_>) -> Option<(Node<'_>, bool)> {
    let earlier = scopes::body(name).names(name.text()).rev().skip_while(|it| it.index >= name.index);
    earlier.take(MOST_PLACES).find_map(|place| {
        let test = place.parent()?;
        let holds_name = |it: &Node| it.range().contains(&name.range().start);
        let tested = match test.kind() {
            Kind::Comparison => test.all(Role::Value).nth(1).filter(|it| it.kind() == Kind::Type)?,
            Kind::Call if callee_name(test) == Some("isinstance") => test.all(Role::Argument).nth(1)?,
            Kind::Switch => {
                let pattern = test.children().find(holds_name)?.get(Role::Pattern)?;
                return (pattern.kind() == Kind::Type).then_some((pattern, true));
            }
            _ => return None,
        };
        let branch = scopes::enclosing(test, Kind::If).and_then(|it| it.get(Role::None));
        (tested != place).then_some((tested, branch.is_some_and(|it| holds_name(&it))))
    })
}
