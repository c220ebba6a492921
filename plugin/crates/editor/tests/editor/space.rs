//! The map.

use consort_measure::db;
use egui::vec2;

use crate::*;

#[test]
fn a_layer_and_the_listener_are_dragged_and_turned_on_the_map_and_heard_so() {
    let mut rig = Rig::new(saw("a.space.mode=pan a.space.z=-1"));
    let near = peak(&rig.note());
    rig.click("Space page");
    let metre = rig.centre("The listener on the map") - rig.centre("Layer A on the map");
    let is_at = |rig: &Rig, key: &str, metres: f32| (rig.get(key) - metres).abs() < 0.02;

    rig.drag("Layer A on the map", -3.0 * metre);
    assert!(is_at(&rig, "a.space.x", 0.0) && is_at(&rig, "a.space.z", -4.0));
    assert!((db(peak(&rig.note()) / near) + 12.04).abs() < 0.1 && rig.draws("4 m, −12 dB"));
    rig.drag("The listener on the map", vec2(-2.0, -4.0) * metre.y);
    assert!(is_at(&rig, "master.listener.x", -2.0) && is_at(&rig, "master.listener.z", -4.0));
    assert!(peak(&rig.note()) < 0.02 * near, "it is on the right");

    let to_the_right = rig.centre("The listener on the map") + vec2(40.0, 0.0);
    rig.drag("The listener's heading", to_the_right - rig.centre("The listener's heading"));
    assert!(
        rig.get("master.listener.heading") == 90.0
            && (db(peak(&rig.note()) / near) + 6.02).abs() < 0.1
    );
    (0..2).for_each(|_| rig.click("Undo"));
    assert!(
        is_at(&rig, "master.listener.x", 0.0)
            && is_at(&rig, "master.listener.z", 0.0)
            && is_at(&rig, "a.space.z", -4.0)
    );
}

#[test]
fn a_cone_is_turned_towards_the_listener_and_a_far_layer_is_found() {
    let cones = "a.space.inner_cone=40 a.space.outer_cone=90 a.space.model=none";
    let mut rig = Rig::new(saw(&format!("a.space.mode=binaural a.space.x=-3 {cones}")));
    rig.click("Space page");
    assert_eq!(peak(&rig.note()), 0.0);
    let towards = rig.centre("The listener on the map") - rig.centre("Layer A's heading");
    rig.drag("Layer A's heading", towards);
    assert!(rig.get("a.space.heading") == 90.0 && peak(&rig.note()) > 0.01);

    rig.drag("A Space X", vec2(0.0, -60.0));
    assert!(rig.get("a.space.x") > 25.0 && rig.draws("1 m a square"));
    rig.click("Fit the map");
    assert!(rig.draws("0 m a square"));
}
