//! Lowers Java.

use tree_sitter::Node;

use super::ast::*;
use super::build;
use super::reader::{Reader, child, children, dedent, fields, unescape};

pub(super) fn lower(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    match node.kind() {
        "field_access" => reader.member(node, "object", "field"),
        "method_invocation" => call(reader, node),
        "parenthesized_expression" | "expression_statement" | "yield_statement" => reader.inner(node),
        "cast_expression" => reader.field(node, "value"),
        "type_identifier" | "scoped_type_identifier" | "generic_type" => reader.type_name(node),
        "object_creation_expression" => creation(reader, node),
        _ => {
            expression(reader, node).or_else(|| statement(reader, node)).unwrap_or(Kind::Unknown).at(reader.span(node))
        }
    }
}

fn expression(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let span = reader.span(node);
    Some(match node.kind() {
        "identifier" | "this" | "super" => reader.name(node),
        "null_literal" => Kind::Null,
        "true" | "false" => Kind::Bool(node.kind() == "true"),
        "decimal_integer_literal" | "decimal_floating_point_literal" => reader.number(node),
        "string_literal" | "character_literal" => {
            let written = reader.slice(node.byte_range());
            Kind::Text(unescape(&match written.strip_prefix("\"\"\"") {
                Some(block) => dedent(&block.strip_suffix("\"\"\"")?.split_once("\n")?.1),
                None => written.slice(1..written.masked().len().saturating_sub(1)),
            }))
        }
        "class_literal" => reader.inner(node).member("class", span).kind,
        "array_initializer" | "element_value_array_initializer" => build::list(reader.all(node)),
        "array_creation_expression" => reader.optional(node, "value")?.kind,
        "array_access" => Kind::Index(reader.field(node, "array").into(), reader.field(node, "index").into()),
        "binary_expression" => reader.operations(node),
        "unary_expression" if reader.field_source(node, "operator") == "!" => {
            Kind::Not(reader.field(node, "operand").into())
        }
        "unary_expression" if node.child_by_field_name("operand")?.kind().ends_with("literal") => reader.number(node),
        "update_expression" if reader.source(node).starts_with("++") => {
            let counter = reader.inner(node);
            let next = counter.updated(Operator::Add, Kind::Number(1).at(span));
            Kind::Assign(counter.into(), next.into())
        }
        "update_expression" => Kind::Assign(reader.inner(node).into(), Kind::Unknown.at(span).into()),
        "instanceof_expression" => {
            let bound = reader.optional(node, "name")?.declare(reader.field(node, "left"));
            Kind::Block(vec![bound, Kind::Unknown.at(span)])
        }
        "assignment_expression" => {
            let (target, value) = (reader.field(node, "left"), reader.field(node, "right"));
            let value = match reader.field_source(node, "operator").trim_end_matches('=') {
                "" => value,
                symbol => target.updated(build::operator(symbol), value),
            };
            Kind::Assign(target.into(), value.into())
        }
        "lambda_expression" => build::lambda(parameters(reader, node), reader.field(node, "body"), span),
        "method_reference" => match (reader.inner(node), *children(node).last()?) {
            (class, _) if child(node, "new").is_some() => class.kind,
            (owner, name) => owner.member(reader.source(name), span).kind,
        },
        "switch_expression" => switch(reader, node)?,
        _ => return None,
    })
}

fn statement(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let span = reader.span(node);
    Some(match node.kind() {
        "block"
        | "constructor_body"
        | "static_initializer"
        | "synchronized_statement"
        | "labeled_statement"
        | "try_statement"
        | "try_with_resources_statement"
        | "resource_specification"
        | "finally_clause"
        | "ERROR" => build::block(reader.all(node)),
        "local_variable_declaration" | "field_declaration" | "constant_declaration" => {
            let declarators = fields(node, "declarator").into_iter();
            Kind::Block(declarators.map(|declarator| reader.lower(declarator)).collect())
        }
        "variable_declarator" | "resource" => reader.optional(node, "name")?.declare(reader.field(node, "value")).kind,
        "if_statement" | "ternary_expression" => {
            Kind::If(["condition", "consequence", "alternative"].map(|field| reader.field(node, field)).into())
        }
        "enhanced_for_statement" => Kind::For(["name", "value", "body"].map(|field| reader.field(node, field)).into()),
        "for_statement" if let Some(counted) = counted_loop(reader, node) => counted,
        "for_statement" => {
            // Updating first makes the counter unknown.
            let parts = ["init", "update", "condition", "body"].map(|field| reader.field(node, field));
            build::once(Kind::Block(parts.into()).at(span))
        }
        "while_statement" | "do_statement" => build::once(Kind::Block(reader.all(node)).at(span)),
        "return_statement" => Kind::Return(reader.inner(node).into()),
        "throw_statement" => Kind::Raise,
        "break_statement" => Kind::Break,
        "continue_statement" => Kind::Continue,
        "explicit_constructor_invocation" => {
            reader.field(node, "constructor").member(CONSTRUCTOR, span).call_with(arguments(reader, node)).kind
        }
        "package_declaration" => {
            reader.package.replace(reader.path(*children(node).last()?));
            Kind::Null
        }
        "import_declaration" => {
            let path = reader.path(*children(node).first()?);
            let binds = child(node, "asterisk").map_or(Binding::Last(path.last()?.clone()), |_| Binding::Everything);
            Kind::Import(Import { level: 0, path, binds }.into())
        }
        "method_declaration" => build::define_function(method(reader, node)?).kind,
        "class_declaration" | "interface_declaration" | "enum_declaration" | "record_declaration" => {
            build::define_class(class(reader, node, node.child_by_field_name("body")?)).kind
        }
        _ => return None,
    })
}

/// `for (int i = 0; i < items.length; i++)` goes through the positions of `items`.
fn counted_loop(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let declarator = node.child_by_field_name("init")?.child_by_field_name("declarator")?;
    let condition = node.child_by_field_name("condition")?;
    let bound = condition.child_by_field_name("right")?;
    let is_counted = reader.field_source(declarator, "value") == "0"
        && reader.field_source(condition, "operator") == "<"
        && reader.field_source(node, "update").contains("++")
        && [".length", ".size()"].iter().any(|ending| reader.source(bound).ends_with(ending));
    is_counted.then(|| {
        let positions = reader.field(bound, "object").member("indices", reader.span(bound));
        Kind::For([reader.field(declarator, "name"), positions, reader.field(node, "body")].into())
    })
}

fn call(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let callee = match node.child_by_field_name("object") {
        Some(_) => reader.member(node, "object", "name"),
        None => reader.field(node, "name"),
    };
    if reader.source(node).starts_with("System.exit(") && reader.field_source(node, "arguments").len() <= 4 {
        return Kind::Raise.at(callee.span);
    }
    reader.call(callee, arguments(reader, node))
}

fn arguments(reader: &Reader<'_>, owner: Node<'_>) -> Vec<Argument> {
    let argument = |node: Node<'_>| match node.child_by_field_name("key") {
        Some(key) => Argument::Named(reader.key(key), reader.field(node, "value")),
        None => Argument::Plain(reader.lower(node)),
    };
    owner.child_by_field_name("arguments").map(children).into_iter().flatten().map(argument).collect()
}

fn creation(reader: &Reader<'_>, node: Node<'_>) -> Expr {
    let (base, arguments) = (reader.field(node, "type"), arguments(reader, node));
    let (span, Some(body)) = (base.span, child(node, "class_body")) else { return base.call_with(arguments) };
    let class = class(reader, node, body);
    if !class.methods.is_empty() {
        return Kind::Class(Class { bases: vec![base], span, ..class }.into()).at(span).call_with(arguments);
    }
    // In `new HashMap<>() {{ put(k, v); }}` the calls are made on the new object.
    let made = build::subject(span);
    let mut statements = vec![made.clone().declare(base.call_with(arguments))];
    let blocks =
        class.body.into_iter().filter_map(|block| if let Kind::Block(all) = block.kind { Some(all) } else { None });
    for statement in blocks.flatten() {
        if let Kind::Call(callee, arguments) = statement.kind
            && let Some(name) = callee.last_name()
        {
            statements.push(made.clone().member(name, callee.span).call_with(arguments));
        }
    }
    statements.push(made);
    Kind::Block(statements).at(span)
}

fn switch(reader: &Reader<'_>, node: Node<'_>) -> Option<Kind> {
    let span = reader.span(node);
    let (mut cases, mut otherwise, mut options, mut is_default) = (Vec::new(), Kind::Null.at(span), Vec::new(), false);
    for group in children(node.child_by_field_name("body")?) {
        let (labels, body): (Vec<_>, Vec<_>) =
            children(group).into_iter().partition(|part| part.kind() == "switch_label");
        is_default |= labels.iter().any(|&label| child(label, "default").is_some());
        options.extend(labels.iter().flat_map(|&label| reader.all(label)));
        if body.is_empty() {
            continue;
        }
        let mut body = build::block(body.into_iter().map(|statement| reader.lower(statement)).collect()).at(span);
        drop_final_break(&mut body);
        let options = std::mem::take(&mut options);
        if std::mem::take(&mut is_default) {
            otherwise = body;
        } else {
            cases.push((Some(build::subject_in(options, reader.span(*labels.first()?))), body));
        }
    }
    Some(Kind::Block(vec![
        build::subject(span).declare(reader.field(node, "condition")),
        build::cases(cases, otherwise),
    ]))
}

fn drop_final_break(statement: &mut Expr) {
    match &mut statement.kind {
        Kind::Break => statement.kind = Kind::Null,
        Kind::Block(statements) => statements.last_mut().into_iter().for_each(drop_final_break),
        Kind::If(parts) => parts.iter_mut().for_each(drop_final_break),
        _ => {}
    }
}

fn has_modifier(node: Node<'_>, modifier: &str) -> bool {
    child(node, "modifiers").and_then(|modifiers| child(modifiers, modifier)).is_some()
}

fn annotations(reader: &Reader<'_>, node: Node<'_>) -> Vec<Annotation> {
    let annotation = |node: Node<'_>| {
        let name = reader.path(node.child_by_field_name("name")?).pop()?;
        Some(Annotation { name, arguments: arguments(reader, node) })
    };
    child(node, "modifiers").map(children).into_iter().flatten().filter_map(annotation).collect()
}

/// `declarator` holds the name and the value; `declaration` holds the type and the annotations.
fn variable(reader: &Reader<'_>, declaration: Node<'_>, declarator: Node<'_>) -> Variable {
    Variable {
        default: reader.optional(declarator, "value"),
        takes: if declaration.kind() == "spread_parameter" { Takes::OtherPlain } else { Takes::One },
        declared_type: declaration.child_by_field_name("type").map(|name| reader.type_name(name)),
        annotations: annotations(reader, declaration),
        ..reader.variable(declarator.child_by_field_name("name").unwrap_or(declarator))
    }
}

fn parameters(reader: &Reader<'_>, owner: Node<'_>) -> Vec<Variable> {
    let nodes = match owner.child_by_field_name("parameters") {
        Some(only) if only.kind() == "identifier" => vec![only],
        list => list.map(children).unwrap_or_default(),
    };
    nodes.into_iter().map(|node| variable(reader, node, child(node, "variable_declarator").unwrap_or(node))).collect()
}

fn method(reader: &Reader<'_>, node: Node<'_>) -> Option<Function> {
    let span = reader.field_span(node, "name");
    let is_constructor = node.kind() == "constructor_declaration";
    Some(Function {
        name: if is_constructor { CONSTRUCTOR } else { reader.field_source(node, "name") }.into(),
        span,
        parameters: parameters(reader, node),
        body: Kind::Block(vec![reader.optional(node, "body")?, Kind::Null.at(span)]).at(span),
        annotations: annotations(reader, node),
        trigger: Trigger::Call,
        returns: reader.field(node, "type").last_name().cloned(),
    })
}

fn class(reader: &Reader<'_>, node: Node<'_>, body: Node<'_>) -> Class {
    let clauses =
        ["superclass", "super_interfaces", "extends_interfaces"].into_iter().filter_map(|kind| child(node, kind));
    let form = match node.kind() {
        "enum_declaration" => Form::Enum,
        kind if kind == "interface_declaration" || has_modifier(node, "abstract") => Form::Abstract,
        _ => Form::Concrete,
    };

    let mut class = Class {
        name: reader.field_source(node, "name").into(),
        span: reader.field_span(node, "name"),
        annotations: annotations(reader, node),
        bases: clauses.flat_map(|clause| reader.all(child(clause, "type_list").unwrap_or(clause))).collect(),
        parameters: parameters(reader, node),
        form,
        ..Class::default()
    };
    let mut nested = Vec::new();
    for member in
        children(body).into_iter().chain(child(body, "enum_body_declarations").map(children).unwrap_or_default())
    {
        match member.kind() {
            "method_declaration" | "constructor_declaration" => {
                class.methods.extend(method(reader, member).map(Into::into))
            }
            "field_declaration" if !has_modifier(member, "static") => {
                class
                    .fields
                    .extend(fields(member, "declarator").into_iter().map(|name| variable(reader, member, name)));
            }
            "block" => class.body.push(reader.lower(member)),
            "enum_constant" => class.statics.extend(enum_constant(reader, member, &class.name).into_iter().flatten()),
            "field_declaration" | "constant_declaration" | "static_initializer" => {
                class.statics.push(reader.lower(member))
            }
            _ => nested.push(reader.lower(member)),
        }
    }
    class.statics.splice(0..0, nested);
    class
}

fn enum_constant(reader: &Reader<'_>, node: Node<'_>, class: &Name) -> Option<[Expr; 2]> {
    let name = node.child_by_field_name("name")?;
    let (constant, span) = (reader.lower(name), reader.span(name));
    let made = Kind::Name(class.clone()).at(span).call_with(arguments(reader, node));
    Some([constant.clone().declare(made), constant.member(CONSTANT_NAME, span).declare(reader.key(name))])
}
