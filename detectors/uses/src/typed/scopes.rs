//! What a bare name means inside its file.

use thymus_syntax::{Kind, Language, Node, Role};

/// Whether assigning to a name is how a variable is made.
pub fn declares_by_assignment(language: Language) -> bool {
    matches!(language, Language::Python | Language::Ruby | Language::Php)
}

/// Whether a method can name its object's members without `this`.
pub fn has_implicit_this(language: Language) -> bool {
    !matches!(language, Language::Go | Language::Python | Language::Rust | Language::Php)
}

pub fn enclosing(node: Node<'_>, kind: Kind) -> Option<Node<'_>> {
    node.ancestors().find(|it| it.kind() == kind)
}

/// The nearest named function round a node, or else its file.
pub fn body(node: Node<'_>) -> Node<'_> {
    let named = node.ancestors().find(|it| it.kind() == Kind::Function && it.name().is_some());
    named.unwrap_or(node.tree.root())
}

/// The names that a node brings into scope.
fn declared(node: Node<'_>) -> Vec<Node<'_>> {
    fn in_pattern(pattern: Node<'_>) -> Vec<Node<'_>> {
        let binds = |it: &Node| {
            let is_shorthand = it.parent().is_some_and(|pair| pair.get(Role::Value).is_none());
            it.kind() == Kind::Name
                && !it.text().starts_with(char::is_uppercase)
                && !matches!(it.role(), Role::Callee)
                && (it.role() != Role::Key || is_shorthand)
        };
        pattern.descendants().chain([pattern]).filter(binds).collect()
    }
    let patterns = || node.all(Role::Pattern).flat_map(in_pattern);
    match node.kind() {
        Kind::Parameter if node.get(Role::Object).is_some() => Vec::new(),
        // Swift's `if let name` unwraps what has that name already.
        Kind::Variable
            if node.tree.language == Language::Swift && node.children().all(|it| it.role() == Role::Name) =>
        {
            Vec::new()
        }
        Kind::Parameter | Kind::Variable | Kind::Loop => node.all(Role::Name).chain(patterns()).collect(),
        Kind::Case if matches!(node.tree.language, Language::Rust | Language::Swift) => patterns().collect(),
        Kind::Assignment if declares_by_assignment(node.tree.language) => {
            let targets = node.all(Role::Target).flat_map(|it| match it.kind() {
                Kind::List => it.children().collect(),
                _ => vec![it],
            });
            targets.filter(|it| it.kind() == Kind::Name).collect()
        }
        _ => Vec::new(),
    }
}

/// The name in the declaration of the variable or parameter that a name refers to.
pub fn declaration<'a>(name: Node<'a>) -> Option<Node<'a>> {
    let same = |node: Node<'a>| declared(node).into_iter().find(|it| it.text() == name.text());
    let is_before = |node: &Node| node.range().end <= name.range().start;
    let by_assignment = declares_by_assignment(name.tree.language);
    for scope in name.ancestors() {
        if let Some(own) =
            same(scope).filter(|&it| it == name || matches!(scope.kind(), Kind::Loop | Kind::Case))
        {
            // What a loop goes over is outside it.
            let is_iterated =
                scope.get(Role::Value).is_some_and(|it| it.range().contains(&name.range().start));
            if own == name && scope.kind() != Kind::Assignment || own != name && !is_iterated {
                return Some(own);
            }
        }
        let found = match scope.kind() {
            Kind::Class | Kind::Extension => None,
            Kind::Function | Kind::File if by_assignment => {
                let declares = |it: &Node<'a>| {
                    let mut outer = it.ancestors().take(2).filter(|&node| same(node) == Some(*it));
                    outer.any(|node| node.kind() == Kind::Loop || is_before(&node))
                        && enclosing(*it, Kind::Function).unwrap_or(name.tree.root()) == scope
                };
                scope.names(name.text()).rev().skip_while(|it| it.index >= name.index).find(declares)
            }
            // A comprehension's loops come after its result.
            _ if by_assignment => scope.children().filter(|it| it.kind() == Kind::Loop).find_map(same),
            Kind::File => scope.children().filter(|it| it.kind() == Kind::Variable).find_map(same),
            _ => {
                let earlier = scope.children().take_while(is_before).filter(|it| it.kind() != Kind::Loop);
                earlier.flat_map(leaked).filter_map(same).last()
            }
        };
        if found.is_some() {
            return found;
        }
    }
    name.parent().and_then(same).filter(|&it| it == name)
}

/// Where a variable starts. In a language that declares by assigning, a later assignment makes no new one.
pub fn first_declaration(name: Node<'_>) -> Node<'_> {
    if !declares_by_assignment(name.tree.language) || name.role() != Role::Target {
        return name;
    }
    let scope = enclosing(name, Kind::Function);
    let declares = |it: &Node| {
        let is_parameter =
            it.role() == Role::Name && it.parent().is_some_and(|it| it.kind() == Kind::Parameter);
        (is_parameter || it.role() == Role::Target) && enclosing(*it, Kind::Function) == scope
    };
    scope.unwrap_or(name.tree.root()).names(name.text()).find(declares).unwrap_or(name)
}

/// A statement, and the declarations in it that outlive it, as those of Swift's `guard let` do.
fn leaked(statement: Node<'_>) -> Vec<Node<'_>> {
    match statement.kind() {
        Kind::Case => Vec::new(),
        Kind::Other => statement.children().flat_map(leaked).collect(),
        Kind::If if statement.text().starts_with("guard") => statement.children().flat_map(leaked).collect(),
        // C#'s `out` and `is` declare for the rest of the block.
        Kind::If | Kind::Call if statement.tree.language == Language::CSharp => {
            let test = statement.get(Role::Condition).unwrap_or(statement);
            std::iter::once(test).chain(test.descendants()).filter(|it| it.kind() == Kind::Variable).collect()
        }
        _ => vec![statement],
    }
}

/// Whether a name stands alone, and is no member, key, label or type.
pub fn is_reference(name: Node<'_>) -> bool {
    let is_shorthand = || name.parent().is_some_and(|pair| pair.get(Role::Value).is_none());
    name.kind() == Kind::Name
        && match name.role() {
            Role::Name | Role::Alias | Role::Source => false,
            Role::Key => name.parent().is_some_and(|it| it.kind() == Kind::Index) || is_shorthand(),
            _ => true,
        }
}

/// The other places in its function that have a variable's name.
pub fn references<'a>(declared: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    body(declared).names(declared.text()).filter(move |&it| it != declared && is_reference(it))
}

/// The path that a file imports a name from.
pub fn import_of<'a>(name: &str, from: Node<'a>) -> Option<&'a str> {
    let gives = |import: &Node| match import.get(Role::Alias).or(import.get(Role::Name)) {
        Some(given) => given.text() == name,
        None => source(*import).is_some_and(|path| {
            let mut segments = segments(path).rev().filter(|it| !is_version(it));
            segments.next() == Some(name) || path.split('.').next() == Some(name) && !path.contains('/')
        }),
    };
    from.tree.imports().find(gives).and_then(source)
}

pub fn source(import: Node<'_>) -> Option<&str> {
    import.get(Role::Source).map(|it| it.string().unwrap_or(it.text()))
}

pub fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '.', ':', '\\']).filter(|it| !it.is_empty())
}

/// The `v2` that ends a Go module's path.
fn is_version(segment: &str) -> bool {
    segment.strip_prefix('v').is_some_and(|rest| rest.parse::<u8>().is_ok_and(|number| number > 1))
}
