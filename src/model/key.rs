use std::{borrow::Cow, fmt, sync::Arc};

use super::{Kind, Text};

/// Names one row. It is cheap to clone, and orders by namespace, then name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Arc<Parts>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Parts {
    namespace: Text,
    name: Text,
    kind: Kind,
}

impl Key {
    /// A kind that is not namespaced ignores the namespace, as kubectl ignores `-n` for it.
    pub fn new(kind: Kind, namespace: impl Into<Text>, name: impl Into<Text>) -> Self {
        let namespace = if kind.namespaced { namespace.into() } else { Text::default() };
        Self(Arc::new(Parts { namespace, name: name.into(), kind }))
    }

    /// Empty if its kind is not namespaced.
    pub fn namespace(&self) -> &Text {
        &self.0.namespace
    }

    pub fn name(&self) -> &Text {
        &self.0.name
    }

    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// Its name in a table: bare for the built-in kind, and with its kind otherwise, as `so/mailer`.
    pub fn label(&self) -> Cow<'_, str> {
        if self.kind().is_built_in() { self.name().as_str().into() } else { self.typed_name().into() }
    }

    /// `shop/checkout`, or `jobs/so/mailer`.
    pub fn path(&self) -> String {
        self.in_namespace(&self.label())
    }

    /// `hpa/checkout`, as commands take it.
    pub fn typed_name(&self) -> String {
        format!("{}/{}", self.kind().short_name, self.name())
    }

    fn in_namespace(&self, name: &str) -> String {
        if self.kind().namespaced { format!("{}/{name}", self.namespace()) } else { name.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.in_namespace(self.name()))
    }
}
