//! Runs tree-sitter, and reads its nodes.

use std::ops::Deref;

use tree_sitter::{Node, Parser};

use crate::source::{Span, count_tokens};
use crate::syntax::program::ast::*;
use crate::syntax::program::build;
use crate::syntax::program::reader::{Reader, Statements};

/// A [`Reader`] that takes nodes in place of ranges.
pub(super) struct Tree<'a>(&'a Reader<'a>);

pub fn statements_of(reader: &Reader<'_>) -> Statements {
    let mut parser = Parser::new();
    let is_ready =
        reader.admit(count_tokens(reader.text())) && parser.set_language(&tree_sitter_scala::LANGUAGE.into()).is_ok();
    let Some(parsed) = is_ready.then(|| parser.parse(reader.text(), None)).flatten() else {
        return Statements::default();
    };
    let (root, nodes) = (parsed.root_node(), children(parsed.root_node()));
    let is_readable = |node: &Node<'_>| !node.is_error() && node.child_count() > 0;
    let are_all_broken = root.has_error() && !nodes.iter().any(is_readable);
    Statements { all: super::statements(&Tree(reader), nodes), are_all_broken }
}

/// The named children, without comments.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() || child.is_error()).collect()
}

pub(super) fn fields<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).filter(Node::is_named).collect()
}

pub(super) fn child<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk()).find(|child| child.kind() == kind)
}

impl<'a> Deref for Tree<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        self.0
    }
}

impl Tree<'_> {
    pub fn source(&self, node: Node<'_>) -> &str {
        self.0.source(node.byte_range())
    }

    pub fn field_source(&self, node: Node<'_>, field: &str) -> &str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        self.0.span(node.byte_range())
    }

    /// The span of a field, or else of the whole node.
    pub fn field_span(&self, node: Node<'_>, field: &str) -> Span {
        self.span(node.child_by_field_name(field).unwrap_or(node))
    }

    pub fn lower(&self, node: Node<'_>) -> Expr {
        self.nested(|| Some(super::lower(self, node))).unwrap_or_else(|| Kind::Unknown.at(self.span(node)))
    }

    pub fn optional(&self, node: Node<'_>, field: &str) -> Option<Expr> {
        let is_content = |child: &Node<'_>| child.is_named() && !child.is_extra();
        let first = node.child_by_field_name(field)?;
        Some(self.lower(Some(first).filter(is_content).or_else(|| fields(node, field).into_iter().find(is_content))?))
    }

    /// A field of `node`; null when it has none.
    pub fn field(&self, node: Node<'_>, field: &str) -> Expr {
        self.optional(node, field).unwrap_or_else(|| Kind::Null.at(self.span(node)))
    }

    /// The first child; null when there is none.
    pub fn inner(&self, node: Node<'_>) -> Expr {
        children(node).first().map_or_else(|| Kind::Null.at(self.span(node)), |&first| self.lower(first))
    }

    pub fn all(&self, node: Node<'_>) -> Vec<Expr> {
        children(node).into_iter().map(|child| self.lower(child)).collect()
    }

    /// The names in `a.b.c`.
    pub fn path(&self, node: Node<'_>) -> Vec<Name> {
        self.source(node).split('.').map(str::trim).filter(|name| !name.is_empty()).map(Name::from).collect()
    }

    pub fn type_name(&self, node: Node<'_>) -> Expr {
        self.0.type_name(node.byte_range())
    }

    pub fn member(&self, node: Node<'_>, object: &str, name: &str) -> Expr {
        self.field(node, object).member(self.field_source(node, name).trim_matches('`'), self.field_span(node, name))
    }

    pub fn variable(&self, name: Node<'_>) -> Variable {
        build::variable(self.source(name).into(), self.span(name))
    }

    /// `a + b + c` as one flat run, since long texts are often built so.
    pub fn operations(&self, node: Node<'_>) -> Kind {
        let (mut first, mut rest) = (node, Vec::new());
        while first.kind() == node.kind()
            && let Some(left) = first.child_by_field_name("left")
            && let operator = build::operator(self.field_source(first, "operator"))
            && (rest.is_empty() || operator != Operator::Other)
        {
            rest.push((operator, self.field(first, "right")));
            first = left;
        }
        if rest.is_empty() {
            return Kind::Unknown;
        }
        rest.reverse();
        Kind::Operations(self.lower(first).into(), rest)
    }
}
