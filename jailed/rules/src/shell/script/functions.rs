//! Calls, and the functions that a script defines.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::rc::Rc;

use super::evaluate::MAX_DEPTH;
use super::tree::{Entry, Expression, Function, Kind};
use super::value::{Arguments, ObjectKind, Shape, Value};
use super::{Frame, Machine};
use crate::shell::{Data, Supply, UNKNOWN};

/// Methods that put their arguments into the value that they are called on.
const COLLECTING: &[&str] = &[
    "add",
    "append",
    "extend",
    "insert",
    "push",
    "set",
    "setdefault",
    "unshift",
    "update",
    "write",
    "writestr",
];

pub(super) struct Closure {
    function: Rc<Function>,
    scope: usize,
    module: Option<usize>,
    was_called: bool,
    is_running: bool,
}

impl Closure {
    pub fn new(function: &Rc<Function>, frame: &Frame) -> Self {
        Self {
            function: function.clone(),
            scope: frame.scope,
            module: frame.module,
            was_called: false,
            is_running: false,
        }
    }
}

impl Machine<'_> {
    pub(super) fn call_expression(
        &mut self,
        range: &Range<usize>,
        callee: &Expression,
        entries: &[Entry],
    ) -> Value {
        let (receiver, method) = match &callee.kind {
            Kind::Member(parts) => (self.evaluate(&parts[0]), Some((self.evaluate(&parts[1]), &parts[0]))),
            _ => (self.evaluate(callee), None),
        };
        let mut arguments = Arguments::default();
        for (name, argument) in entries {
            let value = self.evaluate(argument);
            match name {
                Some(name) => arguments.named.push((name.clone(), value)),
                None => arguments.listed.push(value),
            }
        }
        self.stand_at(range);
        let Some((name, owner)) = method else { return self.call(&receiver, &arguments) };
        let result = self.call_method(&receiver, name.text(), &arguments);
        let holds_data = match receiver.shape {
            Shape::Object(object) => self.objects[object].kind == ObjectKind::Map,
            ref shape => matches!(shape, Shape::Plain | Shape::List(_) | Shape::Library(..)),
        };
        if holds_data && COLLECTING.contains(&name.text()) && !matches!(owner.kind, Kind::Call(..)) {
            self.stand_at(range);
            match &receiver.shape {
                Shape::List(items) => {
                    let mut longer = self.list(items.iter().chain(arguments.all()).cloned().collect());
                    longer.data.origin.add(receiver.data.origin);
                    self.assign(owner, longer, false);
                }
                Shape::Object(object) => {
                    self.put(*object, UNKNOWN, Value::unknown(self.origin_of(arguments.all())))
                }
                _ => self.taint(owner, self.origin_of(arguments.all())),
            }
        }
        result
    }

    pub(super) fn call(&mut self, callee: &Value, arguments: &Arguments) -> Value {
        match &callee.shape {
            Shape::Function(closure) => self.call_closure(*closure, arguments),
            Shape::Object(object) => self.construct(*object, arguments),
            Shape::Library(module, name) => self.call_library(module, name, callee, arguments),
            _ => self.call_unknown(callee, arguments),
        }
    }

    fn construct(&mut self, object: usize, arguments: &Arguments) -> Value {
        let is_class = self.objects[object].kind == ObjectKind::Class;
        let names: &[&str] = if is_class { &["__init__", "constructor"] } else { &["exports"] };
        let mut instance = Value::of(Shape::Object(object));
        match names.iter().find_map(|name| self.field(object, name)).map(|found| found.shape) {
            Some(Shape::Function(closure)) if is_class => _ = self.call_closure(closure, arguments),
            Some(Shape::Function(closure)) => return self.call_closure(closure, arguments),
            Some(Shape::Object(class)) if !is_class && self.objects[class].kind == ObjectKind::Class => {
                return self.construct(class, arguments);
            }
            _ => instance.data.origin = self.origin_of(arguments.all()),
        }
        instance
    }

    /// Its result may hold anything that it was given, and so may what it passes to a callback.
    pub(super) fn call_unknown(&mut self, receiver: &Value, arguments: &Arguments) -> Value {
        let mut given = Value::unknown(self.origin_of(arguments.all().chain([receiver])));
        for argument in arguments.all() {
            if let Shape::Writer(path) = &argument.shape {
                self.write(path, &given.data);
            }
        }
        let mut passed = self.element(receiver);
        passed.data.origin.add(given.data.origin);
        given.data.origin.add(self.call_back(arguments, &passed).data.origin);
        given
    }

    /// Calls each function among the arguments with this value.
    pub(super) fn call_back(&mut self, arguments: &Arguments, passed: &Value) -> Value {
        let mut result = Value::default();
        for callback in arguments.all() {
            let count = match &callback.shape {
                Shape::Function(closure) => self.closures[*closure].function.parameters.len(),
                // As in `.then(eval)`.
                Shape::Library(module, name)
                    if module.is_empty() && matches!(&**name, "eval" | "exec" | "chr") =>
                {
                    1
                }
                _ => continue,
            };
            if self.afford(count * (1 + passed.text().len() / 128)) {
                result = result.or(self.call(callback, &Arguments::of(vec![passed.clone(); count])));
            }
        }
        result
    }

    fn call_closure(&mut self, index: usize, arguments: &Arguments) -> Value {
        let closure = &self.closures[index];
        // One that is not entered here is read by itself at the end.
        if closure.is_running || self.depth > MAX_DEPTH / 2 {
            return Value::unknown(self.origin_of(arguments.all()));
        }
        let (function, outer_scope, module) = (closure.function.clone(), closure.scope, closure.module);
        let key = self.call_key(index, arguments);
        if let Some(result) = self.results.get(&key) {
            return result.clone();
        }
        (self.closures[index].was_called, self.closures[index].is_running) = (true, true);
        let scope = self.new_object(ObjectKind::Scope, Some(outer_scope));
        let caller = std::mem::replace(&mut self.frame, Frame { scope, module, ..Frame::default() });
        let standing = (self.analysis.place.clone(), self.analysis.elsewhere.clone());
        for (at, [pattern, default]) in function.parameters.iter().enumerate() {
            let name = if let Kind::Name(name) = &pattern.kind { name.as_str() } else { "" };
            let given = match name {
                "args" if arguments.listed.len() > at + 1 => Some(self.list(arguments.listed[at..].to_vec())),
                "kwargs" => {
                    let map = self.new_object(ObjectKind::Map, None);
                    arguments.named.iter().for_each(|(name, value)| self.put(map, name, value.clone()));
                    Some(Value::of(Shape::Object(map)))
                }
                _ => arguments.listed.get(at).or(arguments.by_name(name)).cloned(),
            };
            let value =
                given.into_iter().chain([self.evaluate(default)]).reduce(Value::or).unwrap_or_default();
            self.stand_at(&pattern.range);
            self.assign(pattern, value, true);
        }
        self.evaluate(&function.body);
        let result = std::mem::replace(&mut self.frame, caller).result.unwrap_or_default();
        (self.analysis.place, self.analysis.elsewhere) = standing;
        self.closures[index].is_running = false;
        self.results.insert(key, result.clone());
        result
    }

    fn call_key(&mut self, closure: usize, arguments: &Arguments) -> u64 {
        let mut hasher = DefaultHasher::new();
        (closure, self.epoch).hash(&mut hasher);
        arguments.named.iter().for_each(|(name, _)| name.hash(&mut hasher));
        for value in arguments.all() {
            let parts = match &value.shape {
                Shape::List(items) => items.to_vec(),
                Shape::Object(map) if self.objects[*map].kind == ObjectKind::Map => {
                    self.fields(*map).into_iter().map(|(_, value)| value).collect()
                }
                _ => Vec::new(),
            };
            self.afford(parts.len());
            for value in parts.iter().chain([value]) {
                let origin = self.flat_origin(value);
                (value.text(), origin.privacy, origin.supply).hash(&mut hasher);
                match &value.shape {
                    Shape::Object(map) if self.objects[*map].kind == ObjectKind::Map => {}
                    Shape::Object(index) | Shape::Function(index) | Shape::Connection(index) => {
                        index.hash(&mut hasher)
                    }
                    Shape::Library(_, name) | Shape::Writer(name) => name.hash(&mut hasher),
                    _ => {}
                }
            }
        }
        hasher.finish()
    }

    /// An agent may import the script and call any function, so those that nothing has called are read too,
    /// with the caller's input for their arguments. Helpers come last, by when most have been called.
    pub(super) fn call_the_rest(&mut self) {
        let mut seen = HashSet::new();
        for takes_helpers in [false, true] {
            let mut index = 0;
            while index < self.closures.len() && self.afford(1) {
                let Closure { function, module, was_called, .. } = &self.closures[index];
                let (function, is_due) = (function.clone(), module.is_none() && !was_called);
                let is_helper = self.called.contains(&function.name);
                if is_due && (takes_helpers || !is_helper) && seen.insert(Rc::as_ptr(&function)) {
                    self.frame.module = None;
                    let input = |[pattern, _]: &[Expression; 2]| {
                        self.stand_at(&pattern.range);
                        let name = if let Kind::Name(name) = &pattern.kind { name.as_str() } else { "_" };
                        let origin = self.analysis.supplied(Supply::Input, &format!("the argument {name}"));
                        Value::from(Data { text: format!("${{{name}}}"), origin })
                    };
                    let arguments = Arguments::of(function.parameters.iter().map(input).collect());
                    self.call_closure(index, &arguments);
                }
                index += 1;
            }
        }
    }
}
