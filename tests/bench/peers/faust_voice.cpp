// Gives the class that Faust generates, as voice.h, an interface that Rust can call.
#include <faust/dsp/dsp.h>
#include <faust/gui/MapUI.h>
#include <faust/gui/meta.h>

#include "voice.h"

extern "C" mydsp *voice_start(int sample_rate, float hz) {
    auto *voice = new mydsp();
    voice->init(sample_rate);
    MapUI controls;
    voice->buildUserInterface(&controls);
    controls.setParamValue("freq", hz);
    controls.setParamValue("gate", 1.0F);
    return voice;
}

extern "C" void voice_render(mydsp *voice, int frames, float **channels) {
    voice->compute(frames, nullptr, channels);
}

extern "C" void voice_free(mydsp *voice) { delete voice; }
