// One voice of the Supersaw workload.
import("stdfaust.lib");

freq = hslider("freq", 440, 20, 20000, 0.01);
gate = button("gate");

place(i) = (i - 3) / 3;
stack(hz, cents) =
    par(i, 7, os.sawtooth(hz * 2 ^ (cents * place(i) / 1200))
        <: *(sqrt(1 - place(i))), *(sqrt(1 + place(i))))
    :> _, _;

level = en.adsr(0.005, 1.5, 0.8, 0.6, gate);
// In hertz, which spares Faust a power on every frame.
cutoff = 4500 + 9000 * en.adsr(0.002, 2, 0.3, 0.5, gate) + 1000 * os.osc(0.4);
channel = fi.svf.lp(cutoff, 0.54) : fi.svf.lp(cutoff, 1.8) : *(0.02 * level);

process = stack(freq, 22), stack(freq * 1.0023, 13) :> channel, channel;
