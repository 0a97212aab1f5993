//! Lowers Python.

use tree_sitter::Node;

use super::ast::*;
use super::build;
use super::reader::{Reader, child, children, fields, unescape};
use crate::model::Value;

pub(super) fn lower(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    match node.kind() {
        "attribute" => reader.member(node, "object", "attribute"),
        "call" => call(reader, node),
        "parenthesized_expression" | "expression_statement" | "await" | "as_pattern_target" | "type" => {
            reader.inner(node)
        }
        _ => {
            expression(reader, node).or_else(|| statement(reader, node)).unwrap_or(Kind::Unknown).at(reader.span(node))
        }
    }
}

fn expression(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    Some(match node.kind() {
        "identifier" => reader.name(node),
        "none" => Kind::Null,
        "true" | "false" => Kind::Bool(node.kind() == "true"),
        "integer" | "float" => reader.number(node),
        "unary_operator" if node.child_by_field_name("argument")?.kind() == "integer" => reader.number(node),
        "string" => string(reader, node)?,
        "concatenated_string" => Kind::Template(reader.all(node)),
        "list" | "tuple" | "set" | "expression_list" | "pattern_list" | "tuple_pattern" | "list_pattern" => {
            Kind::List(arguments(reader, node))
        }
        "dictionary" => Kind::Map(arguments(reader, node)),
        "list_comprehension" | "set_comprehension" | "generator_expression" => comprehension(reader, node),
        "dictionary_comprehension" => {
            Kind::Map(vec![Argument::SpreadMap(comprehension(reader, node).at(reader.span(node)))])
        }
        "pair" => build::list([reader.field(node, "key"), reader.field(node, "value")]),
        "subscript" => subscript(reader, node)?,
        "binary_operator" | "boolean_operator" => reader.operations(node),
        "comparison_operator" => {
            let [left, right] = reader.all(node).try_into().ok()?;
            left.operate(build::operator(node.child_by_field_name("operators")?.kind()), right).kind
        }
        "not_operator" => Kind::Not(reader.field(node, "argument").into()),
        "conditional_expression" => {
            let [then, condition, otherwise] = reader.all(node).try_into().ok()?;
            condition.choose(then, otherwise).kind
        }
        "named_expression" => reader.field(node, "name").declare(reader.field(node, "value")).kind,
        "lambda" => build::lambda(parameters(reader, node), reader.field(node, "body"), reader.span(node)),
        "yield" => Kind::Yield(reader.inner(node).into()),
        _ => return None,
    })
}

fn statement(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    Some(match node.kind() {
        "block" | "else_clause" | "finally_clause" | "with_statement" | "with_clause" | "try_statement" | "ERROR" => {
            build::block(reader.all(node))
        }
        "assignment" => assign(reader, reader.field(node, "left"), reader.optional(node, "right")?),
        "augmented_assignment" => {
            let operator = build::operator(reader.field_source(node, "operator").trim_end_matches('='));
            let target = reader.field(node, "left");
            let value = target.updated(operator, reader.field(node, "right"));
            assign(reader, target, value)
        }
        "with_item" => reader.field(node, "value").kind,
        "as_pattern" => reader.field(node, "alias").declare(reader.inner(node)).kind,
        "if_statement" => {
            let arms = std::iter::once(node).chain(fields(node, "alternative")).map(|arm| {
                let body = reader.optional(arm, "consequence").unwrap_or_else(|| reader.field(arm, "body"));
                (reader.optional(arm, "condition"), body)
            });
            build::cases(arms.collect(), Kind::Null.at(reader.span(node))).kind
        }
        "match_statement" => {
            let span = reader.span(node);
            let arms = fields(node.child_by_field_name("body")?, "alternative").into_iter();
            let arms = arms.map(|arm| (case_condition(reader, arm), reader.field(arm, "consequence")));
            let subject = build::subject(span).declare(reader.field(node, "subject"));
            Kind::Block(vec![subject, build::cases(arms.collect(), Kind::Null.at(span))])
        }
        "for_statement" => Kind::For(["left", "right", "body"].map(|field| reader.field(node, field)).into()),
        "while_statement" => build::once(Kind::Block(reader.all(node)).at(reader.span(node))),
        "return_statement" => Kind::Return(reader.inner(node).into()),
        "raise_statement" => Kind::Raise,
        "break_statement" => Kind::Break,
        "continue_statement" => Kind::Continue,
        "assert_statement" => reader.inner(node).kind,
        "delete_statement" => {
            let Kind::Index(owner, key) = reader.inner(node).kind else { return None };
            owner.member("pop", key.span).call([*key]).kind
        }
        "global_statement" | "nonlocal_statement" => {
            reader.outer_names.borrow_mut().extend(children(node).into_iter().map(|name| reader.source(name).into()));
            Kind::Null
        }
        "import_statement" | "import_from_statement" => imports(reader, node),
        "function_definition" | "class_definition" | "decorated_definition" => match method(reader, node) {
            Some(function) => build::define_function(function).kind,
            None => build::define_class(class(reader, node)?).kind,
        },
        _ => return None,
    })
}

fn assign(reader: &Reader<'_>, target: Expr, value: Expr) -> Kind {
    match &target.kind {
        Kind::Name(name) if reader.outer_names.borrow().contains(name) => Kind::Assign(target.into(), value.into()),
        _ => target.declare(value).kind,
    }
}

fn call(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let callee = reader.field(node, "function");
    let is_exit = matches!(reader.field_source(node, "function"), "sys.exit" | "exit" | "quit" | "parser.error");
    let arguments = match node.child_by_field_name("arguments") {
        Some(list) if list.kind() == "argument_list" => arguments(reader, list),
        _ => vec![Argument::Plain(reader.field(node, "arguments"))],
    };
    let (span, call) = (callee.span, reader.call(callee, arguments));
    if is_exit { Kind::Block(vec![call, Kind::Raise.at(span)]).at(span) } else { call }
}

fn arguments(reader: &Reader<'_>, node: Node<'_>) -> Vec<Argument> {
    let argument = |item: Node<'_>| match (item.kind(), item.child_by_field_name("name")) {
        ("keyword_argument", Some(name)) => Argument::Named(reader.key(name), reader.field(item, "value")),
        ("pair", _) => Argument::Named(reader.field(item, "key"), reader.field(item, "value")),
        ("list_splat" | "list_splat_pattern", _) => Argument::Spread(reader.inner(item)),
        ("dictionary_splat", _) => Argument::SpreadMap(reader.inner(item)),
        _ => Argument::Plain(reader.lower(item)),
    };
    children(node).into_iter().map(argument).collect()
}

fn string(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let opening = child(node, "string_start")?;
    let prefix = reader.source(opening).to_ascii_lowercase();
    let literal = |text: Value| {
        let text = if prefix.contains('r') { text } else { unescape(&text) };
        if prefix.contains('f') { text.replace("{{", "{").replace("}}", "}") } else { text }
    };
    let mut pieces = Vec::new();
    for piece in children(node) {
        match piece.kind() {
            "string_content" => {
                pieces.push(Kind::Text(literal(reader.slice(piece.byte_range()))).at(reader.span(piece)))
            }
            "interpolation" => pieces.push(interpolation(reader, piece)),
            _ => {}
        }
    }
    Some(match pieces.as_slice() {
        [] => Kind::Text(Value::text("", reader.span(node))),
        [only] if only.literal().is_some() => pieces.pop()?.kind,
        _ => Kind::Template(pieces),
    })
}

fn interpolation(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let (value, span) = (reader.field(node, "expression"), reader.span(node));
    match (reader.field_source(node, "type_conversion"), reader.field_source(node, "format_specifier")) {
        ("!r", _) => {
            let quote = Kind::Text(Value::text("'", span)).at(span);
            Kind::Template(vec![quote.clone(), value, quote]).at(span)
        }
        (_, "" | ":s" | ":d") => value,
        _ => Kind::Block(vec![value, Kind::Unknown.at(span)]).at(span),
    }
}

fn subscript(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let (owner, key) = (reader.field(node, "value"), node.child_by_field_name("subscript")?);
    if key.kind() != "slice" {
        return Some(Kind::Index(owner.into(), reader.lower(key).into()));
    }
    let (span, colon) = (reader.span(key), child(key, ":")?.start_byte());
    let bounds = children(key);
    let bound = |is_end: bool| bounds.iter().find(|bound| (bound.start_byte() > colon) == is_end);
    let bounds = [false, true].map(|is_end| bound(is_end).map_or(Kind::Null.at(span), |&bound| reader.lower(bound)));
    Some(owner.member("slice", span).call(bounds).kind)
}

fn comprehension(reader: &Reader<'_>, node: Node<'_>) -> Kind {
    const MAX_CLAUSES: usize = 8;
    let span = reader.span(node);
    let item = Kind::Yield(reader.field(node, "body").into()).at(span);
    let clauses = children(node).into_iter().skip(1).take(MAX_CLAUSES);
    let body = clauses.rfold(item, |body, clause| match clause.kind() {
        "if_clause" => reader.inner(clause).choose(body, Kind::Null.at(span)),
        _ => Kind::For([reader.field(clause, "left"), reader.field(clause, "right"), body].into()).at(span),
    });
    Kind::Collect(body.into())
}

fn case_condition(reader: &Reader<'_>, arm: Node<'_>) -> Option<Expr> {
    let pattern = child(arm, "case_pattern")?;
    let (span, first) = (reader.span(pattern), *children(pattern).first()?);
    let options = if first.kind() == "union_pattern" { children(first) } else { vec![first] };
    let option =
        |node: Node<'_>| if node.kind() == "dotted_name" { reader.type_name(node) } else { reader.lower(node) };
    let condition = build::subject_in(options.into_iter().map(option).collect(), span);
    Some(match arm.child_by_field_name("guard") {
        Some(guard) => condition.operate(Operator::And, reader.inner(guard)),
        None => condition,
    })
}

fn imports(reader: &Reader<'_>, node: Node<'_>) -> Kind {
    let module = node.child_by_field_name("module_name");
    let level = reader.field_source(node, "module_name").bytes().take_while(|&byte| byte == b'.').count();
    let base = module.map(|module| reader.path(module)).unwrap_or_default();
    let import = |item: Node<'_>| {
        let mut path = base.clone();
        path.extend(reader.path(item.child_by_field_name("name").unwrap_or(item)));
        let binds = match (item.child_by_field_name("alias"), module.and(path.last())) {
            (Some(alias), _) => Binding::Last(reader.source(alias).into()),
            (None, Some(last)) => Binding::Last(last.clone()),
            (None, None) => Binding::First,
        };
        Kind::Import(Import { level, path, binds }.into()).at(reader.span(item))
    };
    match child(node, "wildcard_import") {
        Some(_) => Kind::Import(Import { level, path: base, binds: Binding::Everything }.into()),
        None => Kind::Block(fields(node, "name").into_iter().map(import).collect()),
    }
}

fn parameters(reader: &Reader<'_>, owner: Node<'_>) -> Vec<Variable> {
    let parameter = |node: Node<'_>| {
        let name = match node.kind() {
            "typed_parameter" => node.named_child(0)?,
            "keyword_separator" | "positional_separator" => return None,
            _ => node.child_by_field_name("name").unwrap_or(node),
        };
        let takes = match name.kind() {
            "list_splat_pattern" => Takes::OtherPlain,
            "dictionary_splat_pattern" => Takes::OtherNamed,
            _ => Takes::One,
        };
        let declared_type = node.child_by_field_name("type").map(|name| reader.type_name(name));
        let plain = reader.variable(name.named_child(0).unwrap_or(name));
        Some(Variable { default: reader.optional(node, "value"), takes, declared_type, ..plain })
    };
    owner.child_by_field_name("parameters").map(children).into_iter().flatten().filter_map(parameter).collect()
}

/// A definition without its decorators, and those.
fn undecorated<'t>(reader: &Reader<'_>, node: Node<'t>, kind: &str) -> Option<(Node<'t>, Vec<Annotation>)> {
    let definition = Some(node.child_by_field_name("definition").unwrap_or(node)).filter(|node| node.kind() == kind)?;
    let annotation = |decorator: Node<'_>| {
        let written = reader.inner(decorator);
        let (callee, arguments) = match written.kind {
            Kind::Call(callee, arguments) => (*callee, arguments),
            _ => (written, Vec::new()),
        };
        Some(Annotation { name: callee.last_name()?.clone(), arguments })
    };
    let decorators = children(node).into_iter().filter(|child| child.kind() == "decorator");
    Some((definition, decorators.filter_map(annotation).collect()))
}

fn method(reader: &Reader<'_>, node: Node<'_>) -> Option<Function> {
    let (node, annotations) = undecorated(reader, node, "function_definition")?;
    let span = reader.field_span(node, "name");
    let enclosing = reader.outer_names.take();
    let body = Kind::Block(vec![reader.field(node, "body"), Kind::Null.at(span)]).at(span);
    reader.outer_names.replace(enclosing);
    let trigger = annotations.iter().find_map(|annotation| match &*annotation.name {
        "property" => Some(Trigger::Read),
        "cached_property" => Some(Trigger::FirstRead),
        _ => None,
    });
    let (name, parameters) = (reader.field_source(node, "name").into(), parameters(reader, node));
    Some(Function {
        name,
        span,
        parameters,
        body,
        annotations,
        trigger: trigger.unwrap_or(Trigger::Call),
        returns: None,
    })
}

fn class(reader: &Reader<'_>, node: Node<'_>) -> Option<Class> {
    let (node, annotations) = undecorated(reader, node, "class_definition")?;
    let mut class = Class {
        name: reader.field_source(node, "name").into(),
        span: reader.field_span(node, "name"),
        bases: node.child_by_field_name("superclasses").map(|bases| reader.all(bases)).unwrap_or_default(),
        annotations,
        ..Class::default()
    };
    for member in children(node.child_by_field_name("body")?) {
        if let Some(method) = method(reader, member) {
            class.methods.extend((!method.has("setter")).then(|| method.into()));
            continue;
        }
        class.statics.push(reader.lower(member));
        if let Some(field) = child(member, "assignment")
            && let (Some(name), Some(declared)) = (field.child_by_field_name("left"), field.child_by_field_name("type"))
        {
            let (default, declared_type) = (reader.optional(field, "right"), Some(reader.type_name(declared)));
            class.fields.push(Variable { default, declared_type, ..reader.variable(name) });
        }
    }
    Some(class)
}
