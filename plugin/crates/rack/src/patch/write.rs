//! From a patch to text.

use std::fmt;

use consort_core::params::Range;
use toml::Value;
use toml_writer::ToTomlKey;

use super::Patch;
use crate::Controllers;

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "format = {}", self.format)?;
        for (key, text) in
            [("name", &self.name), ("category", &self.category), ("description", &self.description)]
        {
            if !text.is_empty() {
                writeln!(f, "{key} = {}", Value::from(text.as_str()))?;
            }
        }
        if !self.macro_names.is_empty() {
            writeln!(f, "macros = {}", Value::from(self.macro_names.clone()))?;
        }
        if self.seed() != 0 {
            writeln!(f, "seed = {}", self.seed())?;
        }

        let mut last_section = "";
        for (index, param) in self.params.iter().enumerate() {
            let value = self.shown(index);
            let text = match (self.foreign.get(&param.key), &param.range) {
                (Some(kept), _) => kept.to_string(),
                _ if value == param.default => continue,
                (_, Range::Choice(_)) => Value::from(param.format(value)).to_string(),
                (_, Range::Switch) => param.format(value),
                _ => value.to_string(),
            };
            let section = param.key.split('.').next().unwrap_or_default();
            if std::mem::replace(&mut last_section, section) != section {
                writeln!(f)?;
            }
            writeln!(f, "{} = {text}", param.key)?;
        }

        for (attachment, text) in self.catalog.attachments().iter().zip(&self.texts) {
            let changed = (**text != *attachment.declared.default).then(|| Value::from(&**text));
            if let Some(value) = self.foreign.get(&attachment.key).or(changed.as_ref()) {
                writeln!(f, "{} = {value}", attachment.key)?;
            }
        }

        for number in 0..128 {
            let key = Controllers::key(number);
            let target = self.controllers.target(number).map(|at| &*self.params[at].key);
            if let Some(value) = target.map(Value::from).as_ref().or(self.foreign.get(&key)) {
                writeln!(f, "{key} = {value}")?;
            }
        }

        // Quoted whole, a key that we don't know can't clash with the tables of those that we do.
        for (key, value) in self.foreign.iter().filter(|(key, _)| !self.knows(key)) {
            writeln!(f, "{} = {value}", key.to_toml_key())?;
        }
        Ok(())
    }
}
