//! Whether a literal or a constant is a value of one of the API's enums.

use rustc_hash::FxHashSet;
use thymus_openapi::SchemaId;
use thymus_openapi::change::{Change, Part};
use thymus_syntax::{Kind, Node, Role};
use thymus_uses::routes::is_client;
use thymus_uses::spelling::letters;
use thymus_uses::words::{Rarity, rarity};
use thymus_uses::{Claim, Client, Doubt, Evidence, Verdict};

use crate::api::holders;
use crate::calls::generated::{is_of_client, origin};
use crate::code::nodes::{Syntax, has_word, spells};
use crate::tracing::Tracing;

/// How many nodes on each side of a lone value are looked at for the enum's other values.
const NEARBY: u32 = 60;

/// The enums that had one value, and what holds them.
pub struct Enum<'t, 'c, 'a> {
    pub tracing: &'t Tracing<'c, 'a>,
    pub value: &'t str,
    pub holders: Vec<&'t Part>,
    /// The letters of its other values.
    siblings: FxHashSet<String>,
    /// The same of each enum that keeps the value.
    rivals: Vec<FxHashSet<String>>,
    /// The letters of the names that a type for it may have.
    type_names: Vec<String>,
}

impl<'t, 'c, 'a> Enum<'t, 'c, 'a> {
    pub fn new(tracing: &'t Tracing<'c, 'a>, changes: &[&'t Change], value: &'t str) -> Self {
        let (api, spec) = (tracing.api, tracing.api.spec);
        let holders: Vec<_> = changes.iter().flat_map(|it| holders(it)).collect();
        let parts = || changes.iter().map(|it| &it.part).chain(holders.iter().copied());
        let contents = parts().filter_map(|it| api.contents(it)).map(|it| spec.items(it).unwrap_or(it));
        let own: FxHashSet<_> = contents.flat_map(|it| spec.alternatives(it)).collect();
        let values = |ids: &mut dyn Iterator<Item = SchemaId>| -> FxHashSet<String> {
            let all = ids.flat_map(|id| &spec.schemas[id].choices).filter_map(|it| it.as_str());
            all.filter(|it| *it != value).map(letters).collect()
        };
        let others = parts().flat_map(|it| in_other_variants(tracing, it));
        let mut siblings = values(&mut own.iter().copied().chain(others));
        siblings
            .extend(parts().flat_map(|it| mapped_values(tracing, it)).filter(|it| *it != value).map(letters));
        let rivals = api.enums_with(value).iter().filter(|it| !own.contains(it));
        let rivals = rivals.map(|&it| values(&mut std::iter::once(it))).collect();
        let named = own.iter().map(|&it| &spec.schemas[it]).filter(|it| it.named).map(|it| letters(&it.name));
        let after_holders = parts().filter_map(|part| match part {
            Part::Field { schema, name } => Some(letters(schema) + &letters(name)),
            Part::Parameter { endpoint, name, .. } => Some(letters(&endpoint.id) + &letters(name)),
            _ => None,
        });
        let type_names = named.chain(after_holders).collect();
        Self { tracing, value, holders, siblings, rivals, type_names }
    }

    /// Whether a name is that of a type for the enum.
    pub fn is_type(&self, name: &str) -> bool {
        let bare = |name: &str| name.replace("params", "").trim_end_matches("enum").to_owned();
        let name = bare(&letters(name));
        self.type_names.iter().any(|it| bare(it) == name)
    }

    fn is_distinctive(&self) -> bool {
        self.rivals.is_empty() && rarity(self.value) == Rarity::Compound
    }

    /// The verdict on an expression that spells the value. `None` is something else of that spelling.
    pub fn judge(&self, written: Node<'a>) -> Option<Verdict> {
        let partner = partner(written);
        let name = partner.map_or("", Node::text);
        let holder = self.holders.iter().filter_map(|it| it.name()).find(|it| spells(name, it));
        let field = partner.filter(|_| holder.is_some()).and_then(|it| self.field_verdict(it));
        let (count, is_disputed) = self.neighbours(written);
        let beside = |count| Verdict::Use(Evidence::Siblings { first: self.value.to_owned(), count });
        let is_disowned = matches!(
            field,
            Some(Verdict::Other(Claim::OwnType(_) | Claim::Library | Claim::OtherSchema(_) | Claim::Ruled))
        );
        let is_hinted = holder.is_some() || self.is_distinctive();
        let enough = (self.siblings.len().min(6) / 2).max(2 - usize::from(is_hinted && !is_disowned));
        let typed = written
            .ancestors()
            .take(4)
            .flat_map(|it| it.type_names().into_iter().chain(it.get(Role::Name)))
            .find(|it| self.is_type(it.text()));
        Some(match field {
            Some(verdict @ Verdict::Use(_)) => verdict,
            _ if typed.is_some() => Verdict::Use(Evidence::Type(typed?.text().to_owned())),
            _ if holder.is_some() && partner.is_some_and(|it| self.is_from_library(it)) => {
                Verdict::Doubt(Doubt::Disputed)
            }
            _ if count >= enough && !is_disputed => beside(count),
            _ if is_disowned => return None,
            _ if holder.is_some_and(|it| {
                self.is_distinctive() || rarity(it) == Rarity::Compound && !is_disputed
            }) =>
            {
                Verdict::Use(Evidence::Distinctive)
            }
            _ if count >= enough => Verdict::Doubt(Doubt::Disputed),
            Some(Verdict::Doubt(doubt)) => Verdict::Doubt(doubt),
            _ if self.is_distinctive() && written.is(Kind::String) => Verdict::Doubt(Doubt::Resembles),
            _ => return None,
        })
    }

    /// Whether a field is read from what another service's library gave, as `stripe.subscriptions.retrieve()` does.
    fn is_from_library(&self, field: Node<'a>) -> bool {
        let code = self.tracing.code;
        let Some(object) = field.access_by().map(|it| it.object) else { return false };
        let is_imported = |name: Node<'a>| code.reaching(name).iter().any(|it| it.by.is(Kind::Import));
        let is_foreign = |call: Node<'a>| {
            let links: Vec<_> = std::iter::successors(Some(call), |it| it.receiver()).collect();
            let [_, _, .., first] = links[..] else { return false };
            let mut makers = code
                .values(first)
                .into_iter()
                .filter(|it| it.is(Kind::Construction))
                .filter_map(Syntax::last_name);
            call.is(Kind::Call)
                && (is_imported(first) || makers.any(is_imported))
                && !links.iter().any(|it| is_client(it.callee_name()))
                && call.get(Role::Callee).is_some_and(|it| {
                    matches!(origin(code, it), Some(Client::Outside(_))) && !is_of_client(code, it)
                })
        };
        let variables = object.is(Kind::Name).then(|| code.values(object));
        variables.unwrap_or_else(|| vec![object]).into_iter().any(is_foreign)
    }

    /// What is known of the field that a name reads, or that a variable of that name was given.
    fn field_verdict(&self, name: Node<'a>) -> Option<Verdict> {
        let code = self.tracing.code;
        let bindings = if name.role() == Role::Name { Vec::new() } else { code.reaching(name) };
        let sources = bindings.iter().map(|it| it.value().and_then(Syntax::last_name).unwrap_or(it.name));
        let offsets: Vec<_> = sources.chain([name]).map(Node::range).collect();
        let mentions = self.holders.iter().flat_map(|it| self.tracing.mentions(it));
        let here = mentions.filter(|it| {
            it.path == code.file(name).path && offsets.iter().any(|range| range.contains(&it.offset))
        });
        here.min_by_key(|it| (!it.is_sure(), !matches!(it.verdict, Verdict::Doubt(_))))
            .map(|it| it.verdict.clone())
    }

    /// How many of the enum's other values are near, and whether another enum has as many of its own there.
    fn neighbours(&self, written: Node<'a>) -> (usize, bool) {
        let near: FxHashSet<_> = around(written).into_iter().map(|it| letters(it.text())).collect();
        let count = self.siblings.intersection(&near).count();
        (count, self.rivals.iter().any(|it| it.intersection(&near).count() >= count))
    }
}

/// The strings, or for a constant the names, in the list, switch, map or type that an expression is in.
pub fn around(written: Node) -> Vec<Node> {
    let is_group = |it: &Node| matches!(it.kind(), Kind::Switch | Kind::List | Kind::Map | Kind::Class);
    let is_part =
        |it: &Node| !matches!(it.kind(), Kind::Function | Kind::Call | Kind::If | Kind::Return | Kind::File);
    let group = written.ancestors().take_while(is_part).filter(is_group).take(2).last();
    let nodes: Vec<_> = match group {
        Some(group) => group.descendants().collect(),
        None => written
            .tree
            .root()
            .descendants()
            .skip(written.index.saturating_sub(NEARBY) as usize)
            .take(2 * NEARBY as usize)
            .collect(),
    };
    let is_constant = |it: Node| it.is(Kind::Name) && (group.is_some() || it.role() == Role::Name);
    nodes
        .into_iter()
        .filter(|&it| {
            if written.is(Kind::String) {
                it.is(Kind::Text) || it.held_by(Kind::Variant, Role::Name).is_some()
            } else {
                is_constant(it)
            }
        })
        .collect()
}

/// The name of what a value is compared with, assigned to or passed as.
pub fn partner(value: Node) -> Option<Node> {
    let parent = value.parent()?;
    let other = |it: Node<'_>| it != value;
    match (parent.kind(), value.role()) {
        (Kind::Comparison, _) => subject(parent.all(Role::Value).find(|&it| other(it))?),
        (Kind::Case, Role::Pattern) => subject(parent.enclosing(Kind::Switch)?.get(Role::Value)?),
        (
            Kind::Pair | Kind::Assignment | Kind::Variable | Kind::Field | Kind::Parameter,
            Role::Value | Role::Type,
        ) => parent.last_name(),
        (Kind::List | Kind::Choice | Kind::Cast | Kind::Type | Kind::Other, _) => partner(parent),
        // `"paid".equals(status)`, `["paid"].includes(status)`
        (Kind::Member, Role::Object) => subject(parent.called()?.arguments().next()?),
        (Kind::Call, Role::Argument) => {
            let compares =
                has_word(parent.callee_name(), &["equals", "equal", "eq", "be", "includes", "contains"]);
            let beside =
                parent.arguments().take_while(|&it| other(it) || compares).filter(|&it| other(it)).last();
            let checked =
                parent.receiver().filter(|_| compares).map(|it| it.arguments().next().unwrap_or(it));
            beside.or(checked).map_or(parent.last_name(), subject)
        }
        _ => None,
    }
}

/// The name that says what an expression is: `status` of `invoice.status.as_str()` and of `invoice.get("status")`.
fn subject(expression: Node) -> Option<Node> {
    let name =
        expression.receiver().and_then(Syntax::access_on).map(|it| it.key).or(expression.last_name())?;
    let is_conversion =
        has_word(name.text(), &["str", "string", "value", "text", "deref", "lower", "unwrap"]);
    expression.receiver().filter(|_| is_conversion).and_then(subject).or(Some(name))
}

/// The same field in the other variants of each union that a schema is in.
fn in_other_variants(tracing: &Tracing, part: &Part) -> Vec<SchemaId> {
    let (Part::Field { schema, name }, spec) = (part, tracing.api.spec) else { return Vec::new() };
    let Some(id) = tracing.api.schema(schema) else { return Vec::new() };
    let variants = tracing.api.unions_with(id).flat_map(|it| &it.variants);
    variants.filter_map(|&it| spec.schemas[it].field(name)).map(|it| it.schema).collect()
}

fn mapped_values<'c>(tracing: &Tracing<'c, '_>, part: &Part) -> Vec<&'c str> {
    let (Part::Field { schema, .. } | Part::Schema(schema)) = part else { return Vec::new() };
    let unions = tracing.api.schema(schema).into_iter().flat_map(|id| tracing.api.unions_with(id));
    let discriminators = unions.filter_map(|it| it.discriminator.as_ref());
    discriminators.flat_map(|it| &it.mapping).map(|it| it.0.as_str()).collect()
}
