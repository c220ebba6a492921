//! The opcodes that are in force for one region.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::Level;
use super::opcode::{Opcode, Role, Value};

pub struct Settings<'a> {
    /// Each with the id of its header.
    opcodes: BTreeMap<(&'a str, Role), (&'a Opcode, i64)>,
}

impl<'a> Settings<'a> {
    pub fn of(levels: &'a [Rc<Level>]) -> Self {
        let all =
            levels.iter().flat_map(|level| level.opcodes.iter().map(|opcode| (opcode, level.id)));
        Self {
            opcodes: all
                .map(|(opcode, id)| ((&*opcode.target, opcode.role), (opcode, id)))
                .collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Opcode> {
        self.opcodes.values().map(|(opcode, _)| *opcode)
    }

    /// All that is said of targets whose names begin like this.
    pub fn under<'s>(&'s self, prefix: &'s str) -> impl Iterator<Item = &'s Opcode> {
        let opcodes: &'s BTreeMap<(&'s str, Role), (&'s Opcode, i64)> = &self.opcodes;
        let from_there = opcodes.range((prefix, Role::Value)..).map(|(_, (opcode, _))| *opcode);
        from_there.take_while(move |opcode| opcode.target.starts_with(prefix))
    }

    /// The numbers that follow a prefix, as 1 and 3 do `lfo` in `lfo1_freq` and `lfo3_pan`.
    pub fn numbers_after(&self, prefix: &str) -> BTreeSet<u16> {
        let numbered =
            self.under(prefix).filter(|opcode| opcode.pattern[prefix.len()..].starts_with('N'));
        numbered.filter_map(|opcode| opcode.numbers.first().copied()).collect()
    }

    /// Whether a target has a value, or anything moves it.
    pub fn mentions(&self, target: &str) -> bool {
        self.under(target).next().is_some_and(|opcode| opcode.target == target)
    }

    fn find<'s>(&'s self, target: &'s str, role: Role) -> Option<(&'s Opcode, i64)> {
        let opcodes: &'s BTreeMap<(&'s str, Role), (&'s Opcode, i64)> = &self.opcodes;
        opcodes.get(&(target, role)).copied()
    }

    pub fn part(&self, target: &str, role: Role) -> Option<f64> {
        match self.find(target, role)?.0.value {
            Value::Number(number) => Some(number),
            Value::Text(_) => None,
        }
    }

    pub fn number(&self, target: &str) -> Option<f64> {
        self.part(target, Role::Value)
    }

    pub fn or(&self, target: &str, default: f32) -> f32 {
        self.number(target).map_or(default, |number| number as f32)
    }

    pub fn key(&self, target: &str) -> Option<u8> {
        self.number(target).filter(|key| (0.0..128.0).contains(key)).map(|key| key as u8)
    }

    /// It is empty if it isn't set.
    pub fn word<'s>(&'s self, target: &'s str) -> &'s str {
        match self.find(target, Role::Value).map(|(opcode, _)| &opcode.value) {
            Some(Value::Text(word)) => word,
            _ => "",
        }
    }

    /// The id of the header that sets a target.
    pub fn header_of(&self, target: &str) -> Option<i64> {
        Some(self.find(target, Role::Value)?.1)
    }
}
