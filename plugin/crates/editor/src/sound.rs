//! The patch under the user's hands: every edit, its gestures, and undo.

use std::collections::VecDeque;
use std::sync::Arc;

use consort_rack::core::instrument::Kind;
use consort_rack::core::lock;
use consort_rack::core::params::{Knobs, Param, Values};
use consort_rack::{Catalog, Patch, Remote};

use crate::{Change, Host};

const MAX_UNDO_STEPS: usize = 200;
/// Turns of the wheel and key presses that are no further apart make one gesture.
const NUDGE_PAUSE_S: f64 = 0.4;

/// What brings back an earlier state. Applying it turns it into its own opposite.
enum Step {
    /// Only these parameters, so that whatever a host automates meanwhile stays.
    Values(Vec<(usize, f32)>),
    /// Another sound.
    Load(Box<Patch>),
    /// What is no parameter, and of those only the ones with these indices.
    Edit(Box<Patch>, Vec<usize>),
}

pub struct Sound {
    host: Box<dyn Host>,
    patch: Patch,
    /// The parameters that the user has hold of, each with its value before that.
    held: Vec<(usize, f32)>,
    nudged_at_s: Option<f64>,
    /// Parameters that may be at `auto`, each with the value that this stands for at present.
    stand_ins: Vec<(usize, f32)>,
    undo_steps: VecDeque<Step>,
    redo_steps: Vec<Step>,
}

impl Sound {
    pub fn new(mut host: Box<dyn Host>) -> Self {
        Self {
            patch: host.patch(),
            host,
            held: Vec::new(),
            nudged_at_s: None,
            stand_ins: Vec::new(),
            undo_steps: VecDeque::new(),
            redo_steps: Vec::new(),
        }
    }

    /// Returns whether the host has put in another sound, before which nothing can be undone.
    pub fn refresh(&mut self) -> bool {
        let has_restored = self.host.has_restored();
        self.patch = self.host.patch();
        self.stand_ins.clear();
        if has_restored {
            self.forget_steps();
        }
        has_restored
    }

    pub fn forget_steps(&mut self) {
        (self.undo_steps, self.redo_steps) = Default::default();
    }

    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(self.patch.catalog())
    }

    /// The parameters, with a script's knobs in place of their slots.
    pub fn params(&self) -> Arc<[Param]> {
        Arc::clone(self.patch.params())
    }

    /// The index of a parameter that a view names.
    pub fn index(&self, prefix: &str, key: &str) -> usize {
        let key = format!("{prefix}.{key}");
        self.patch.catalog().index_of(&key).unwrap_or_else(|| panic!("there is no `{key}`"))
    }

    pub fn value(&self, index: usize) -> f32 {
        self.patch.shown(index)
    }

    pub fn get(&self, prefix: &str, key: &str) -> f32 {
        self.value(self.index(prefix, key))
    }

    /// For this frame, has a parameter that is at `auto` look like this value, and set out from there.
    pub fn stand_in(&mut self, index: usize, value: f32) {
        self.stand_ins.push((index, value));
    }

    /// A parameter's value as its control shows it.
    pub fn shown(&self, index: usize) -> f32 {
        let stand_in =
            self.stand_ins.iter().find(|stand_in| stand_in.0 == index && self.value(index) < 0.0);
        stand_in.map_or(self.value(index), |stand_in| stand_in.1)
    }

    /// Where a parameter stands along its knob's travel.
    pub fn position(&self, index: usize) -> f32 {
        self.patch.params()[index].position(self.shown(index))
    }

    /// A struct of controls, as the code that renders it reads it. `first` is its first's index.
    pub fn knobs<K: Knobs>(&self, first: usize) -> K {
        K::read(&mut Values::new(&self.patch.values()[first..]))
    }

    /// The instrument that a layer runs.
    pub fn kind(&self, layer: usize) -> Option<Kind> {
        self.patch.kind(layer).copied()
    }

    pub fn remote<T>(&self, work: impl FnOnce(&mut Remote) -> T) -> Option<T> {
        lock(self.host.remote()).as_mut().map(work)
    }

    /// Takes hold of a parameter until [`let_go`](Self::let_go), which [`tend`](Self::tend) calls
    /// once the mouse is up. All that is held together is undone together.
    pub fn hold(&mut self, index: usize) {
        if !self.held.iter().any(|held| held.0 == index) {
            if self.nudged_at_s.is_some() {
                self.let_go();
            }
            self.held.push((index, self.value(index)));
            self.host.begin_gesture(index);
        }
    }

    pub fn set(&mut self, index: usize, value: f32) {
        let value = self.patch.held_for(index, value.into());
        if value != self.patch.values()[index] {
            self.hold(index);
            self.patch.set_value(index, value.into());
            self.host.set(index, value);
        }
    }

    /// As [`set`](Self::set), for one of a run of small steps.
    pub fn nudge(&mut self, index: usize, value: f32, now_s: f64) {
        self.set(index, value);
        self.nudged_at_s = Some(now_s);
    }

    /// As [`set`](Self::set), for a parameter that the one in hand pushes along.
    pub fn push(&mut self, index: usize, value: f32) {
        let nudged_at_s = self.nudged_at_s.take();
        self.set(index, value);
        self.nudged_at_s = nudged_at_s;
    }

    /// Ends a gesture that is over. Returns how long one that may yet go on will last.
    pub fn tend(&mut self, mouse_is_down: bool, now_s: f64) -> Option<f64> {
        let left_s = self.nudged_at_s.map(|at_s| at_s + NUDGE_PAUSE_S - now_s);
        let left_s = left_s.filter(|left_s| *left_s > 0.0);
        if !mouse_is_down && left_s.is_none() {
            self.let_go();
        }
        left_s
    }

    pub fn let_go(&mut self) {
        self.nudged_at_s = None;
        let mut held = std::mem::take(&mut self.held);
        held.iter().for_each(|(index, _)| self.host.end_gesture(*index));
        held.retain(|&(index, before)| self.value(index) != before);
        if !held.is_empty() {
            self.remember(Step::Values(held));
        }
    }

    pub fn replace(&mut self, patch: Patch, change: Change) {
        self.let_go();
        self.host.replace(&patch, change);
        let before = std::mem::replace(&mut self.patch, patch);
        if before != self.patch {
            let moved = (0..before.values().len())
                .filter(|&at| before.values()[at] != self.patch.values()[at])
                .collect();
            self.remember(match change {
                Change::Load => Step::Load(Box::new(before)),
                Change::Edit => Step::Edit(Box::new(before), moved),
            });
        }
    }

    /// Changes what is no parameter.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Patch)) {
        let mut patch = self.patch.clone();
        edit(&mut patch);
        if patch != self.patch {
            self.replace(patch, Change::Edit);
        }
    }

    fn remember(&mut self, step: Step) {
        if self.undo_steps.len() == MAX_UNDO_STEPS {
            self.undo_steps.pop_front();
        }
        self.undo_steps.push_back(step);
        self.redo_steps.clear();
    }

    pub fn can_undo(&self) -> bool {
        !self.undo_steps.is_empty() || self.nudged_at_s.is_some()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo_steps.is_empty()
    }

    pub fn undo(&mut self) {
        self.let_go();
        if let Some(mut step) = self.undo_steps.pop_back() {
            self.apply(&mut step);
            self.redo_steps.push(step);
        }
    }

    pub fn redo(&mut self) {
        self.let_go();
        if let Some(mut step) = self.redo_steps.pop() {
            self.apply(&mut step);
            self.undo_steps.push_back(step);
        }
    }

    fn apply(&mut self, step: &mut Step) {
        match step {
            Step::Values(values) => {
                for (index, value) in values {
                    let other = self.value(*index);
                    self.set(*index, std::mem::replace(value, other));
                }
                self.held.drain(..).for_each(|(index, _)| self.host.end_gesture(index));
            }
            Step::Load(patch) => self.swap(patch, Change::Load),
            Step::Edit(patch, moved) => {
                // A slot's position means nothing to another knob.
                let (older, newer) = (Arc::clone(patch.params()), self.params());
                for index in
                    (0..older.len()).filter(|&at| !moved.contains(&at) && older[at] == newer[at])
                {
                    patch.set_value(index, self.patch.values()[index].into());
                }
                self.swap(patch, Change::Edit);
            }
        }
    }

    fn swap(&mut self, patch: &mut Patch, change: Change) {
        self.host.replace(patch, change);
        std::mem::swap(&mut self.patch, patch);
    }
}
