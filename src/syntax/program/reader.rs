//! What the three lowerings share: running tree-sitter, and reading its nodes as spans and literals.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::ast::*;
use super::{build, java, python, scala};
use crate::model::{Problem, Value};
use crate::source::{Span, count_tokens};

/// Each takes up to a kilobyte while it is parsed.
const MAX_TOKENS: usize = 250_000;
/// Syntax that is nested deeper is unknown.
const MAX_NESTING: usize = 200;
/// The Python grammar aborts the process when its stack of indentations outgrows a buffer, at 384 levels or more.
const MAX_INDENTATIONS: usize = 300;
/// A name that stands for a line magic: this, then the magic's index.
pub(super) const MAGIC_PREFIX: &str = "__magic_";

pub(super) struct Reader<'a> {
    text: &'a Value,
    /// Where the text is, when it is written in one piece.
    whole: Option<Span>,
    dialect: Dialect,
    magics: &'a [Expr],
    depth: Cell<usize>,
    is_too_deep: Cell<bool>,
    called: RefCell<HashSet<Name>>,
    pub package: RefCell<Vec<Name>>,
    /// The names that the current Python function declares `global` or `nonlocal`.
    pub outer_names: RefCell<Vec<Name>>,
}

/// Adds the statements of `text` to `program`.
pub(super) fn read(program: &mut Program, dialect: Dialect, text: &Value, magics: &[Expr]) {
    let grammar = match dialect {
        Dialect::Python => tree_sitter_python::LANGUAGE,
        Dialect::Java => tree_sitter_java::LANGUAGE,
        Dialect::Scala => tree_sitter_scala::LANGUAGE,
    };
    program.tokens += count_tokens(text.masked());
    if program.tokens > MAX_TOKENS {
        let cause = format!("the program has more than {MAX_TOKENS} words and signs");
        program.problem.get_or_insert(Problem::past_limit(text.slice(0..0).span(), cause));
        return;
    }
    if dialect == Dialect::Python && indentations(text.masked()) > MAX_INDENTATIONS {
        program.problem = Some(Problem::too_deep(text.span(), "the program is", MAX_NESTING));
        return;
    }
    let mut parser = Parser::new();
    let Some(tree) = parser.set_language(&grammar.into()).ok().and_then(|()| parser.parse(text.masked(), None)) else {
        return;
    };
    let reader = Reader {
        text,
        whole: Some(text.span()).filter(|span| span.range().len() == text.masked().len()),
        dialect,
        magics,
        depth: Cell::new(0),
        is_too_deep: Cell::new(false),
        called: RefCell::new(std::mem::take(&mut program.called)),
        package: RefCell::default(),
        outer_names: RefCell::default(),
    };
    let root = tree.root_node();
    let is_readable = |node: &Node<'_>| !node.is_error() && node.child_count() > 0;
    if root.has_error() && !children(root).iter().any(is_readable) {
        let cause = format!("invalid {dialect:?}: no statement could be read");
        program.problem.get_or_insert(Problem::new(text.slice(0..1).span(), cause));
    }
    program.body.extend(reader.statements(root));
    if reader.is_too_deep.get() {
        program.problem = Some(Problem::too_deep(text.span(), "the program is", MAX_NESTING));
    }
    program.called = reader.called.into_inner();
    program.package = reader.package.into_inner();
}

/// How many different indentations the lines have, which no nesting of blocks can exceed.
fn indentations(text: &str) -> usize {
    let lines = text.split(['\n', '\r', '\u{c}']);
    lines.map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]).collect::<HashSet<_>>().len()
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

impl Reader<'_> {
    pub fn source(&self, node: Node<'_>) -> &str {
        self.text.masked().get(node.byte_range()).unwrap_or_default()
    }

    pub fn field_source(&self, node: Node<'_>, field: &str) -> &str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }

    pub fn slice(&self, range: Range<usize>) -> Value {
        self.text.slice(range)
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        self.span_of(node.byte_range())
    }

    fn span_of(&self, Range { start, end }: Range<usize>) -> Span {
        match self.whole {
            Some(whole) => Span::new(whole.file, whole.range().start + start..whole.range().start + end),
            None => self.slice(start..start + 1).span().to(self.slice(end.saturating_sub(1)..end).span()),
        }
    }

    /// The span of a field, or else of the whole node.
    pub fn field_span(&self, node: Node<'_>, field: &str) -> Span {
        self.span(node.child_by_field_name(field).unwrap_or(node))
    }

    pub fn lower(&self, node: Node<'_>) -> Expr {
        self.nested(|| match self.dialect {
            Dialect::Python => python::lower(self, node),
            Dialect::Java => java::lower(self, node),
            Dialect::Scala => scala::lower(self, node),
        })
        .unwrap_or_else(|| Kind::Unknown.at(self.span(node)))
    }

    /// Goes one level down, unless that is too deep.
    pub fn nested<T>(&self, read: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.get();
        self.depth.set(depth + 1);
        let result = (depth < MAX_NESTING).then(read);
        self.depth.set(depth);
        self.is_too_deep.update(|was| was || result.is_none());
        result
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

    pub fn statements(&self, node: Node<'_>) -> Vec<Expr> {
        if self.dialect == Dialect::Scala { scala::statements(self, children(node)) } else { self.all(node) }
    }

    pub fn name(&self, node: Node<'_>) -> Kind {
        let name = self.source(node);
        let magic = name.strip_prefix(MAGIC_PREFIX).and_then(|index| self.magics.get(index.parse::<usize>().ok()?));
        magic.map_or_else(|| Kind::Name(name.trim_matches('`').into()), |magic| magic.kind.clone())
    }

    /// The names in `a.b.c`.
    pub fn path(&self, node: Node<'_>) -> Vec<Name> {
        self.source(node).split('.').map(str::trim).filter(|name| !name.is_empty()).map(Name::from).collect()
    }

    /// A type's name as an expression, without its type arguments.
    pub fn type_name(&self, node: Node<'_>) -> Expr {
        let written = self.source(node).split(['<', '[', '(']).next().unwrap_or_default();
        let end = node.start_byte() + written.len();
        let span = self.span_of(end - written.rsplit('.').next().map_or(0, str::len)..end);
        let mut names = written.split('.').map(str::trim).take(MAX_NESTING);
        let first = Kind::Name(names.next().unwrap_or_default().into()).at(span);
        names.fold(first, |owner, name| owner.member(name, span))
    }

    pub fn member(&self, node: Node<'_>, object: &str, name: &str) -> Expr {
        self.field(node, object).member(self.field_source(node, name).trim_matches('`'), self.field_span(node, name))
    }

    pub fn call(&self, callee: Expr, arguments: Vec<Argument>) -> Expr {
        self.called.borrow_mut().extend(callee.last_name().cloned());
        callee.call_with(arguments)
    }

    /// A name that is used as a key.
    pub fn key(&self, node: Node<'_>) -> Expr {
        Kind::Text(self.slice(node.byte_range())).at(self.span(node))
    }

    pub fn variable(&self, name: Node<'_>) -> Variable {
        Variable {
            name: self.source(name).into(),
            span: self.span(name),
            default: None,
            takes: Takes::One,
            declared_type: None,
            annotations: Vec::new(),
        }
    }

    pub fn number(&self, node: Node<'_>) -> Kind {
        let digits = self.source(node).trim_end_matches(['L', 'l']).replace('_', "");
        digits.parse().map_or_else(|_| Kind::Text(self.slice(node.byte_range())), Kind::Number)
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

/// The text that a literal's backslash escapes stand for.
pub(super) fn unescape(text: &Value) -> Value {
    let source = text.masked();
    let (mut replacements, mut done) = (Vec::new(), 0);
    for (start, _) in source.match_indices('\\') {
        if start < done {
            continue;
        }
        let rest = &source[start + 1..];
        let code = |digits: usize| char::from_u32(u32::from_str_radix(rest.get(1..=digits)?, 16).ok()?);
        let (length, meant) = match rest.chars().next() {
            Some('\r') if rest.starts_with("\r\n") => (2, None),
            Some('\n') => (1, None),
            Some('n') => (1, Some('\n')),
            Some('t') => (1, Some('\t')),
            Some('r') => (1, Some('\r')),
            Some(quoted @ ('\\' | '"' | '\'')) => (1, Some(quoted)),
            Some('u') if code(4).is_some() => (5, code(4)),
            Some('x') if code(2).is_some() => (3, code(2)),
            _ => continue,
        };
        done = start + 1 + length;
        let meant = meant.map(String::from).unwrap_or_default();
        replacements.push((start..done, Value::text(&meant, text.slice(start..done).span())));
    }
    text.splice(replacements)
}

/// The lines of `text` without the indentation that they all share.
pub fn dedent(text: &Value) -> Value {
    let indentation = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let lines = || text.masked().split_inclusive('\n');
    let shared = lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    let kept: Vec<_> = lines().map(|line| text.part(&line[indentation(line).min(shared)..])).collect();
    Value::concat(&kept, text.span())
}
