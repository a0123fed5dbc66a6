//! The value of an expression, and where an assignment puts it.

use super::functions::Closure;
use super::tree::{Entry, Expression, Kind};
use super::value::{ObjectKind, Shape, Value};
use super::{EVERYTHING, Machine};
use crate::shell::{Data, Origin, Privacy, Supply, UNKNOWN, paths};

pub(super) const MAX_DEPTH: usize = 300;
/// Copying this much text counts as one step.
const BYTES_PER_STEP: usize = 128;

impl Machine<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Value {
        self.analysis.is_cut_short |= self.depth >= MAX_DEPTH;
        if self.depth >= MAX_DEPTH || !self.afford(1) {
            return Value::default();
        }
        self.depth += 1;
        let value = self.value_of(expression);
        self.depth -= 1;
        if self.afford(value.text().len() / BYTES_PER_STEP) { value } else { Value::default() }
    }

    fn value_of(&mut self, Expression { range, kind }: &Expression) -> Value {
        match kind {
            Kind::Text(text) => Data::literal(text).into(),
            Kind::Name(name) => self.variable(name),
            Kind::Member(parts) => {
                let (owner, key) = (self.evaluate(&parts[0]), self.evaluate(&parts[1]));
                self.stand_at(range);
                self.member(&owner, key.text())
            }
            Kind::Call(callee, arguments) => self.call_expression(range, callee, arguments),
            Kind::Join(parts) => self.join(parts),
            Kind::Either(parts) => {
                parts.iter().map(|part| self.evaluate(part)).reduce(Value::or).unwrap_or_default()
            }
            Kind::List(items) => {
                let items = items.iter().map(|item| self.evaluate(item)).collect();
                self.list(items)
            }
            Kind::Map(entries) => self.fill(ObjectKind::Map, None, entries),
            Kind::Element(collection) => {
                let collection = self.evaluate(collection);
                self.element(&collection)
            }
            Kind::Assign { parts, declares } => {
                let value = self.evaluate(&parts[1]);
                self.stand_at(range);
                self.assign(&parts[0], value.clone(), *declares);
                value
            }
            Kind::Function(function) => {
                self.closures.push(Closure::new(function, &self.frame));
                Value::of(Shape::Function(self.closures.len() - 1))
            }
            Kind::Class(base, members) => {
                let base =
                    if let Shape::Object(base) = self.evaluate(base).shape { Some(base) } else { None };
                self.fill(ObjectKind::Class, base, members)
            }
            Kind::Return(value) => {
                let value = self.evaluate(value);
                let earlier = self.frame.result.take();
                self.frame.result = earlier.into_iter().chain([value]).reduce(Value::or);
                Value::default()
            }
            Kind::Import(name) => {
                self.stand_at(range);
                self.import(name)
            }
            Kind::Block(parts) | Kind::Branch(parts) => {
                let branch = usize::from(matches!(kind, Kind::Branch(_)));
                self.frame.branches += branch;
                parts.iter().for_each(|part| _ = self.evaluate(part));
                self.frame.branches -= branch;
                Value::default()
            }
        }
    }

    fn join(&mut self, parts: &[Expression]) -> Value {
        let values: Vec<_> = parts.iter().map(|part| self.evaluate(part)).collect();
        if matches!(values.first(), Some(Value { shape: Shape::List(_), .. })) {
            let items = |value: Value| {
                if let Shape::List(items) = value.shape { items.to_vec() } else { vec![value] }
            };
            return self.list(values.into_iter().flat_map(items).collect());
        }
        let mut whole = Data::default();
        values.iter().for_each(|value| whole.append(&self.flat(value)));
        whole.into()
    }

    pub(super) fn list(&mut self, items: Vec<Value>) -> Value {
        self.afford(items.iter().map(|item| 1 + item.text().len() / BYTES_PER_STEP).sum());
        Value { data: Data::unknown(self.origin_of(&items)), shape: Shape::List(items.into()) }
    }

    /// Makes a map or a class. Its functions find it under `this`, `self` and `cls`.
    fn fill(&mut self, kind: ObjectKind, parent: Option<usize>, entries: &[Entry]) -> Value {
        let has_methods = kind == ObjectKind::Class
            || entries
                .iter()
                .any(|(_, value)| matches!(&value.kind, Kind::Function(it) if !it.name.is_empty()));
        let (object, outer) = (self.new_object(kind, parent), self.frame.scope);
        let itself = Value::of(Shape::Object(object));
        if has_methods {
            self.frame.scope = self.new_object(ObjectKind::Scope, Some(outer));
            let names = ["this", "self", "cls"].map(|name| (name.to_owned(), itself.clone()));
            self.objects[self.frame.scope].fields.extend(names);
        }
        for (name, value) in entries {
            let value = self.evaluate(value);
            match (name, &value.shape) {
                // `{...options}` keeps each field apart.
                (None, &Shape::Object(spread)) if self.objects[spread].kind == ObjectKind::Map => {
                    let unnamed = Value::unknown(self.objects[spread].unnamed);
                    self.put(object, UNKNOWN, unnamed);
                    self.fields(spread).into_iter().for_each(|(name, value)| self.put(object, &name, value));
                }
                _ => self.put(object, name.as_deref().unwrap_or(UNKNOWN), value),
            }
        }
        self.frame.scope = outer;
        itself
    }

    /// In the order of their names, so that a finding is the same in every run.
    pub(super) fn fields(&mut self, object: usize) -> Vec<(String, Value)> {
        let cost = |value: &Value| 1 + value.text().len() / BYTES_PER_STEP;
        if self.steps_left == 0 || !self.afford(self.objects[object].fields.values().map(cost).sum()) {
            return Vec::new();
        }
        let mut fields = Vec::from_iter(self.objects[object].fields.clone());
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        fields
    }

    /// Adds to what a field may hold.
    pub(super) fn put(&mut self, object: usize, key: &str, value: Value) {
        let origin = self.flat_origin(&value);
        let object = &mut self.objects[object];
        if origin.privacy > object.origin.privacy || origin.supply > object.origin.supply {
            self.epoch += usize::from(object.kind != ObjectKind::Map);
        }
        object.origin.add(origin);
        if key.contains(UNKNOWN) {
            object.unnamed.add(origin);
        } else {
            let value = [Some(value), object.fields.remove(key)].into_iter().flatten().reduce(Value::or);
            object.fields.extend(value.map(|value| (key.to_owned(), value)));
        }
    }

    /// The object that holds this field, among this one and its parents.
    fn holder(&mut self, object: usize, name: &str) -> Option<usize> {
        let mut next = Some(object);
        while let Some(object) = next.filter(|_| self.steps_left > 0) {
            if self.objects[object].fields.contains_key(name) {
                return Some(object);
            }
            next = self.objects[object].parent;
            self.afford(1);
        }
        None
    }

    pub(super) fn field(&mut self, object: usize, name: &str) -> Option<Value> {
        self.holder(object, name).map(|holder| self.objects[holder].fields[name].clone())
    }

    fn variable(&mut self, name: &str) -> Value {
        self.field(self.frame.scope, name).unwrap_or_else(|| {
            let imported = self.field(self.frame.scope, EVERYTHING).and_then(|module| match module.shape {
                Shape::Object(scope) => self.field(scope, name),
                _ if self.has_role(&module, name) => Some(self.member(&module, name)),
                _ => None,
            });
            imported.unwrap_or_else(|| Value::of(Shape::Library("".into(), name.into())))
        })
    }

    pub(super) fn member(&mut self, owner: &Value, key: &str) -> Value {
        let origin = self.flat_origin(owner);
        let is_variable_name =
            key.len() > 2 && key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        if let Shape::Object(object) = owner.shape
            && let Some(value) = self.object_member(object, key)
        {
            return value;
        }
        match &owner.shape {
            Shape::Environment => self.environment_variable(key),
            Shape::Writer(path) if key == "name" => Data::literal(path).into(),
            // One setting out of a copy of the environment, or of a parsed `.env`.
            _ if is_variable_name && matches!(origin.privacy, Privacy::Settings | Privacy::Environment) => {
                self.environment_variable(key)
            }
            Shape::Object(object) if key != UNKNOWN => {
                let mut origin = owner.data.origin;
                origin.add(self.objects[*object].unnamed);
                Value::unknown(origin)
            }
            Shape::List(_) if key == UNKNOWN => self.element(owner),
            Shape::Library(module, last) => {
                self.library_member(if module.is_empty() { last } else { module }, key, origin)
            }
            Shape::Connection(_) => Value { data: Data::unknown(origin), shape: owner.shape.clone() },
            _ => Value::unknown(origin),
        }
    }

    fn object_member(&mut self, object: usize, key: &str) -> Option<Value> {
        self.field(object, key).or_else(|| match self.objects[object].kind.clone() {
            ObjectKind::Package(path) => {
                self.load_python(format!("{path}/{key}").trim_start_matches('/')).or_else(|| {
                    // A directory without Python in it does not hide the library of its name.
                    Some(self.library_member(crate::subject::name_of(&path), key, Origin::default()))
                })
            }
            ObjectKind::Scope => match self.field(object, "exports")?.shape {
                Shape::Object(exports) => self.field(exports, key),
                _ => None,
            },
            _ => None,
        })
    }

    fn library_member(&mut self, module: &str, key: &str, mut origin: Origin) -> Value {
        match (module, key) {
            ("os", "environ" | "environb") | ("process" | "Bun" | "Deno", "env") => {
                let data = Data::unknown(self.analysis.private(Privacy::Environment, "the environment"));
                return Value { data, shape: Shape::Environment };
            }
            ("sys" | "process" | "Bun", "argv" | "stdin") => {
                origin.add(self.analysis.supplied(Supply::Input, key));
                origin.add(if key == "stdin" { self.stdin } else { Origin::default() });
                return Value::unknown(origin);
            }
            ("sys", "executable") => return Data::literal("python").into(),
            ("process", "execPath") => return Data::literal("node").into(),
            ("sys" | "process", "stdout") => return Value::of(Shape::Writer("/dev/stdout".into())),
            _ => {}
        }
        let is_global = matches!(module, "globalThis" | "global" | "window" | "builtins" | "__builtins__");
        Value {
            data: Data::unknown(origin),
            shape: Shape::Library(if is_global { "" } else { module }.into(), key.into()),
        }
    }

    pub(super) fn environment_variable(&mut self, name: &str) -> Value {
        match name {
            "HOME" | "USERPROFILE" => Data::literal("~").into(),
            _ if paths::is_token_name(name) || name.contains(UNKNOWN) => {
                Value::unknown(self.analysis.private(Privacy::Token, name))
            }
            _ => Value::default(),
        }
    }

    pub(super) fn element(&mut self, collection: &Value) -> Value {
        let mut element = match &collection.shape {
            Shape::List(items)
                if self.afford(items.iter().map(|it| 1 + it.text().len() / BYTES_PER_STEP).sum()) =>
            {
                items.iter().cloned().reduce(Value::or).unwrap_or_default()
            }
            Shape::Plain => collection.clone(),
            _ => Value::default(),
        };
        element.data.origin.add(self.flat_origin(collection));
        element
    }

    pub(super) fn assign(&mut self, target: &Expression, mut value: Value, declares: bool) {
        match &target.kind {
            Kind::Name(name) => {
                value.data.origin = self.analysis.through(value.data.origin, name);
                let own = self.frame.scope;
                let scope = if declares { own } else { self.holder(own, name).unwrap_or(own) };
                if scope == own && self.frame.branches == 0 && self.objects[own].parent.is_some() {
                    self.objects[own].fields.insert(name.clone(), value);
                } else {
                    if scope == own && self.frame.branches == 0 {
                        self.objects[own].fields.remove(name);
                    }
                    self.put(scope, name, value);
                }
            }
            Kind::Member(parts) => {
                let (owner, key) = (self.evaluate(&parts[0]), self.evaluate(&parts[1]));
                match owner.shape {
                    Shape::Object(object) => {
                        if key.text() != UNKNOWN {
                            value.data.origin = self.analysis.through(value.data.origin, key.text());
                        }
                        self.put(object, key.text(), value);
                    }
                    Shape::Environment | Shape::Connection(_) => {}
                    _ => self.taint(&parts[0], self.flat_origin(&value)),
                }
            }
            Kind::List(targets) => {
                for (index, target) in targets.iter().enumerate() {
                    let item = match &value.shape {
                        Shape::List(items) if items.len() == targets.len() => items[index].clone(),
                        _ => self.element(&value),
                    };
                    self.assign(target, item, declares);
                }
            }
            Kind::Map(targets) => {
                for (key, target) in targets {
                    let item = key.as_ref().map_or_else(|| value.clone(), |key| self.member(&value, key));
                    self.assign(target, item, declares);
                }
            }
            _ => {}
        }
    }

    /// Something was put into the variable or field that this expression names.
    pub(super) fn taint(&mut self, target: &Expression, origin: Origin) {
        if origin.privacy != Privacy::Public || origin.supply != Supply::Written {
            let mut value = self.evaluate(target);
            value.data.origin.add(origin);
            self.assign(target, value, false);
        }
    }

    /// The origin of a value and of all that it holds.
    pub(super) fn flat_origin(&self, value: &Value) -> Origin {
        let mut origin = value.data.origin;
        if let Shape::Object(object) = value.shape
            && self.objects[object].kind == ObjectKind::Map
        {
            origin.add(self.objects[object].origin);
        }
        origin
    }

    pub(super) fn flat(&self, value: &Value) -> Data {
        Data { text: value.text().to_owned(), origin: self.flat_origin(value) }
    }

    pub(super) fn origin_of<'v>(&self, values: impl IntoIterator<Item = &'v Value>) -> Origin {
        let mut origin = Origin::default();
        values.into_iter().for_each(|value| origin.add(self.flat_origin(value)));
        origin
    }
}
