//! What holds for all the views: they fit, can be reached, and rest.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use consort_editor::{MIN_SIZE, Preferences};
use consort_rack::Presets;
use egui::accesskit::Action;
use egui::{Key, Modifiers, Rect, Shape, Vec2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::*;

pub fn rig_of_size(patch: Patch, size: Vec2) -> Rig {
    Rig::at_home(patch, Arc::new(tempfile::tempdir().unwrap()), |_| size)
}

/// Shows each page of layer A in turn, and each envelope and LFO.
fn each_page(rig: &mut Rig, mut look: impl FnMut(&mut Rig)) {
    for tab in
        ["Matrix page", "Layers page", "Space page", "Effects page", "Master page", "Synth page"]
    {
        rig.click(tab);
        look(rig);
    }
    for tab in ["Env 2", "Env 3", "LFO 2", "LFO 3", "LFO 4"] {
        rig.click(tab);
        look(rig);
    }
}

pub fn assert_texts_fit(rig: &Rig, what: &str) {
    let window = rig.window.ctx.content_rect();
    let mut texts: Vec<(Rect, &str)> = Vec::new();
    for clipped in &rig.window.output().shapes {
        let Shape::Text(shape) = &clipped.shape else { continue };
        let (rect, text) = (shape.visual_bounding_rect().shrink(1.0), shape.galley.text());
        if !text.is_empty() {
            assert!(!shape.galley.elided, "{what}: {text:?} is cut short");
            assert!(
                clipped.clip_rect.intersect(window).contains_rect(rect),
                "{what}: {text:?} is clipped"
            );
            let under = texts.iter().find(|other| other.0.intersects(rect));
            assert!(under.is_none(), "{what}: {text:?} lies on {under:?}");
            texts.push((rect, text));
        }
    }
    assert!(texts.len() > 50);
}

#[test]
fn no_text_is_cut_short_or_lies_on_another_at_any_size() {
    let extremes = [0.0, 0.37, 1.0].map(|position| {
        let mut patch = saw("");
        for (index, param) in consort_script::catalog().params().iter().enumerate() {
            patch.set_value(index, param.value_at(position).into());
        }
        patch.set("a.processor", "synth").unwrap();
        patch
    });
    for size in [MIN_SIZE, Preferences::default().size(), vec2(1900.0, 1000.0)] {
        for patch in &extremes {
            let mut rig = rig_of_size(patch.clone(), size);
            each_page(&mut rig, |rig| {
                rig.window.remove_cursor();
                rig.window.step();
                assert_texts_fit(rig, &format!("{size}"));
            });
            for kind in ["sampler", "piano", "pluck", "sfx", "wind", "input", "link", "script"] {
                let mut other = patch.clone();
                other.set("a.processor", kind).unwrap();
                assert_texts_fit(&rig_of_size(other, size), &format!("the {kind} at {size}"));
            }
        }
    }
}

#[test]
fn every_presets_texts_fit_the_least_window() {
    let mut rig = rig_of_size(saw(""), MIN_SIZE);
    for name in Presets::factory(consort_script::catalog()).names() {
        rig.host.replace(&preset(name), consort_editor::Change::Load);
        rig.settle();
        assert_texts_fit(&rig, name);
    }
}

#[test]
fn every_parameter_has_a_control_with_its_name_that_the_tab_key_reaches() {
    let mut reached = BTreeSet::new();
    let mut rig = Rig::new(saw(""));
    let mut tab_round = |rig: &mut Rig| {
        let is_focusable = |node: &egui_kittest::Node<'_>| {
            node.accesskit_node().data().supports_action(Action::Focus)
        };
        let count = rig.window.root().children_recursive().filter(is_focusable).count();
        for _ in 0..=count {
            rig.window.key_press(Key::Tab);
            rig.window.step();
            let focused = rig.window.query_all_by(|node| node.is_focused()).last();
            let name = focused.and_then(|node| node.accesskit_node().label()).unwrap_or_default();
            reached.insert(name.split(": ").next().unwrap_or_default().to_owned());
        }
        rig.key(Modifiers::NONE, Key::Escape);
    };
    each_page(&mut rig, &mut tab_round);
    rig.click("Space page");
    for layer in ["Layer B", "Layer C", "Layer D", "Layer A"] {
        rig.click(layer);
        tab_round(&mut rig);
    }
    let labels: String = (20..68).map(|number| format!("label_cc{number}=Knob ")).collect();
    fs::write(rig.path("a.sfz"), format!("<control> {labels} <region> sample=*sine")).unwrap();
    rig.open(&rig.path("a.sfz"));
    rig.click("Sampler page");
    for tab in ["Knobs", "Programs"] {
        rig.click(tab);
        tab_round(&mut rig);
    }
    for name in ["Grand Piano", "Init Pluck", "Jump", "Wind"] {
        let mut rig = Rig::new(preset(name));
        tab_round(&mut rig);
        rig.click("Matrix page");
        tab_round(&mut rig);
    }
    for kind in ["input", "link"] {
        tab_round(&mut Rig::new(saw(&format!("a.processor={kind}"))));
    }
    for param in consort_script::catalog().params() {
        let is_another_layers = param.key.starts_with(['b', 'c', 'd'])
            && [
                ".synth.",
                ".sampler.",
                ".piano.",
                ".pluck.",
                ".sfx.",
                ".wind.",
                ".input.",
                ".link.",
            ]
            .iter()
            .any(|kind| param.key[1..].starts_with(kind));
        // A slot has a control once a script has put a knob there, which its own tests show.
        assert!(
            is_another_layers || param.is_slot() || reached.contains(&param.name),
            "{}",
            param.name
        );
    }
}

#[test]
fn an_idle_editor_asks_for_no_frame_and_a_closed_one_has_the_rack_gather_nothing() {
    let mut rig = Rig::new(preset("First Light"));
    each_page(&mut rig, |rig| {
        rig.pause();
        rig.settle();
        assert!(!rig.window.ctx.has_requested_repaint(), "{:?}", rig.window.ctx.repaint_causes());
    });
    let has_news = |rig: &mut Rig, messages: &[Message]| {
        render(&mut rig.rack, messages, 256);
        rig.rack.has_news()
    };
    has_news(&mut rig, &[]);
    assert!(!has_news(&mut rig, &[]) && has_news(&mut rig, &[Message::note_on(0, 60, 1.0)]));

    rig.window.step();
    rig.window.state_mut().close();
    assert!(!has_news(&mut rig, &[Message::note_on(0, 64, 1.0)]));
    let mut remote = consort_rack::core::lock(rig.host.remote());
    assert_eq!(remote.as_mut().unwrap().output().count(), 0);
}

#[test]
fn size_and_zoom_are_remembered_and_a_damaged_memory_is_kept_aside() {
    let mut rig = Rig::new(saw(""));
    rig.window.set_size(vec2(1400.0, 900.0)).step();
    rig.pause();
    rig.click("Menu");
    rig.click("Zoom 150%");
    assert_eq!(rig.window.ctx.zoom_factor(), 1.5);
    Rig::at_home(saw(""), rig.home.clone(), |preferences| {
        assert_eq!((preferences.size(), preferences.zoom_factor()), (vec2(1400.0, 900.0), 1.5));
        preferences.size()
    });

    fs::write(rig.path("settings/editor.toml"), "favourites = ['Koto'").unwrap();
    let later = Rig::at_home(saw(""), rig.home.clone(), Preferences::size);
    assert!(later.says("editor.damaged"));
    assert_eq!(
        fs::read_to_string(rig.path("settings/editor.damaged")).unwrap(),
        "favourites = ['Koto'"
    );
}

#[test]
fn a_window_that_a_host_keeps_too_small_scrolls_to_what_is_needed() {
    let mut rig = rig_of_size(saw(""), vec2(600.0, 390.0));
    rig.node("Menu").focus();
    rig.pause();
    rig.pause();
    rig.settle();
    assert!(rig.window.ctx.content_rect().contains_rect(rig.node("Menu").rect()));
}
