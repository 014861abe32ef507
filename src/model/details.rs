use std::{any::Any, fmt::Debug, sync::Arc};

/// What only one kind has, as a value of a type that only that kind knows.
#[derive(Clone, Debug, Default)]
pub struct Details(Option<Arc<dyn Value>>);

impl Details {
    pub fn new<T: Any + Debug + PartialEq + Send + Sync>(value: T) -> Self {
        Self(Some(Arc::new(value)))
    }

    /// `None` if there are no details, or they are of another type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        let value: &dyn Any = self.0.as_deref()?;
        value.downcast_ref()
    }
}

/// A row is drawn again only if it differs, so details have to be comparable whatever their type.
trait Value: Any + Debug + Send + Sync {
    fn equals(&self, other: &Details) -> bool;
}

impl<T: Any + Debug + PartialEq + Send + Sync> Value for T {
    fn equals(&self, other: &Details) -> bool {
        other.get() == Some(self)
    }
}

impl PartialEq for Details {
    fn eq(&self, other: &Self) -> bool {
        match self.0.as_deref() {
            Some(value) => value.equals(other),
            None => other.0.is_none(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn details_are_equal_only_in_type_and_value() {
        assert_eq!(Details::new(1u32), Details::new(1u32));
        for other in [Details::new(2u32), Details::new(1u64), Details::default()] {
            assert_ne!(Details::new(1u32), other);
            assert_ne!(other, Details::new(1u32));
        }
    }
}
