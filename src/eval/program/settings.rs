//! Frameworks that fill in a program's settings: dotenv, pydantic-settings and Spring.

use std::rc::Rc;

use super::heap::Ref;
use super::machine::Machine;
use super::val::{Class, Val};
use crate::model::Value;
use crate::source::Span;
use crate::syntax::program::ast::{Expr, Function, Kind, Variable};
use crate::syntax::{env_file, placeholders};

impl Machine<'_> {
    /// Variables that are set already win over the file's.
    pub fn load_dotenv(&mut self, path: &Value) {
        let Some(text) = self.read_file(&Val::Text(path.clone()), path.span()) else { return };
        for env_file::Assignment { name, value, is_literal } in env_file::parse(&text) {
            let (name, Some(value)) = (Val::Text(name), value) else { continue };
            let value = if is_literal { value } else { self.expand_variables(&value) };
            if let unset @ Val::Unset { .. } = self.variable(&name, path.span()) {
                self.set_variable(&name, self.or_default(unset, Val::Text(value), path.span()), path.span());
            }
        }
    }

    pub fn expand_variables(&self, text: &Value) -> Value {
        placeholders::expand_dollars(text, |name, default, at| {
            let variable = self.variable(&Val::literal(name, at), at);
            self.as_text(&self.or_default(variable, default.map_or(Val::Null, Val::Text), at), at)
        })
    }

    /// Gives the fields of a settings class the values that its framework would.
    pub fn read_settings(&mut self, class: &Rc<Class>, fields: Ref, at: Span) {
        if !class.extends("BaseSettings") {
            return;
        }
        let this = Val::Class(class.clone());
        let options =
            ["model_config", "Config"].iter().find_map(|name| self.own_member(&this, name, at)).unwrap_or(Val::Null);
        let [prefix, file] = ["env_prefix", "env_file"].map(|option| self.member(options.clone(), option, at));
        if let Val::Text(file) = &file {
            self.load_dotenv(file);
        }
        for field in class.lineage().flat_map(|class| &class.definition.fields) {
            let name = alias(field)
                .map_or_else(|| format!("{}{}", prefix.known().unwrap_or_default(), field.name), str::to_owned);
            let variable = self.variable(&Val::literal(&name.to_uppercase(), field.span), field.span);
            let default = self.heap[fields].names.get(&field.name).cloned().unwrap_or(Val::Null);
            self.heap.bind(fields, &field.name, self.or_default(variable, default, field.span));
        }
    }

    pub fn injected(&mut self, _variable: &Variable) -> Option<Val> {
        None
    }

    pub fn bean(&mut self, _declared: &Expr) -> Option<Val> {
        None
    }

    pub fn remember_bean(&mut self, _method: &Function, _bean: &Val) {}
}

fn alias(field: &Variable) -> Option<&str> {
    let Kind::Call(_, arguments) = &field.default.as_ref()?.kind else { return None };
    arguments.iter().find_map(|argument| argument.named(&["alias", "validation_alias", "env"])?.literal()?.known())
}
