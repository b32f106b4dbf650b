//! A candidate in a tree, and what it turns out to be.

use thymus_syntax::Node;

use crate::candidates::Candidate;
use crate::verdict::{Claim, Client, Reading, Verdict};

pub struct Site<'a> {
    pub file: usize,
    pub candidate: &'a Candidate,
    /// The innermost node that holds it.
    pub node: Node<'a>,
    /// The old wire name.
    pub old: &'a str,
    /// The letters of that.
    pub field: String,
    /// The grammar found an error on its line, or round it.
    pub is_broken: bool,
}

impl<'a> Site<'a> {
    pub fn word(&self) -> &'a str {
        &self.node.tree.text[self.candidate.word.clone()]
    }

    /// The part of the word that spells the name.
    pub fn written(&self) -> &'a str {
        &self.node.tree.text[self.candidate.name.clone()]
    }

    pub fn judged(&self, verdict: Verdict, part: Part<'a>) -> Judged<'a> {
        Judged { reading: Reading::new(self.candidate.change, verdict), part }
    }

    pub fn other(&self, claim: Claim) -> Judged<'a> {
        self.judged(Verdict::Other(claim), Part::None)
    }
}

pub struct Judged<'a> {
    pub reading: Reading,
    pub part: Part<'a>,
}

impl Judged<'_> {
    pub fn is_use(&self) -> bool {
        matches!(self.reading.verdict, Verdict::Use(_))
    }

    pub fn is_outside(&self) -> bool {
        matches!(self.reading.client, Client::Outside(_))
    }

    pub fn is_doubt(&self) -> bool {
        matches!(self.reading.verdict, Verdict::Doubt(_))
    }
}

/// What a place is to the field, which decides what else must change with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Part<'a> {
    None,
    /// The name as it is sent.
    Wire,
    /// A member or an accessor, and the class that declares it if that is known.
    Member(Option<Node<'a>>),
    /// A case of a class's `CodingKeys` that has no value, so is both of those.
    Case(Node<'a>),
    /// A variable or a parameter, by the name in its declaration.
    Variable(Node<'a>),
}

impl<'a> Part<'a> {
    pub fn class(self) -> Option<Node<'a>> {
        match self {
            Self::Member(class) => class,
            Self::Case(class) => Some(class),
            _ => None,
        }
    }
}
