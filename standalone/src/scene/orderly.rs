//! The parts of Lua's library that would differ from one run to the next, in forms that don't.

use std::cmp::Ordering;

use mlua::{AnyUserData, Function, Lua, MultiValue, Result, Table, Value};

use super::clips::serial_number;

pub fn install(lua: &Lua, seed: u32, is_strict: bool) -> Result<()> {
    let (globals, math) = (lua.globals(), lua.globals().get::<Table>("math")?);
    let own_seeder: Function = math.get("randomseed")?;
    own_seeder.call::<()>(seed)?;
    let seeder = move |_: &Lua, given: MultiValue| match given.is_empty() {
        true => own_seeder.call::<MultiValue>(seed),
        false => own_seeder.call(given),
    };
    math.set("randomseed", lua.create_function(seeder)?)?;

    // Lua's own order comes of addresses and of the time.
    let next = move |_: &Lua, (table, after): (Table, Value)| {
        let is_later = |key: &&Value| after.is_nil() || order(key, &after).is_gt();
        let key =
            keys(&table, is_strict)?.iter().filter(is_later).min_by(|a, b| order(a, b)).cloned();
        key.map_or(Ok((Value::Nil, Value::Nil)), |key| Ok((key.clone(), table.raw_get(key)?)))
    };
    globals.set("next", lua.create_function(next)?)?;
    let pairs = move |lua: &Lua, table: Table| {
        if let Some(own) =
            table.metatable().and_then(|meta| meta.raw_get::<Function>("__pairs").ok())
        {
            return own.call(table);
        }
        let mut keys = keys(&table, is_strict)?;
        keys.sort_by(order);
        // They are kept in Lua, since Rust can hold only so many of its values.
        let (keys, mut taken) = (lua.create_sequence_from(keys)?, 0);
        let step = lua.create_function_mut(move |_, ()| {
            loop {
                taken += 1;
                let key: Value = keys.raw_get(taken)?;
                let value = if key.is_nil() { Value::Nil } else { table.raw_get(&key)? };
                if key.is_nil() || !value.is_nil() {
                    return Ok((key, value));
                }
            }
        });
        Ok((Value::Function(step?), Value::Nil, Value::Nil))
    };
    globals.set("pairs", lua.create_function(pairs)?)?;

    // Its own sort draws pivots from the clock, and so leaves equal items in any order.
    let below: Function =
        lua.load("local a, b = ...; return a < b").set_name("=[sort]").into_function()?;
    let sort = move |_: &Lua, (list, is_before): (Table, Option<Function>)| {
        let items = (1..=list.len()?).map(|index| list.get(index)).collect::<Result<_>>()?;
        (1..)
            .zip(merge_sort(items, is_before.as_ref().unwrap_or(&below))?)
            .try_for_each(|(index, item)| list.set(index, item))
    };
    globals.get::<Table>("table")?.set("sort", lua.create_function(sort)?)
}

fn keys(table: &Table, is_strict: bool) -> Result<Vec<Value>> {
    let keys = table.pairs::<Value, Value>().map(|pair| Ok(pair?.0)).collect::<Result<Vec<_>>>()?;
    if is_strict && keys.iter().filter(|key| rank(key).0 == UNORDERED).count() > 1 {
        return Err(mlua::Error::runtime(
            "keys that are tables or functions have another order on each run, and so would the file; keep those in a list",
        ));
    }
    Ok(keys)
}

const UNORDERED: u8 = 4;

fn rank(key: &Value) -> (u8, u64) {
    let serial = |data: &AnyUserData| serial_number(data).map(|number| (3, number));
    match key {
        Value::Integer(_) | Value::Number(_) => (0, 0),
        Value::String(_) => (1, 0),
        Value::Boolean(is_true) => (2, u64::from(*is_true)),
        _ => key
            .as_userdata()
            .and_then(serial)
            .unwrap_or((UNORDERED, key.to_pointer().addr() as u64)),
    }
}

/// Numbers, strings, booleans, and then clips and tracks from the oldest.
fn order(a: &Value, b: &Value) -> Ordering {
    let number =
        |key: &Value| key.as_f64().or(key.as_i64().map(|whole| whole as f64)).unwrap_or(0.0);
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.as_bytes().cmp(&b.as_bytes()),
        _ => rank(a)
            .cmp(&rank(b))
            .then(number(a).total_cmp(&number(b)))
            .then(a.as_i64().cmp(&b.as_i64())),
    }
}

/// The standard library's can't pass on an error, and may panic at an order that contradicts itself.
fn merge_sort(mut items: Vec<Value>, is_before: &Function) -> Result<Vec<Value>> {
    if items.len() < 2 {
        return Ok(items);
    }
    let mut late = merge_sort(items.split_off(items.len() / 2), is_before)?.into_iter().peekable();
    let mut sorted = Vec::with_capacity(items.len() + late.len());
    for early in merge_sort(items, is_before)? {
        while late.peek().map_or(Ok(false), |next| is_before.call((next, &early)))? {
            sorted.extend(late.next());
        }
        sorted.push(early);
    }
    sorted.extend(late);
    Ok(sorted)
}
