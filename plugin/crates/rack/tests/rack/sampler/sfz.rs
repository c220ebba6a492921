//! What each SFZ opcode does. A case is one region of `a.wav`, unless it begins others.

use super::script::check_all;
use super::{Folder, playing, problems};

/// A sine of a half, at the bank's gain and the default volume.
pub const PLAIN: f64 =
    0.5 * std::f64::consts::FRAC_1_SQRT_2 * 0.429 * (100.0 / 127.0) * (100.0 / 127.0);

#[track_caller]
fn check(table: &str) {
    let folder = Folder::new();
    check_all(table, PLAIN, |text| {
        let patch = playing(
            &folder.write("case.sfz", format!("<global> sample=a.wav <region> {text}")),
            "",
        );
        assert_eq!(problems(&patch), [""; 0]);
        patch
    });
}

#[test]
fn pitch_follows_the_key_and_all_that_is_routed_to_it() {
    check("=> +72 @0.1 hz=880 db=0 bend=8191 @0.2 hz=987.8 c101=0 c100=0 c6=12 @0.3 hz=1760
        pitch_keycenter=a4 => +57 @0.1 hz=220
        pitch_keycenter=sample => +69 @0.1 hz=440
        key=c#3 => +49 @0.1 hz=440 -49 +50 @0.2 silent
        tune=-100 transpose=13 => +60 @0.1 hz=880
        pitch_keytrack=50 => +84 @0.1 hz=880
        pitch_veltrack=1200 => +60 @0.1 hz=880
        tune_oncc20=1200 => +60 @0.1 hz=440 c20=127 @0.2 hz=880
        tune_cc300=1200 <control> set_cc300=127 => +60 @0.1 hz=880
        pitch_oncc20=1200 pitch_curvecc20=1 => +60 @0.1 hz=220 c20=64 @0.2 hz=440
        pitch_oncc20=1200 pitch_stepcc20=700 => c20=110 +60 @0.1 hz=659.3
        pitch_oncc20=1200 pitch_smoothcc20=500 => +60 @0.1 c20=127 @0.6 hz=682~15 @6 hz=880
        pitch_oncc1=1200 pitch_curvecc1=9 <curve> curve_index=9 v000=1 v100=0 => +60 @0.1 hz=880 c1=50 @0.2 hz=622.3
        pitch_oncc129=1200 pitch_oncc130=700 => +60 press=127 @0.1 hz=880 k60=127 @0.2 hz=1318.5
        pitch_oncc137=1200 => +60 @0.1 hz=440 -60 +60 @0.2 hz=880
        bend_up=1200 bend_down=700 => +60 bend=8191 @0.1 hz=880 bend=-8192 @0.2 hz=659.3
        bend_up=1200 bend_step=700 => +60 bend=7000 @0.1 hz=659.3
        pitch_oncc128=1200 bend_up=0 => +60 bend=8191 @0.1 hz=880
        pitch_oncc133=1270 pitch_oncc134=600 => +60 @0.1 hz=880
        global_tune=400 master_tune=400 group_tune=400 => +60 @0.1 hz=880
        sample=*sine => +69 @0.1 hz=440 db=6
        sample=*saw => +69 @0.2 band440=2.1 band880=-3.9
        sample=*square => +69 @0.2 band440=8.1 band880<-60
        sample=*tri => +69 @0.2 band440=4.2 band1320=-14.9
        sample=*noise => +60 @0.1 db=-2~1
        pitch_oncc140=100 => +48 -48 @0.1 +60 @0.2 hz=880");
}

#[test]
fn level_and_place_follow_their_opcodes() {
    check("=> +60/64 @0.1 db=-11.9 c7=127 @0.2 db=-7.75 c11=64 @0.3 db=-19.65 c10=0 @0.4 right<-100
        volume=-6 group_volume=-3 master_volume=-2 global_volume=-1 => +60 @0.1 db=-12
        amplitude=50 group_amplitude=50 => +60 @0.1 db=-12
        amplitude_oncc20=200 amplitude_oncc21=100 => +60 @0.1 silent c20=127 c21=127 @0.2 db=6
        amplitude_oncc7=100 => +60 @0.1 db=2.08
        amplitude_oncc20=100 amplitude_curvecc20=4 <control> set_hdcc20=0.5 => +60 @0.1 db=-12
        volume_oncc20=-12 gain_cc21=-6 => c20=127 c21=127 +60 @0.1 db=-18
        amp_veltrack=0 => +60/1 @0.1 db=0
        amp_veltrack=-100 => +60 @0.1 silent
        amp_veltrack_oncc20=-100 => c20=127 +60/1 @0.1 db=0
        amp_velcurve_64=1 => +60/64 @0.1 db=0 -60 +60/32 @0.2 db=-6
        amp_keytrack=-1 amp_keycenter=54 => +60 @0.1 db=-6
        pan=100 => +60 @0.1 right=3 left<-100
        pan_oncc20=-100 => c20=127 +60 @0.1 left=3 right<-100
        pan_keytrack=10 pan_veltrack=-50 pan_keycenter=45 => +60 @0.1 left<-100
        phase=invert <region> => +60 @0.1 silent voices=2
        sample=two.wav position=-100 => +60 @0.2 band440=-3 band660<-80 right<-100
        sample=two.wav width=-100 position=-100 => +60 @0.2 band660=-3 band440<-80
        sample=two.wav width=0 width_oncc1=100 position=100 => +60 @0.2 band440=-6 band660=-6 c1=127 @0.4 band440<-80
        xfin_lovel=27 xfin_hivel=127 amp_veltrack=0 => +60/77 @0.1 db=-3
        xfout_lokey=50 xfout_hikey=70 xf_keycurve=gain => +60 @0.1 db=-6
        xfin_locc1=0 xfin_hicc1=100 xfout_locc1=100 xfout_hicc1=120 => +60 @0.1 silent c1=50 @0.2 db=-3 c1=115 @0.3 db=-6
        var01_mod=mult var01_oncc1=1 var01_oncc131=1 var01_volume=-12 => +60 @0.1 db=0 c1=127 @0.2 db=-12");
}

#[test]
fn regions_are_chosen_by_their_conditions() {
    check("lokey=50 hikey=59 <region> lokey=60 lovel=100 transpose=12 => +49 +60/99 @0.1 silent +60/100 @0.2 hz=880
        lochan=2 hichan=2 => +60 @0.1 silent channel=1 +60 @0.2 sounds
        locc1=10 hicc1=20 => +60 c1=21 +61 @0.1 silent c1=20 +62 @0.2 voices=1
        lobend=1 => +60 @0.1 silent bend=1 +61 @0.2 sounds
        lopolyaft=64 => k60=64 +61 channel=1 +60 @0.1 silent channel=0 +60 @0.2 voices=1
        lochanaft=64 => +60 @0.1 silent press=64 +61 @0.2 sounds
        hibpm=100 => +60 @0.1 silent bpm=90 +61 @0.2 sounds
        loprog=2 hiprog=2 => +60 @0.1 silent program=2 +61 @0.2 sounds
        seq_length=2 <region> seq_length=2 seq_position=2 transpose=12 => +60 @0.1 hz=440 -60 +60 @0.2 hz=880 -60 +60 @0.3 hz=440
        hirand=0.5 <region> lorand=0.5 => +60 +61 +62 +63 +64 +65 @0.1 voices=6
        lokey=40 sw_last=24 sw_default=25 <region> lokey=40 sw_last=25 transpose=12 => +60 @0.1 hz=880 -60 +24 -24 +60 @0.2 hz=440
        lokey=40 sw_lolast=24 sw_hilast=25 sw_lokey=24 sw_hikey=30 => +25 +60 @0.1 sounds -60 +28 +60 @0.2 silent
        lokey=40 sw_down=24 <region> lokey=40 sw_up=24 transpose=12 => +60 @0.1 hz=880 -60 +24 +60 @0.2 hz=440
        sw_previous=48 => +60 -60 +48 -48 @0.1 silent +60 @0.2 sounds
        trigger=first <region> trigger=legato transpose=12 => +60 @0.1 hz=440 +72 -60 @0.2 hz=1760
        sample=once.wav key=-1 on_locc64=127 on_hicc64=127 => +60 c64=100 @0.1 silent c64=127 @0.2 hz=440 c64=0 @0.5 sounds
        group=1 off_by=2 <region> sample=*silence key=60 group=2 on_locc130=127 on_hicc130=127 => +60 k61=127 @0.1 sounds k60=127 @0.2 silent");
}

#[test]
fn notes_end_as_their_regions_say() {
    check("=> c64=127 +60 @0.1 -60 @0.2 sounds +60 -60 @0.3 voices=2 c64=0 @0.4 silent
        sustain_sw=off sostenuto_sw=off => +60 c64=127 c66=127 @0.1 -60 @0.2 silent
        sustain_cc=90 => c90=127 +60 @0.1 -60 @0.2 sounds c90=0 @0.3 silent
        sample=once.wav loop_mode=one_shot => +60 -60 @0.9 sounds @1.1 silent
        loop_mode=one_shot => +60 @1.1 silent
        loop_mode=loop_sustain ampeg_release=100 => +60 @2.5 -60 @2.9 sounds @3.1 silent
        loop_count=2 => +60 @2.9 sounds @3.1 silent
        sample=once.wav count=2 offset=22050 => +60 -60 @0.9 sounds @1.1 silent
        sample=once.wav offset=11025 offset_oncc1=11025 end=33074 => c1=127 +60 @0.2 sounds @0.3 silent
        sample=once.wav loop_mode=loop_continuous loop_start=2205 loop_end=4409 loop_type=alternate => +60 @2.02 sounds
        sample=once.wav loop_count=1 loop_start_oncc1=22050 => c1=127 +60 @1.45 db=0 @1.55 silent
        key=-1 start_locc64=127 start_hicc64=127 => c64=100 @0.1 silent c64=127 @0.2 hz=440
        key=60 off_by=1 <region> key=61 polyphony_group=1 sample=*silence => +60 @0.1 db=0 +61 @0.13 silent
        delay=0.2 delay_oncc1=0.1 => c1=127 +60 @0.27 silent @0.33 sounds
        <region> sample=once.wav trigger=release transpose=12 rt_decay=10 => +60 @0.1 c64=127 @0.5 -60 @0.9 hz=440 @1 c64=0 @1.1 hz=880 db=-10
        <region> sample=once.wav trigger=release_key => c64=127 +60 @0.1 -60 @0.2 voices=2
        trigger=release => +60 @0.1 -60 @0.2 silent
        trigger=release rt_dead=on => +60 @0.1 -60 @0.2 sounds @1.3 silent
        key=60 off_by=1 <region> key=61 group=1 end=-1 => +60 @0.1 +61 @0.13 silent
        key=60 off_by=1 off_time=1 <region> key=61 group=1 sample=*silence => +60 @0.1 +61 @0.6 db=-39~0.5
        key=60 off_by=1 off_time=1 off_shape=0 <region> key=61 group=1 sample=*silence => +60 @0.1 +61 @0.6 db=-6
        key=60 off_by=1 off_mode=normal ampeg_release=2 <region> key=61 group=1 sample=*silence => +60 @0.1 +61 @0.6 db=-19.5
        group=1 off_by=1 <region> group=1 off_by=1 => +60 @0.1 voices=2 +72 @0.2 voices=2 hz=880
        polyphony=2 => +60 @0.1 +64 @0.2 +72 @0.4 voices=2 band440<-80
        note_polyphony=1 => c64=127 +60/100 @0.1 +60/50 @0.2 voices=2 +60 @0.3 voices=1
        note_polyphony=1 note_selfmask=off => c64=127 +60 @0.1 +60/50 @0.2 voices=1");
}

#[test]
fn envelopes_and_lfos_take_their_times() {
    check("ampeg_delay=0.2 ampeg_attack=0.4 ampeg_hold=0.2 ampeg_decay=1 ampeg_sustain=10 ampeg_release=1 => +60 @0.15 silent @0.4 db=-6 @0.7 db=0 @0.9 db=-7.8 @1.5 db=-20 -60 @1.7 db=-35.6
        ampeg_start=50 ampeg_attack=1 => +60 @0.5 db=-2.5
        ampeg_attackcc1=0.5 ampeg_vel2attack=0.5 ampeg_attack_curvecc1=2 => +60 @0.5 db=-6
        ampeg_decay=1 ampeg_sustain=0 ampeg_decay_shape=0 => +60 @0.5 db=-6 @1.1 voices=0
        ampeg_hold_oncc1=0.3 ampeg_decay_oncc1=1 ampeg_sustain_oncc1=-90 => c1=127 +60 @0.25 db=0 @0.4 db=-7.8 @1 db=-20
        ampeg_release_oncc64=10 ampeg_dynamic=1 sustain_sw=off => c64=127 +60 @0.1 -60 @1.1 db=-7.8 @1.2 c64=0 @1.3 silent
        pitcheg_depth=1200 pitcheg_attack=2 pitcheg_sustain=100 => +60 @1 hz=622.3 @2.2 hz=880
        cutoff=440 fil_type=lpf_1p fileg_depth=4800 fileg_hold=0.2 fileg_decay=0.1 => +60 @0.1 db=0 @0.4 db=-3
        pitcheg_depth=1200 pitcheg_delay=0.5 pitcheg_sustain=100 ampeg_release=9 => +60 @0.4 hz=440 @0.6 hz=880 @1 -60 @1.1 hz=440
        sample=*noise cutoff=250 resonance=20 fileg_depth=1200 fileg_sustain=100 fileg_delay=0.25 fileg_vel2delay=0.25 fileg_vel2release=1 ampeg_release=9 => +60 @0.45 cutoff=250 @0.6 cutoff=500 @1 -60 @1.5 cutoff=354
        lfo1_wave=3 lfo1_freq=1 lfo1_freq_oncc2=1 lfo1_pitch_oncc1=1200 => +60 @0.25 c2=127 @0.4 c1=127 @0.5 hz=220 @0.75 hz=880
        amplfo_freq=0.5 amplfo_depth=6 amplfo_delay=0.5 => +60 @0.4 db=0 @1 db=6 @2 db=-6
        pitchlfo_freq=0.5 pitchlfo_depth_oncc1=200 pitchlfo_fade=1 => c1=127 +60 @0.5 hz=466.2 @1.5 hz=392
        lfo01_freq=1 lfo01_wave=3 lfo01_pitch=1200 lfo01_count=1 => +60 @0.25 hz=880 @0.75 hz=220 @1.25 hz=440
        lfo2_freq=0.25 lfo2_phase=0.25 lfo2_volume_oncc1=-8 => c1=127 +60 @0.5 db=-4 @1 db=0
        lfo1_wave=3 lfo1_pitch=1200 lfo2_wave=3 lfo2_freq=0.01 lfo2_freq_lfo1=2 => +60 @0.12 hz=880 @0.37 hz=220
        eg1_pitch=1200 eg1_sustain=1 eg1_time1=2 eg1_level1=1 eg1_time2=2 ampeg_release=100 => +60 @1 hz=622.3 @2.5 hz=880 -60 @4 hz=523.3
        eg1_pitch=1200 eg1_sustain=1 eg1_level1_oncc1=1 => +60 @0.1 hz=440 -60 c1=127 +60 @0.2 hz=880
        ampeg_releasecc1=2 ampeg_release_curvecc1=2 region_label=a group_label=b => +60 @0.1 -60 @0.6 db=-19.5
        eg1_ampeg=100 eg1_sustain=1 eg1_time1_oncc1=1 eg1_level1=1 eg1_time2=1 => c1=127 +60 @0.5 db=-6 @1.2 -60 @1.7 db=-6 @2.3 voices=0");
}

#[test]
fn filters_have_their_textbook_gains() {
    check(
        "cutoff=110 => +60 @0.2 db=-23.8
        cutoff=440 resonance=12 => +60 @0.2 db=12
        cutoff=110 fil_type=lpf_4p => +60 @0.2 db=-47.6
        cutoff=220 fil_type=lpf_6p => +60 @0.2 db=-33.4
        cutoff=1760 fil_type=hpf_2p => +60 @0.2 db=-23.9
        cutoff=1760 fil_type=hpf_1p => +60 @0.2 db=-12.3
        cutoff=440 fil_type=bpf_2p resonance=20 => +60 @0.2 db=0
        cutoff=440 fil_type=brf_2p => +60 @0.2 db<-50
        cutoff=300 fil_type=apf_1p => +60 @0.2 db=0
        cutoff=4000 fil_type=lsh fil_gain=-9 => +60 @0.2 db=-9~0.5
        cutoff=40 fil_type=hsh fil_gain=6 => +60 @0.2 db=6
        cutoff=110 cutoff_cc1=2400 resonance_oncc1=6 => +60 @0.1 c1=127 @0.3 db=6
        cutoff=110 fil_keytrack=100 fil_keycenter=48 fil_veltrack=1200 resonance=6 => +60 @0.2 db=6
        cutoff=110 cutoff2=1760 fil2_type=hpf_2p => +60 @0.2 db=-47.7
        eq1_freq=440 eq1_gain=-12 eq3_freq=440 eq3_gain=3 => +60 @0.2 db=-9
        eq2_freq=311.1 eq2_bw=1 eq2_gain_oncc1=12 => +60 @0.1 db=0 c1=127 @0.3 db=6
        eq1_freq=440 lfo1_wave=3 lfo1_freq=1 lfo1_eq1gain=6 => +60 @0.3 db=6 @0.8 db=-6",
    );
}
