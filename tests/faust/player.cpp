// Plays the class that Faust generates, as voice.h, and writes a second of its first channel as floats.
// The arguments are a slider's name and value, and then each note's Hz, gain, first frame and last frame.
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include <faust/dsp/dsp.h>
#include <faust/gui/MapUI.h>
#include <faust/gui/meta.h>

#include "voice.h"

int main(int count, char **args) {
    const int rate = 48000;
    std::vector<float> mix(rate);
    for (int at = 3; at + 3 < count; at += 4) {
        const auto voice = std::make_unique<mydsp>();
        voice->init(rate);
        MapUI controls;
        voice->buildUserInterface(&controls);
        const auto set = [&](const char *name, const char *text) {
            controls.setParamValue(name, std::strtof(text, nullptr));
        };
        set(args[1], args[2]);
        set("freq", args[at]);
        set("gain", args[at + 1]);
        for (int frame = std::atoi(args[at + 2]); frame < rate; frame++) {
            set("gate", frame < std::atoi(args[at + 3]) ? "1" : "0");
            FAUSTFLOAT samples[2] = {};
            FAUSTFLOAT *channels[2] = {&samples[0], &samples[1]};
            voice->compute(1, nullptr, channels);
            mix[frame] += static_cast<float>(samples[0]);
        }
    }
    return std::fwrite(mix.data(), sizeof(float), mix.size(), stdout) == mix.size() ? 0 : 1;
}
