//! Lowers Scala.

use std::sync::Arc;

use tree_sitter::Node;

use super::ast::*;
use super::build;
use super::reader::{Reader, child, children, fields, unescape};
use crate::model::Value;

pub(super) fn lower(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    match node.kind() {
        "field_expression" => reader.member(node, "value", "field"),
        "call_expression" => call(reader, node),
        "parenthesized_expression" | "ascription_expression" | "vararg" => reader.inner(node),
        "type_identifier" | "stable_type_identifier" | "generic_type" | "stable_identifier" => reader.type_name(node),
        "instance_expression" => {
            let class =
                children(node).first().map_or(Kind::Unknown.at(reader.span(node)), |&name| reader.type_name(name));
            class.call_with(arguments(reader, node))
        }
        _ => {
            expression(reader, node).or_else(|| statement(reader, node)).unwrap_or(Kind::Unknown).at(reader.span(node))
        }
    }
}

/// A class and its companion object become one class.
pub(super) fn statements(reader: &Reader<'_>, nodes: Vec<Node<'_>>) -> Vec<Expr> {
    let mut statements: Vec<Expr> = Vec::new();
    for node in nodes.into_iter().filter(|node| node.kind() != "end_marker") {
        let Some(class) = reader.nested(|| class(reader, node)).flatten() else {
            statements.push(completed(reader.lower(node)));
            continue;
        };
        let companion = statements.iter_mut().rev().take(MAX_COMPANION_DISTANCE).find_map(|statement| {
            let Kind::Declare(_, value) = &mut statement.kind else { return None };
            let Kind::Class(other) = &mut value.kind else { return None };
            (other.name == class.name).then(|| Arc::make_mut(other))
        });
        match companion {
            Some(other) => {
                let object = if class.form == Form::Singleton { class } else { std::mem::replace(other, class) };
                other.statics.extend(object.statics);
                other.methods.extend(object.methods);
            }
            None => statements.push(build::define_class(class)),
        }
    }
    statements
}

const MAX_COMPANION_DISTANCE: usize = 32;

fn completed(value: Expr) -> Expr {
    let span = value.span;
    if matches!(value.kind, Kind::Member(..)) { Kind::Completed(value.into()).at(span) } else { value }
}

fn expression(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let span = reader.span(node);
    Some(match node.kind() {
        "identifier" if reader.source(node) == "None" => Kind::Null,
        "identifier" if reader.source(node) == "Nil" => build::list([]),
        "identifier" | "wildcard" => reader.name(node),
        "null_literal" | "unit" => Kind::Null,
        "boolean_literal" => Kind::Bool(reader.source(node) == "true"),
        "integer_literal" | "floating_point_literal" => reader.number(node),
        "string" | "character_literal" => {
            let quotes = quote_length(reader, node);
            let text = reader.slice(node.start_byte() + quotes..node.end_byte().saturating_sub(quotes));
            Kind::Text(if quotes == 1 { unescape(&text) } else { text })
        }
        "interpolated_string_expression" => interpolated(reader, node)?,
        "tuple_expression" | "tuple_pattern" => build::list(reader.all(node)),
        "generic_function" => match reader.field_source(node, "function") {
            "classOf" => reader.inner(node.child_by_field_name("type_arguments")?).member("class", span).kind,
            _ => reader.field(node, "function").kind,
        },
        "prefix_expression" if reader.source(node).starts_with('!') => Kind::Not(reader.inner(node).into()),
        "postfix_expression" => reader.inner(node).member(reader.source(*children(node).last()?), span).kind,
        "infix_expression" => infix(reader, node),
        "assignment_expression" => {
            let mut target = reader.field(node, "left");
            if let Kind::Call(owner, arguments) = &target.kind
                && let [Argument::Plain(key)] = arguments.as_slice()
            {
                target.kind = Kind::Index(owner.clone(), key.clone().into());
            }
            Kind::Assign(target.into(), completed(reader.field(node, "right")).into())
        }
        "lambda_expression" => {
            let written = fields(node, "parameters");
            let names =
                written.iter().flat_map(|&list| if list.kind() == "bindings" { children(list) } else { vec![list] });
            let parameters = names.map(|name| variable(reader, name)).collect();
            let body = children(node).into_iter().filter(|part| !written.contains(part)).collect();
            build::lambda(parameters, build::block(statements(reader, body)).at(span), span)
        }
        "case_block" => {
            let parameter =
                Variable { name: build::subject(span).last_name()?.clone(), ..reader.variable(node.child(0)?) };
            build::lambda(vec![parameter], cases(reader, node), span)
        }
        "match_expression" => {
            let subject = build::subject(span).declare(reader.field(node, "value"));
            Kind::Block(vec![subject, cases(reader, node.child_by_field_name("body")?)])
        }
        _ => return None,
    })
}

fn statement(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let span = reader.span(node);
    Some(match node.kind() {
        "block" | "indented_block" | "template_body" | "try_expression" | "finally_clause" | "ERROR" => {
            build::block(reader.statements(node))
        }
        "val_definition" | "var_definition" => {
            let value = if reader.field_source(node, "value") == "_" {
                Kind::Null.at(span)
            } else {
                reader.field(node, "value")
            };
            reader.field(node, "pattern").declare(completed(value)).kind
        }
        "if_expression" => {
            let arm = |field| completed(reader.field(node, field));
            reader.field(node, "condition").choose(arm("consequence"), arm("alternative")).kind
        }
        "for_expression" => for_loop(reader, node)?,
        "while_expression" | "do_while_expression" => build::once(Kind::Block(reader.all(node)).at(span)),
        "return_expression" => Kind::Return(completed(reader.inner(node)).into()),
        "throw_expression" => Kind::Raise,
        "function_definition" => build::define_function(method(reader, node)?).kind,
        "package_clause" => {
            reader.package.borrow_mut().extend(reader.path(node.child_by_field_name("name")?));
            reader.field(node, "body").kind
        }
        "import_declaration" => imports(reader, node)?,
        _ => return None,
    })
}

fn quote_length(reader: &Reader<'_>, string: Node<'_>) -> usize {
    if reader.source(string).starts_with("\"\"\"") { 3 } else { 1 }
}

fn interpolated(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let (string, span) = (child(node, "interpolated_string")?, reader.span(node));
    let literal = |text: Value| {
        let text = if reader.field_source(node, "interpolator") == "raw" { text } else { unescape(&text) };
        Kind::Text(text.replace("$$", "$")).at(span)
    };
    let quotes = quote_length(reader, string);
    let (mut pieces, mut done) = (Vec::new(), string.start_byte() + quotes);
    for hole in children(string).into_iter().filter(|piece| piece.kind() == "interpolation") {
        pieces.extend([literal(reader.slice(done..hole.start_byte())), reader.inner(hole)]);
        done = hole.end_byte();
    }
    pieces.push(literal(reader.slice(done..string.end_byte().saturating_sub(quotes))));
    Some(Kind::Template(pieces))
}

fn infix(reader: &Reader<'_>, node: Node<'_>) -> Kind {
    let symbol = reader.field_source(node, "operator");
    if build::operator(symbol) != Operator::Other {
        return reader.operations(node);
    }
    let (left, right) = (reader.field(node, "left"), reader.field(node, "right"));
    match symbol {
        "->" => build::list([left, right]),
        "::" => Kind::List(vec![Argument::Plain(left), Argument::Spread(right)]),
        "+=" | "++=" => {
            let value = left.updated(Operator::Add, right);
            Kind::Assign(left.into(), value.into())
        }
        _ if symbol.starts_with(char::is_alphabetic) => {
            left.member(symbol, reader.field_span(node, "operator")).call([right]).kind
        }
        _ => left.operate(Operator::Other, right).kind,
    }
}

fn call(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let callee = reader.field(node, "function");
    if matches!(reader.field_source(node, "function"), "sys.exit" | "System.exit" | "sys.error") {
        return Kind::Raise.at(callee.span);
    }
    reader.call(callee, arguments(reader, node))
}

fn arguments(reader: &Reader<'_>, owner: Node<'_>) -> Vec<Argument> {
    let argument = |node: Node<'_>| match (node.kind(), node.child_by_field_name("left")) {
        ("assignment_expression", Some(name)) => Argument::Named(reader.key(name), reader.field(node, "right")),
        ("vararg", _) => Argument::Spread(reader.inner(node)),
        _ if has_placeholder(node) => {
            let parameter = Variable { name: "_".into(), ..reader.variable(node) };
            Argument::Plain(
                build::lambda(vec![parameter], completed(reader.lower(node)), reader.span(node)).at(reader.span(node)),
            )
        }
        _ => Argument::Plain(reader.lower(node)),
    };
    let lists = fields(owner, "arguments").into_iter();
    let lists = lists.flat_map(|list| if list.kind() == "arguments" { children(list) } else { vec![list] });
    lists.map(argument).collect()
}

/// Whether an argument is a function written as `_.trim` or `run(_)`.
fn has_placeholder(node: Node<'_>) -> bool {
    let is_chain = |node: &Node<'_>| matches!(node.kind(), "field_expression" | "call_expression" | "infix_expression");
    std::iter::successors(Some(node), |link| link.named_child(0)).take_while(is_chain).any(|link| {
        child(link, "wildcard").is_some()
            || child(link, "arguments").is_some_and(|list| child(list, "wildcard").is_some())
    })
}

fn cases(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let arm = |clause: Node<'_>| {
        let pattern = clause.child_by_field_name("pattern")?;
        let span = reader.span(pattern);
        let subject = build::subject(span);
        let first = fields(pattern, "pattern").first().map(|&first| reader.lower(first));
        let (condition, bound) = match (pattern.kind(), reader.field_source(pattern, "type")) {
            ("wildcard", _) => (None, None),
            ("identifier", _) if !reader.source(pattern).starts_with(char::is_lowercase) => {
                (Some(build::subject_in(vec![reader.lower(pattern)], span)), None)
            }
            ("identifier" | "tuple_pattern", _) => (None, Some(reader.lower(pattern))),
            (_, "Some") => (Some(subject.clone().operate(Operator::NotEqual, Kind::Null.at(span))), first),
            (_, "Success" | "Right") => (None, first),
            (_, "Failure" | "Left") => return None,
            ("case_class_pattern" | "typed_pattern", _) => (Some(Kind::Unknown.at(span)), first),
            _ => (Some(build::subject_in(alternatives(reader, pattern), span)), None),
        };
        let guarded = child(clause, "guard").map(|guard| Kind::Unknown.at(reader.span(guard)));
        let mut body: Vec<_> = bound.map(|target| target.declare(subject)).into_iter().collect();
        body.extend(statements(reader, fields(clause, "body")));
        Some((guarded.or(condition), build::block(body).at(span)))
    };
    build::cases(children(node).into_iter().filter_map(arm).collect(), Kind::Raise.at(reader.span(node)))
}

fn alternatives(reader: &Reader<'_>, pattern: Node<'_>) -> Vec<Expr> {
    let (mut open, mut found) = (vec![pattern], Vec::new());
    while let Some(pattern) = open.pop() {
        if pattern.kind() == "alternative_pattern" {
            open.extend(children(pattern))
        } else {
            found.push(reader.lower(pattern))
        }
    }
    found
}

fn for_loop(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    const MAX_CLAUSES: usize = 16;
    let span = reader.span(node);
    let item = Kind::Yield(completed(reader.field(node, "body")).into()).at(span);
    let clauses = children(child(node, "enumerators")?).into_iter().take(MAX_CLAUSES);
    let body = clauses.rfold(item, |body, clause| match children(clause).as_slice() {
        [target, value, ..] if child(clause, "=").is_some() => {
            Kind::Block(vec![reader.lower(*target).declare(reader.lower(*value)), body]).at(span)
        }
        [target, items, ..] => Kind::For([reader.lower(*target), reader.lower(*items), body].into()).at(span),
        _ => body,
    });
    Some(Kind::Collect(body.into()))
}

fn imports(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let mut parts = children(node);
    let last = parts.pop()?;
    let base: Vec<Name> = parts.into_iter().map(|name| reader.source(name).into()).collect();
    let import = |item: Node<'_>| {
        let name = item.child_by_field_name("name").unwrap_or(item);
        let alias = item.child_by_field_name("alias").unwrap_or(name);
        let mut path = base.clone();
        let binds = if item.kind().ends_with("wildcard") {
            Binding::Everything
        } else {
            path.push(reader.source(name).into());
            Binding::Last(reader.source(alias).into())
        };
        Kind::Import(Import { level: 0, path, binds }.into()).at(reader.span(item))
    };
    let items = if last.kind() == "namespace_selectors" { children(last) } else { vec![last] };
    Some(Kind::Block(items.into_iter().map(import).collect()))
}

fn variable(reader: &Reader<'_>, node: Node<'_>) -> Variable {
    let declared = node.child_by_field_name("type");
    let is_repeated = declared.is_some_and(|declared| declared.kind() == "repeated_parameter_type");
    Variable {
        default: reader.optional(node, "default_value"),
        takes: if is_repeated { Takes::OtherPlain } else { Takes::One },
        declared_type: declared.map(|name| reader.type_name(name)),
        ..reader.variable(node.child_by_field_name("name").unwrap_or(node))
    }
}

/// The parameters of all lists as one; those of an implicit list are marked so.
fn parameters(reader: &Reader<'_>, owner: Node<'_>, kind: &str) -> Vec<Variable> {
    let mut parameters = Vec::new();
    for list in children(owner).into_iter().filter(|list| list.kind() == kind) {
        let is_implicit = child(list, "implicit").or(child(list, "using")).is_some();
        let marks = Vec::from_iter(is_implicit.then(|| Annotation { name: "implicit".into(), arguments: Vec::new() }));
        parameters.extend(
            children(list).into_iter().map(|node| Variable { annotations: marks.clone(), ..variable(reader, node) }),
        );
    }
    parameters
}

/// A `def`, or a `lazy val`.
fn method(reader: &Reader<'_>, node: Node<'_>) -> Option<Function> {
    let parameters = parameters(reader, node, "parameters");
    let is_lazy = child(node, "modifiers").is_some_and(|modifiers| child(modifiers, "lazy").is_some());
    let (name, body, trigger) = match node.kind() {
        "val_definition" if is_lazy => ("pattern", "value", Trigger::FirstRead),
        "function_definition" if parameters.iter().all(|parameter| !parameter.annotations.is_empty()) => {
            ("name", "body", Trigger::Read)
        }
        "function_definition" => ("name", "body", Trigger::Call),
        _ => return None,
    };
    let (span, body) = (reader.field_span(node, name), completed(reader.field(node, body)));
    Some(Function {
        name: reader.field_source(node, name).into(),
        span,
        parameters,
        body,
        annotations: Vec::new(),
        returns: None,
        trigger,
    })
}

fn class(reader: &Reader<'_>, node: Node<'_>) -> Option<Class> {
    let form = match node.kind() {
        "class_definition" => Form::Concrete,
        "trait_definition" => Form::Abstract,
        "object_definition" | "package_object" => Form::Singleton,
        _ => return None,
    };
    let extends = node.child_by_field_name("extend");
    let mut class = Class {
        name: reader.field_source(node, "name").into(),
        span: reader.field_span(node, "name"),
        bases: extends
            .into_iter()
            .flat_map(|clause| fields(clause, "type"))
            .map(|base| reader.type_name(base))
            .collect(),
        base_arguments: extends.map(|clause| arguments(reader, clause)).unwrap_or_default(),
        parameters: parameters(reader, node, "class_parameters"),
        form,
        ..Class::default()
    };
    let mut others = Vec::new();
    for member in child(node, "template_body").map(children).unwrap_or_default() {
        match method(reader, member) {
            Some(method) => class.methods.push(method.into()),
            None => others.push(member),
        }
    }
    *(if form == Form::Singleton { &mut class.statics } else { &mut class.body }) = statements(reader, others);
    Some(class)
}
