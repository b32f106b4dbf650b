//! Finds the rows in each document, and the columns that the two share.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashSet},
    rc::Rc,
};

use indexmap::IndexMap;
use thymus_sdk::prelude::*;

use crate::{
    read::{Cell, Document, Node, composed, loose},
    settings::Side,
};

/// What the one column of an object of plain values is called.
const VALUE: &str = "value";

type Fields<'a> = [(Cow<'a, str>, Node<'a>)];

pub struct Row<'a> {
    /// Empty if it has none.
    pub key: String,
    /// By column, in order.
    pub cells: Vec<(usize, &'a Cell<'a>)>,
}

impl<'a> Row<'a> {
    pub fn cell(&self, column: usize) -> Option<&'a Cell<'a>> {
        self.cells.binary_search_by_key(&column, |(column, _)| *column).ok().map(|at| self.cells[at].1)
    }
}

#[derive(Clone)]
pub struct Table<'a> {
    pub document: &'a Document<'a>,
    pub side: &'a Side<'a>,
    pub rows: Rc<[Row<'a>]>,
    /// From each column's loose name to its name as first written.
    names: IndexMap<String, String>,
    /// The columns that some row has twice.
    doubled: HashSet<usize>,
    /// Objects that are like rows, but at another depth.
    pub elsewhere: Vec<String>,
}

pub struct Pair<'a> {
    pub ours: Table<'a>,
    pub theirs: Table<'a>,
    /// Each compared column's number in the table, and in the source.
    pub columns: Vec<(usize, usize)>,
}

type Input<'a> = (&'a Document<'a>, &'a Side<'a>);

/// `{"EUR": 0.9, "GBP": 0.8}` may be one row or two. The reading that the other file shares is the right one.
pub fn pair<'a>(ours: Input<'a>, theirs: Input<'a>) -> Result<Pair<'a>> {
    let (our_rows, their_rows) = (Table::of_rows(ours)?, Table::of_rows(theirs)?);
    if our_rows.shares_a_key(&their_rows) {
        return Pair::by_name(our_rows, their_rows);
    }
    let (our_values, their_values) = (Table::of_values(ours)?, Table::of_values(theirs)?);
    for (ours, theirs) in
        [(&our_rows, &their_values), (&our_values, &their_rows), (&our_values, &their_values)]
    {
        if ours.shares_a_key(theirs) {
            let columns = vec![(ours.only_column()?, theirs.only_column()?)];
            return Ok(Pair { ours: ours.clone(), theirs: theirs.clone(), columns });
        }
    }
    for table in [&our_rows, &their_rows] {
        table.ensure_rows()?;
    }
    Pair::by_name(our_rows, their_rows)
}

impl<'a> Pair<'a> {
    fn by_name(ours: Table<'a>, theirs: Table<'a>) -> Result<Self> {
        let mut names =
            Vec::from_iter(ours.side.columns.iter().copied().zip(theirs.side.columns.iter().copied()));
        if names.is_empty() {
            let shared = ours.other_than_key().filter(|name| theirs.names.contains_key(&loose(name)));
            names.extend(shared.map(|name| (name, name)));
        }
        ensure!(
            !names.is_empty(),
            "{} and {} share no column: map the table's names to the source's in `columns`",
            ours.name(),
            theirs.name()
        );
        let columns = names.iter().map(|(our, their)| Ok((ours.column(our)?, theirs.column(their)?)));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        columns.sort();
        columns.dedup_by_key(|(ours, _)| *ours);
        Ok(Self { ours, theirs, columns })
    }

    /// With no `columns` set, the table's columns that the source lacks.
    pub fn unshared(&self) -> Vec<&str> {
        let compared: HashSet<_> =
            self.columns.iter().map(|(column, _)| self.ours.heading(*column)).collect();
        self.ours
            .other_than_key()
            .filter(|name| self.ours.side.columns.is_empty() && !compared.contains(name))
            .collect()
    }
}

/// An object, and the keys that lead to it. `None` is a step into a list.
struct Place<'a> {
    path: Vec<Option<&'a str>>,
    fields: &'a Fields<'a>,
}

impl<'a> Table<'a> {
    pub fn name(&self) -> &'a str {
        &self.document.file.name
    }

    pub fn heading(&self, column: usize) -> &str {
        &self.names[column]
    }

    fn empty((document, side): Input<'a>) -> Self {
        let (rows, names, doubled, elsewhere) = Default::default();
        Self { document, side, rows, names, doubled, elsewhere }
    }

    /// The rows are the objects with the wanted columns, at the depth that has most of them.
    fn of_rows(input @ (document, side): Input<'a>) -> Result<Self> {
        let root = start(input)?;
        let having = |names: &[&str]| {
            let names: Vec<_> = names.iter().map(|name| loose(name)).collect();
            objects(root, &|fields| names.iter().any(|name| has(fields, name)))
        };
        let mut found = having(if side.columns.is_empty() { &side.key } else { &side.columns });
        if found.is_empty() {
            found = objects(root, &has_values);
        }
        let mut depths = BTreeMap::<_, Vec<_>>::new();
        found.into_iter().for_each(|place| depths.entry(place.path.len()).or_default().push(place));
        let most = depths.iter().rev().max_by_key(|(_, places)| places.len()).map(|(depth, _)| *depth);
        let places = most.and_then(|depth| depths.remove(&depth)).unwrap_or_default();

        let mut table = Self::empty(input);
        table.elsewhere = depths.values().flatten().map(|place| joined(&place.path, ".")).collect();
        let mut rows: Vec<_> = places.iter().map(|place| table.row(place.fields)).collect();
        let listed = places.iter().any(|place| place.path.contains(&None));
        let key = side.key.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>();
        match key {
            Ok(key) if !key.is_empty() => {
                for row in &mut rows {
                    let parts = key.iter().map(|&column| row.cell(column).map_or("", Cell::value));
                    row.key = composed(&parts.collect::<Vec<_>>().join("/")).into_owned();
                    if row.key.len() < key.len() {
                        // Only the separators are left.
                        row.key.clear();
                    }
                }
            }
            Err(error) if listed => return Err(error),
            _ if listed => {
                bail!("{} is a list of rows: set `key` to the column that names each", document.file.name)
            }
            _ => {
                // The keys that all rows share are a wrapper's, and differ from file to file.
                let first = places.first().map_or(&[][..], |place| &place.path);
                let shared = |&step: &usize| places.iter().all(|place| place.path[step] == first[step]);
                let wrapper = (0..first.len().saturating_sub(1)).take_while(shared).count();
                rows.iter_mut()
                    .zip(&places)
                    .for_each(|(row, place)| row.key = joined(&place.path[wrapper..], "/"));
            }
        }
        table.rows = rows.into();
        Ok(table)
    }

    /// The document's one object of plain values, as rows of one column.
    fn of_values(input: Input<'a>) -> Result<Self> {
        let (root, mut table) = (start(input)?, Self::empty(input));
        let inner = objects(root, &has_values);
        let fields = match (root, &inner[..]) {
            (_, [only]) if !only.path.contains(&None) => only.fields,
            (Node::Map(fields), []) => fields,
            _ => return Ok(table),
        };
        let row = |(key, node): &'a (Cow<'a, str>, Node<'a>)| match node {
            Node::Cell(cell) => Some(Row { key: composed(key.trim()).into_owned(), cells: vec![(0, cell)] }),
            _ => None,
        };
        table.rows = fields.iter().filter_map(row).collect();
        table.names.insert(VALUE.to_owned(), VALUE.to_owned());
        Ok(table)
    }

    /// Nested objects give columns such as `cost.input`. Lists give none, as their order may mean nothing.
    fn row(&mut self, fields: &'a Fields<'a>) -> Row<'a> {
        let mut cells = Vec::new();
        self.add_cells("", fields, &mut cells);
        cells.sort_by_key(|(column, _)| *column);
        self.doubled.extend(cells.windows(2).filter(|two| two[0].0 == two[1].0).map(|two| two[0].0));
        Row { key: String::new(), cells }
    }

    fn add_cells(&mut self, prefix: &str, fields: &'a Fields<'a>, cells: &mut Vec<(usize, &'a Cell<'a>)>) {
        for (name, node) in fields {
            let name = [prefix, name.trim()].concat();
            match node {
                Node::Cell(cell) => {
                    let entry = self.names.entry(loose(&name));
                    cells.push((entry.index(), cell));
                    entry.or_insert(name);
                }
                Node::Map(fields) => self.add_cells(&(name + "."), fields, cells),
                Node::List(_) => {}
            }
        }
    }

    fn column(&self, name: &str) -> Result<usize> {
        let column = self.names.get_index_of(&loose(name)).with_context(|| {
            let has = Vec::from_iter(self.names.values().map(String::as_str)).join(", ");
            format!("{} has no column `{name}`; it has: {has:.500}", self.name())
        })?;
        ensure!(
            !self.doubled.contains(&column),
            "{} has two columns named `{name}`: rename one",
            self.name()
        );
        Ok(column)
    }

    pub fn other_than_key(&self) -> impl Iterator<Item = &str> {
        let key: Vec<_> = self.side.key.iter().map(|name| loose(name)).collect();
        self.names.iter().filter(move |(loose, _)| !key.contains(loose)).map(|(_, name)| name.as_str())
    }

    fn only_column(&self) -> Result<usize> {
        match (&self.side.columns[..], &Vec::from_iter(self.other_than_key())[..]) {
            ([] | [_], [VALUE]) => self.column(VALUE),
            ([name], _) | ([], [name]) => self.column(name),
            _ => bail!(
                "one file has a single value for each key: set `columns` to the one column that holds it"
            ),
        }
    }

    fn shares_a_key(&self, other: &Table) -> bool {
        let keys: HashSet<_> = self.rows.iter().map(|row| &row.key).collect();
        other.rows.iter().any(|row| !row.key.is_empty() && keys.contains(&row.key))
    }

    fn ensure_rows(&self) -> Result {
        ensure!(!self.rows.is_empty(), "{} has no rows", self.name());
        Ok(())
    }
}

/// The part of the document that the `rows` setting names.
fn start<'a>((document, side): Input<'a>) -> Result<&'a Node<'a>> {
    let path = side.rows.unwrap_or_default();
    let step = |node: &'a Node<'a>, name: &str| match node {
        Node::Map(fields) => fields.iter().find(|(key, _)| key == name).map(|(_, node)| node),
        Node::List(items) => items.get(name.parse::<usize>().ok()?),
        Node::Cell(_) => None,
    };
    let found = path.split_terminator('.').try_fold(&document.root, step);
    found.with_context(|| format!("{} has nothing at `{}rows` = \"{path}\"", document.file.name, side.prefix))
}

/// The outermost objects below `root` that pass the test.
fn objects<'a>(root: &'a Node<'a>, test: &dyn Fn(&Fields) -> bool) -> Vec<Place<'a>> {
    let (mut found, mut pending) = (Vec::new(), vec![(Vec::new(), root)]);
    while let Some((path, node)) = pending.pop() {
        let mut visit = |step, node: &'a Node<'a>| {
            if !matches!(node, Node::Cell(_)) {
                pending.push(([&path[..], &[step]].concat(), node));
            }
        };
        match node {
            Node::Map(fields) if !path.is_empty() && test(fields) => found.push(Place { path, fields }),
            Node::Map(fields) => fields.iter().rev().for_each(|(name, node)| visit(Some(name.trim()), node)),
            Node::List(items) => items.iter().rev().for_each(|node| visit(None, node)),
            Node::Cell(_) => {}
        }
    }
    found
}

fn has_values(fields: &Fields) -> bool {
    fields.iter().any(|(_, node)| matches!(node, Node::Cell(_)))
}

fn has(fields: &Fields, column: &str) -> bool {
    fields.iter().any(|(name, node)| match (node, column.strip_prefix(&loose(name))) {
        (Node::Cell(_), Some("")) => true,
        (Node::Map(fields), Some(rest)) => rest.strip_prefix('.').is_some_and(|rest| has(fields, rest)),
        _ => false,
    })
}

fn joined(path: &[Option<&str>], with: &str) -> String {
    composed(&Vec::from_iter(path.iter().flatten().copied()).join(with)).into_owned()
}
