"""Prints the CPU seconds that Vital takes for the Supersaw workload.

Usage: vital.py SAMPLE_RATE SECONDS KEY...
"""

import sys
import time

import vita


def supersaw(sample_rate: int) -> vita.Synth:
    synth = vita.Synth()
    synth.set_sample_rate(sample_rate)
    controls = synth.get_controls()
    settings = {
        "oversampling": 0,
        "osc_1_unison_voices": 7,
        "osc_2_on": 1,
        "osc_2_unison_voices": 7,
        "osc_2_destination": 0,
        "filter_1_on": 1,
        "filter_1_style": 1,
        "filter_1_cutoff": 100,
        "modulation_1_amount": 0.15,
        "modulation_2_amount": 0.03,
    }
    synth.connect_modulation("env_2", "filter_1_cutoff")
    synth.connect_modulation("lfo_1", "filter_1_cutoff")
    for name, value in settings.items():
        controls[name].set(value)
    return synth


def main() -> None:
    synth, seconds = supersaw(int(sys.argv[1])), float(sys.argv[2])

    def cost(key: str, held: float) -> float:
        started = time.process_time()
        synth.render(int(key), 0.8, held, seconds)
        return time.process_time() - started

    # The binding plays one note at a time, so the engine's own cost is taken off each.
    idle = min(cost("60", 0.001) for _ in range(3))
    print(sum(cost(key, seconds) - idle for key in sys.argv[3:]))


if __name__ == "__main__":
    main()
