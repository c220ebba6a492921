"""Plays a job through a VST3 plugin in pedalboard, and writes its channels as raw floats.

Usage: render.py PLUGIN.vst3 JOB.json OUT.f32

The parameters are set in one instance. A second one plays, from the first one's saved state.
"""

import json
import re
import sys
from pathlib import Path

import pedalboard


def main() -> None:
    plugin_path, job_path, out_path = sys.argv[1:]
    job = json.loads(Path(job_path).read_text())
    rate, frames = job["rate"], job["frames"]
    # Otherwise it asks each of thousands of parameters for a thousand texts.
    pedalboard._pedalboard.PARAMETER_NAME_REGEXES_TO_IGNORE.add(re.compile(".*"))

    edited = pedalboard.load_plugin(plugin_path)
    for parameter in edited._parameters:
        if parameter.name in job["positions"]:
            parameter.raw_value = job["positions"][parameter.name]
    edited([], duration=0.1, sample_rate=rate, reset=False)
    plugin = pedalboard.load_plugin(plugin_path)
    plugin.raw_state = edited.raw_state

    messages = [
        (bytes(data[:2] if data[0] >> 4 in (0xC, 0xD) else data), (frame + 0.25) / rate)
        for frame, data in job["events"]
    ]
    audio = plugin(messages, duration=frames / rate + 1, sample_rate=rate, buffer_size=job["block"])
    latency = plugin.reported_latency_samples
    Path(out_path).write_bytes(audio[:, latency : latency + frames].tobytes())


if __name__ == "__main__":
    main()
