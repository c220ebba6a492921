// What an audio worklet has, which TypeScript's own library for pages lacks.

declare const sampleRate: number;
declare const currentFrame: number;

declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}

declare function registerProcessor(name: string, make: new (options: AudioWorkletNodeOptions) => AudioWorkletProcessor): void;
