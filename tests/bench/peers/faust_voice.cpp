// Gives the class that Faust generates, as voice.h, an interface that Rust can call.
#include <faust/dsp/dsp.h>
#include <faust/gui/MapUI.h>
#include <faust/gui/meta.h>

#include "voice.h"

struct Voice {
    mydsp dsp;
    FAUSTFLOAT *gate = nullptr;
};

extern "C" Voice *voice_start(int sample_rate, float hz, float gain) {
    auto *voice = new Voice();
    voice->dsp.init(sample_rate);
    MapUI controls;
    voice->dsp.buildUserInterface(&controls);
    controls.setParamValue("freq", hz);
    if (auto *zone = controls.getParamZone("gain")) {
        *zone = gain;
    }
    voice->gate = controls.getParamZone("gate");
    return voice;
}

extern "C" void voice_gate(Voice *voice, bool is_down) { *voice->gate = is_down ? 1.0F : 0.0F; }

extern "C" void voice_render(Voice *voice, int frames, float **channels) {
    // Without this, a string that dies away would be timed on subnormal numbers.
    AVOIDDENORMALS;
    voice->dsp.compute(frames, nullptr, channels);
}

extern "C" void voice_free(Voice *voice) { delete voice; }
