//! What a function does to Envoy's objects, in order. The walk writes it down, for the replay.

use std::collections::BTreeSet;
use std::mem;

use portico_model::Str;

use super::Walker;
use super::store::Slot;
use super::values::{Id, Values};

/// Where a value is kept.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Variable(Slot),
    /// The field of this name, in whichever table.
    Field(Str),
    /// The result of the call at this place, until the expression around it is done.
    Result(usize),
}

/// What decides which way the code goes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    Header(Str),
    /// Whether the message has a body.
    Body,
    /// An argument or a switch, which may be the same for every request.
    Setting,
    /// Which of several functions is called, where some of them may never be.
    Callee,
    Other,
}

pub(super) type Subjects = BTreeSet<Subject>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wait {
    HttpCall,
    /// `body(true)` gives a buffer whether or not it has waited.
    Body {
        always_gives_buffer: bool,
    },
    Trailers,
    Chunk,
    HandlerEnd,
}

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    /// Envoy hands out an object.
    Fetch(Holder),
    /// An assignment. Without `from`, of something that is not followed.
    Copy {
        to: Holder,
        from: Option<Holder>,
    },
    Use {
        holder: Holder,
        r#type: &'static str,
        at: usize,
    },
    Wait(Wait, usize),
    /// The headers have gone on, for the rest of the loop that this is in.
    Stream,
    Respond(usize),
    Throw,
    /// The holder gets something that may be true.
    Succeed(Holder),
    /// Starts an arm that runs only if what the holder has is true.
    Assume(Holder),
    Call(Id),
    /// A call of the script's own code that cannot be followed, and may have fetched objects anew.
    UnknownCall,
    /// Runs one of the arms.
    Branch(Subjects, Vec<Vec<Step>>),
    /// Runs until a break.
    Loop(Vec<Step>),
    Break,
    MayBreak,
    Return,
    Goto(Str),
    Label(Str),
}

pub(super) struct Routine {
    pub steps: Vec<Step>,
    /// It takes the handle, and only ever that of the response.
    pub is_for_responses: bool,
}

/// Of the block being walked.
#[derive(Default)]
pub(super) struct Trace {
    steps: Vec<Step>,
    /// What the expressions walked so far have looked at.
    pub subjects: Subjects,
}

impl Trace {
    pub(super) fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub(super) fn extend(&mut self, steps: Vec<Step>) {
        self.steps.extend(steps);
    }

    pub(super) fn branch(&mut self, subjects: impl Into<Subjects>, arms: Vec<Vec<Step>>) {
        if arms.iter().any(|arm| !arm.is_empty()) {
            self.push(Step::Branch(subjects.into(), arms));
        }
    }

    pub(super) fn use_object(&mut self, object: &Values, at: usize) {
        if let Some((holder, r#type)) =
            object.holder.clone().zip(object.objects().next().filter(|_| object.may_die()))
        {
            self.push(Step::Use { holder, r#type, at });
        }
    }
}

impl Walker<'_> {
    /// Gives the trace of `walk` to the caller, and leaves the current one as it was.
    pub(super) fn traced<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> (T, Vec<Step>) {
        let outer = mem::take(&mut self.trace);
        let result = walk(self);
        (result, mem::replace(&mut self.trace, outer).steps)
    }

    /// Assigns to a variable, a parameter or a result.
    pub(super) fn bind(&mut self, slot: Slot, values: &Values) {
        self.store.put(slot.clone(), values);
        self.trace.push(Step::Copy { to: Holder::Variable(slot), from: values.holder.clone() });
    }

    pub(super) fn read(&self, slot: Slot) -> Values {
        self.store.get(&slot).held_by(Holder::Variable(slot))
    }
}
