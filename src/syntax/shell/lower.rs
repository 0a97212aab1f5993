//! From tree-sitter's tree to ours.

use std::ops::Range;
use std::sync::Arc;

use tree_sitter::{Node, Parser};

use super::word::{Quoting, Word};
use super::{Assignment, Function, Redirect, Statement};
use crate::model::{Problem, Value};
use crate::source::Span;
use crate::syntax::pattern::Pattern;

/// What is nested deeper is left out.
pub const MAX_NESTING: usize = 96;
/// Each parse of embedded text counts as this much nesting.
const REPARSE_COST: usize = 16;

const NOTHING: Statement = Statement::Sequence(Vec::new());

pub fn script(text: &Value, depth: usize) -> Statement {
    if depth >= MAX_NESTING {
        return too_deep(text.span());
    }
    let mut parser = Parser::new();
    let is_ready = parser.set_language(&tree_sitter_bash::LANGUAGE.into()).is_ok();
    // The grammar needs a final newline to end a heredoc.
    let text = Value::concat([text, &Value::text("\n", text.span())], text.span());
    let Some(tree) = is_ready.then(|| parser.parse(simplified(text.masked()), None)).flatten() else { return NOTHING };
    Lowering { text: &text, root: tree.root_node(), depth }.statement(tree.root_node())
}

pub fn too_deep(at: Span) -> Statement {
    Statement::Unread(Problem::too_deep(at, "the script is", MAX_NESTING))
}

/// Text of the same length without what the grammar misreads. Words are still taken from the real text.
fn simplified(text: &str) -> Vec<u8> {
    // A lone dash before a heredoc, a backslash that starts one, and empty backticks.
    static LETTERS: Pattern = Pattern::new(r" (-) +<<|<<[^<\n]*\n[ \t]*(\\)|[^`\\](``)");
    // A pipe after this is lost when both follow a heredoc.
    static SPACES: Pattern = Pattern::new(r" (2>&1|2> ?/dev/null)");
    let mut bytes = text.as_bytes().to_vec();
    for (pattern, filler) in [(&LETTERS, b'_'), (&SPACES, b' ')] {
        for found in pattern.all(text).filter_map(|found| found.iter().skip(1).flatten().next()) {
            bytes[found.range()].fill(filler);
        }
    }
    bytes
}

#[derive(Clone, Copy)]
pub struct Lowering<'a> {
    pub text: &'a Value,
    root: Node<'a>,
    pub depth: usize,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

impl<'a> Lowering<'a> {
    pub fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn value(self, node: Node<'_>) -> Value {
        self.text.slice(node.byte_range())
    }

    fn span(self, node: Node<'_>) -> Span {
        self.text.slice(node.start_byte()..node.start_byte() + 2).span()
    }

    /// The `$(...)` at `start` and where it ends, if the grammar saw it. In heredocs it misses some.
    pub fn substitution_at(self, start: usize) -> Option<(Statement, usize)> {
        let node = self.root.named_descendant_for_byte_range(start, start + 2)?;
        let is_whole = node.kind().ends_with("_substitution") && !node.has_error();
        (is_whole && self.text.masked().get(node.start_byte()..start)?.trim().is_empty())
            .then(|| (self.statement(node), node.end_byte()))
    }

    pub fn reparse(self, range: Range<usize>) -> Statement {
        script(&self.text.slice(range), self.depth + REPARSE_COST)
    }

    fn sequence(self, nodes: &[Node<'a>]) -> Statement {
        Statement::Sequence(nodes.iter().filter(|node| node.is_named()).map(|node| self.statement(*node)).collect())
    }

    fn statement(self, node: Node<'a>) -> Statement {
        if self.depth < MAX_NESTING {
            self.deeper().try_statement(node).unwrap_or(NOTHING)
        } else {
            too_deep(self.span(node))
        }
    }

    fn try_statement(self, node: Node<'a>) -> Option<Statement> {
        let all = children(node);
        let boxed = |name: &str| Box::new(self.sequence(&field(node, name)));
        Some(match node.kind() {
            "command" | "unset_command" | "variable_assignments" | "declaration_command" => self.command(node, &all),
            "variable_assignment" => self.command(node, &[node]),
            "test_command" => Statement::Command { assignments: Vec::new(), words: self.words(&test_operands(node)) },
            "redirected_statement" => {
                let body = node.child_by_field_name("body");
                let redirects = all.iter().filter(|child| Some(**child) != body);
                redirects.fold(body.map_or(NOTHING, |body| self.statement(body)), |body, it| self.redirect(body, *it))
            }
            // `$(< file)`
            "file_redirect" => self.redirect(NOTHING, node),
            "pipeline" => Statement::Pipeline(
                all.iter().filter(|child| child.is_named()).map(|child| self.statement(*child)).collect(),
            ),
            "list" => {
                let operator = all.iter().find(|child| !child.is_named())?;
                self.logical(self.statement(*all.first()?), *operator, *all.last()?)
            }
            "subshell" => Statement::Subshell(Box::new(self.sequence(&all))),
            "negated_command" => Statement::Not(Box::new(self.sequence(&all))),
            "if_statement" => self.conditional(&all),
            "case_statement" => Statement::Case {
                subject: self.word(node.child_by_field_name("value")?),
                arms: all.iter().filter(|child| child.kind() == "case_item").map(|arm| self.arm(*arm)).collect(),
            },
            "for_statement" => Statement::For {
                variable: self.value(node.child_by_field_name("variable")?),
                items: self.words(&field(node, "value")),
                body: boxed("body"),
            },
            "while_statement" => {
                let is_until = all.first()?.kind() == "until";
                let condition =
                    if is_until { Box::new(Statement::Not(boxed("condition"))) } else { boxed("condition") };
                Statement::While { condition, body: boxed("body"), at: self.span(node) }
            }
            "c_style_for_statement" => *boxed("body"),
            "function_definition" => Statement::Function(Arc::new(Function {
                name: self.value(node.child_by_field_name("name")?).masked().to_owned(),
                body: *boxed("body"),
                text: self.value(node.child_by_field_name("body")?),
            })),
            // `(( ... ))`, whose result is not worked out.
            "compound_statement" if all.first()?.kind() == "((" => {
                Statement::Command { assignments: Vec::new(), words: self.words(&all[..1]) }
            }
            _ => self.sequence(&all),
        })
    }

    fn logical(self, left: Statement, operator: Node<'a>, right: Node<'a>) -> Statement {
        let (left, right) = (Box::new(left), Box::new(self.statement(right)));
        Statement::Logical { left, right, is_and: operator.kind() == "&&", at: self.span(operator) }
    }

    fn conditional(self, nodes: &[Node<'a>]) -> Statement {
        let clauses = nodes.iter().position(|node| node.kind().ends_with("_clause")).unwrap_or(nodes.len());
        let branches = nodes[clauses..].iter().filter(|node| node.is_named()).map(|clause| children(*clause));
        let branches: Vec<_> = std::iter::once(nodes[..clauses].to_vec()).chain(branches).collect();
        let beyond = branches.get(MAX_NESTING).and_then(|nodes| nodes.first());
        let last = beyond.map_or(NOTHING, |node| too_deep(self.span(*node)));
        branches.iter().take(MAX_NESTING).rfold(last, |otherwise, nodes| {
            match nodes.iter().position(|node| node.kind() == "then") {
                Some(then) => Statement::If {
                    condition: Box::new(self.sequence(&nodes[..then])),
                    then: Box::new(self.sequence(&nodes[then..])),
                    otherwise: Box::new(otherwise),
                    at: self.span(nodes[0]),
                },
                None => self.sequence(nodes),
            }
        })
    }

    fn arm(self, node: Node<'a>) -> (Vec<Word>, Statement) {
        let patterns = field(node, "value");
        let body: Vec<_> = children(node).into_iter().filter(|child| !patterns.contains(child)).collect();
        (self.words(&patterns), self.sequence(&body))
    }

    fn command(self, node: Node<'a>, parts: &[Node<'a>]) -> Statement {
        let of_kind = |is_wanted: fn(&str) -> bool| parts.iter().copied().filter(move |part| is_wanted(part.kind()));
        let assignments = of_kind(|kind| kind == "variable_assignment").filter_map(|it| self.assignment(it)).collect();
        let words = of_kind(|kind| kind != "variable_assignment" && !kind.ends_with("_redirect"));
        let words = self.words(&words.collect::<Vec<_>>());
        let command = match node.kind() {
            "declaration_command" => Statement::Declaration { assignments, words },
            _ => Statement::Command { assignments, words },
        };
        of_kind(|kind| kind.ends_with("_redirect")).fold(command, |command, it| self.redirect(command, it))
    }

    fn assignment(self, node: Node<'a>) -> Option<Assignment> {
        let value = node.child_by_field_name("value");
        let is_array = value.is_some_and(|value| value.kind() == "array");
        let items: Vec<_> = match value {
            Some(array) if is_array => children(array).into_iter().filter(Node::is_named).collect(),
            _ => value.into_iter().collect(),
        };
        let name = self.value(node.child_by_field_name("name")?);
        Some(Assignment { name, words: self.words(&items), is_array, appends: node.child(1)?.kind() == "+=" })
    }

    fn word(self, node: Node<'a>) -> Word {
        Word::read(self, node.byte_range(), Quoting::None)
    }

    /// The grammar splits some words in two, so nodes that touch are joined again.
    fn words(self, nodes: &[Node<'a>]) -> Vec<Word> {
        let joined = nodes.chunk_by(|left, right| left.end_byte() == right.start_byte());
        let ranges = joined.filter_map(|nodes| Some(nodes.first()?.start_byte()..nodes.last()?.end_byte()));
        ranges.map(|range| Word::read(self, range, Quoting::None)).collect()
    }

    /// Applies a redirection, with whatever else the grammar hangs below it.
    fn redirect(self, mut body: Statement, node: Node<'a>) -> Statement {
        let all = children(node);
        let operator = all.iter().find(|child| !child.is_named()).map_or("", |operator| operator.kind());
        let is_standard = node.child_by_field_name("descriptor").is_none_or(|number| self.value(number).is("1"));
        let mut words = self.words(&match node.kind() {
            "heredoc_redirect" => field(node, "argument"),
            "herestring_redirect" => all.last().copied().into_iter().collect(),
            _ => field(node, "destination"),
        });
        let target = (node.kind() != "heredoc_redirect" && !words.is_empty()).then(|| words.remove(0));
        let redirect = match operator {
            "<<" | "<<-" => self.heredoc(&all, operator == "<<-").map(Redirect::Text),
            "<<<" => target.map(Redirect::Text),
            "<" => target.map(Redirect::Read),
            _ if !is_standard => None,
            ">" | ">>" | "&>" | "&>>" | ">|" => {
                target.map(|path| Redirect::Write { path, appends: operator.ends_with(">>") })
            }
            _ => Some(Redirect::Discard),
        };
        attach(&mut body, redirect, words);
        for (index, child) in all.iter().enumerate() {
            body = match (child.kind(), all.get(index + 1)) {
                ("file_redirect" | "herestring_redirect", _) => self.redirect(body, *child),
                ("pipeline", _) => Statement::Pipeline(vec![body, self.statement(*child)]),
                ("&&" | "||", Some(right)) => self.logical(body, *child, *right),
                _ => body,
            };
        }
        body
    }

    fn heredoc(self, nodes: &[Node<'a>], strips_tabs: bool) -> Option<Word> {
        let find = |kind: &str| nodes.iter().find(|node| node.kind() == kind);
        let is_quoted = self.value(*find("heredoc_start")?).masked().contains(['\'', '"', '\\']);
        let (body, text) = (find("heredoc_body")?, self.text.masked());
        // The node leaves out the first line's indentation.
        let start = text.get(..body.start_byte())?.trim_end_matches([' ', '\t']).len();
        let end = find("heredoc_end").map_or(body.end_byte(), Node::start_byte);
        let end = text.get(..end)?.trim_end_matches([' ', '\t']).len().max(start);
        let word = Word::read(self, start..end, if is_quoted { Quoting::Single } else { Quoting::Heredoc });
        Some(if strips_tabs { word.without_leading_tabs() } else { word })
    }
}

/// The grammar gives a redirection, and the arguments after it, to a whole list. They are its last command's.
fn attach(statement: &mut Statement, redirect: Option<Redirect>, arguments: Vec<Word>) {
    match statement {
        Statement::Logical { right: last, .. } | Statement::Not(last) => attach(last, redirect, arguments),
        Statement::Pipeline(stages) => {
            if let Some(last) = stages.last_mut() {
                attach(last, redirect, arguments);
            }
        }
        Statement::Redirected(body, redirects) => {
            redirects.extend(redirect);
            attach(body, None, arguments);
        }
        _ => {
            if let Statement::Command { words, .. } = statement {
                words.extend(arguments);
            }
            if let Some(redirect) = redirect {
                *statement = Statement::Redirected(Box::new(std::mem::replace(statement, NOTHING)), vec![redirect]);
            }
        }
    }
}

/// The brackets, operators and operands of a test, in order.
fn test_operands(test: Node<'_>) -> Vec<Node<'_>> {
    let (mut operands, mut open) = (Vec::new(), vec![test]);
    while let Some(node) = open.pop() {
        if node == test || node.kind().ends_with("_expression") {
            open.extend(children(node).into_iter().rev());
        } else {
            operands.push(node);
        }
    }
    operands
}
