//! A value that calls overwrite, in an order that is only partly known.

use crate::{Call, Span};

/// The writes to one value.
#[derive(Debug, Clone)]
pub(crate) struct Timeline<T> {
    initial: T,
    writes: Vec<(Effect, T)>,
}

/// When something took effect, if it did.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Effect {
    pub(crate) span: Span,
    pub(crate) sure: bool,
}

impl Effect {
    pub(crate) fn of(call: &Call) -> Self {
        Self { span: call.span, sure: call.is_sure() }
    }

    pub(crate) fn possible(span: Span) -> Self {
        Self { span, sure: false }
    }

    /// No longer sure, unless `condition` holds.
    pub(crate) fn sure_if(self, condition: bool) -> Self {
        Self { sure: self.sure && condition, ..self }
    }
}

impl<T: Copy> Timeline<T> {
    pub(crate) const fn new(initial: T) -> Self {
        Self { initial, writes: Vec::new() }
    }

    pub(crate) fn write(&mut self, effect: Effect, value: T) {
        self.writes.push((effect, value));
    }

    pub(crate) fn reset(&mut self, effect: Effect) {
        self.write(effect, self.initial);
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = (Effect, T)> {
        self.writes.iter().copied()
    }

    /// Every value that it can have had at some instant of `window`. A write is ruled out only by
    /// a sure one that came wholly after it and wholly before the window.
    pub(crate) fn possible(&self, window: Span) -> impl Iterator<Item = T> {
        let settled = self.writes().filter(|(write, _)| write.sure && write.span.precedes(window));
        let latest = settled.map(|(write, _)| write.span.began).max();
        let live = self.writes().filter(move |(write, _)| {
            !window.precedes(write.span) && Some(write.span.ended) >= latest
        });
        latest.is_none().then_some(self.initial).into_iter().chain(live.map(|(_, value)| value))
    }

    /// Whether it was `value` throughout `window`.
    pub(crate) fn surely(&self, window: Span, value: T) -> bool
    where
        T: PartialEq,
    {
        self.possible(window).all(|possible| possible == value)
    }

    /// Whether it can have been `value` at some instant of `window`.
    pub(crate) fn possibly(&self, window: Span, value: T) -> bool
    where
        T: PartialEq,
    {
        self.possible(window).any(|possible| possible == value)
    }
}
