//! What runs: the top level, then `main`, then once each whatever nothing visibly calls.

use std::rc::Rc;

use super::machine::Machine;
use super::val::{Arguments, Class, Val};
use crate::source::Span;
use crate::syntax::program::ast::{CONSTRUCTOR, Dialect, Form, Function, Program};

impl Machine<'_> {
    pub fn run(&mut self, program: &Program, start: Span) {
        self.run_module(self.entry.clone(), program, "__main__", start);
        if program.dialect != Dialect::Python {
            for defined in self.defined.clone() {
                if let Val::Class(class) = defined {
                    self.run_main(&class);
                }
            }
        }
        // A helper is better reached through its caller, which knows its arguments.
        self.speculate(&|function| !program.called.contains(&function.name));
        self.speculate(&|_| true);
    }

    fn run_main(&mut self, class: &Rc<Class>) {
        let arguments = Arguments::of(vec![self.argument_list(None)], class.definition.span);
        if class.definition.bases.iter().any(|base| base.last_name().is_some_and(|name| &**name == "App")) {
            self.heap.bind(class.statics, "args", arguments.plain[0].clone());
        }
        self.initialise(class);
        self.call_own_method(&Val::Class(class.clone()), "main", &arguments);
    }

    fn speculate(&mut self, is_due: &dyn Fn(&Function) -> bool) {
        // The list grows as functions define functions.
        let mut index = 0;
        while let Some(defined) = self.defined.get(index).cloned().filter(|_| self.spend(1)) {
            index += 1;
            self.heap.begin();
            match &defined {
                Val::Function(function, _) if is_due(function) && !self.called.contains(&function.span) => {
                    self.call(&defined, Arguments::blind(function.span));
                }
                Val::Class(class) => self.speculate_on_class(class, is_due),
                _ => {}
            }
            self.heap.undo();
        }
    }

    /// The methods share one instance, as `open` prepares it for the others.
    fn speculate_on_class(&mut self, class: &Rc<Class>, is_due: &dyn Fn(&Function) -> bool) {
        self.initialise(class);
        let definition = &class.definition;
        let mut methods: Vec<_> = definition.methods.iter().filter(|method| &*method.name != CONSTRUCTOR).collect();
        methods.sort_by_key(|method| !(method.has("PostConstruct") || &*method.name == "open"));
        let has_constructor = methods.len() < definition.methods.len() || !definition.body.is_empty();
        if methods.is_empty() && !has_constructor {
            return;
        }
        let this = match self.instances.get(&definition.span) {
            _ if definition.form == Form::Singleton => Val::Class(class.clone()),
            Some(instance) => instance.clone(),
            None if !has_constructor && methods.iter().all(|method| self.called.contains(&method.span)) => return,
            None => self.construct(class, Arguments::blind(definition.span)),
        };
        for method in methods {
            if is_due(method) && !self.called.contains(&method.span) {
                self.run_method(&this, class, method, Arguments::blind(method.span));
            }
        }
    }
}
