// Notes from the screen, the computer's keys and Web MIDI.

/** @typedef {(bytes: number[], timeStamp: number) => void} Send */

const [LOWEST, HIGHEST] = [36, 96];
const BLACK = [1, 3, 6, 8, 10];
const NAMES = ["C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B"];
/** By their places, so that any layout has them in two rows. */
const TYPED = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`);
const [NOTE_OFF, NOTE_ON] = [0x80, 0x90];

export class Keyboard {
  /**
   * @param {HTMLElement} element
   * @param {Send} send
   */
  constructor(element, send) {
    this.send = send;
    this.firstTyped = 60;
    /** @type {Map<string | number, number>} The note that each finger or computer key holds. */
    this.held = new Map();
    /** @type {Map<number, HTMLElement>} */
    this.keys = new Map();
    for (let note = LOWEST; note <= HIGHEST; note++) this.keys.set(note, element.appendChild(this.makeKey(note)));
    this.markTyped();

    addEventListener("keydown", (event) => this.type(event));
    addEventListener("keyup", (event) => this.release(event.code, event));
    addEventListener("pointerup", (event) => this.release(event.pointerId, event));
    addEventListener("pointercancel", (event) => this.release(event.pointerId, event));
    addEventListener("blur", (event) => [...this.held.keys()].forEach((holder) => this.release(holder, event)));
  }

  /**
   * @param {number} note
   * @returns {HTMLElement}
   */
  makeKey(note) {
    const key = document.createElement("button");
    key.setAttribute("aria-label", `${NAMES[note % 12]}${Math.floor(note / 12) - 1}`);
    key.className = BLACK.includes(note % 12) ? "black" : "white";
    key.tabIndex = -1;
    /** @param {PointerEvent} event */
    const strike = (event) => this.press(event.pointerId, note, 30 + (97 * event.offsetY) / key.offsetHeight, event);
    key.onpointerdown = (event) => {
      // A finger can then slide to the next key.
      key.releasePointerCapture(event.pointerId);
      if (event.button === 0) strike(event);
    };
    key.onpointerenter = (event) => this.held.has(event.pointerId) && strike(event);
    return key;
  }

  /** @returns {void} */
  markTyped() {
    this.keys.forEach((key, note) => (key.textContent = TYPED[note - this.firstTyped]?.at(-1) ?? ""));
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  type(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [place, shift] = [TYPED.indexOf(event.code), { KeyZ: -12, KeyX: 12 }[event.code]];
    // A list that has the focus would jump to a name with this letter.
    if (place >= 0 || shift) event.preventDefault();
    if (event.repeat) return;
    if (place >= 0) this.press(event.code, this.firstTyped + place, 100, event);
    if (shift) this.firstTyped = Math.min(Math.max(this.firstTyped + shift, LOWEST), HIGHEST - 12);
    this.markTyped();
  }

  /**
   * @param {string | number} holder
   * @param {number} note
   * @param {number} velocity
   * @param {Event} event
   * @returns {void}
   */
  press(holder, note, velocity, event) {
    this.release(holder, event);
    this.held.set(holder, note);
    this.play([NOTE_ON, note, Math.min(Math.max(Math.round(velocity), 1), 127)], event.timeStamp);
  }

  /**
   * @param {string | number} holder
   * @param {Event} event
   * @returns {void}
   */
  release(holder, event) {
    const note = this.held.get(holder);
    this.held.delete(holder);
    if (note !== undefined) this.play([NOTE_OFF, note, 64], event.timeStamp);
  }

  /** @type {Send} */
  play(bytes, timeStamp) {
    const [kind, note, velocity] = [bytes[0] & 0xf0, bytes[1], bytes[2]];
    if (kind === NOTE_ON || kind === NOTE_OFF) {
      this.keys.get(note)?.classList.toggle("down", kind === NOTE_ON && velocity > 0);
    }
    this.send(bytes, timeStamp);
  }

  /**
   * The browser asks the user first. Inputs that are plugged in later are taken too.
   * @param {(names: string[]) => void} onChange
   * @returns {Promise<void>}
   */
  async connectMidi(onChange) {
    const access = await navigator.requestMIDIAccess();
    const listen = () => {
      const inputs = [...access.inputs.values()];
      inputs.forEach((input) => (input.onmidimessage = (event) => this.play([...(event.data ?? [])], event.timeStamp)));
      onChange(inputs.map((input) => input.name ?? input.id));
    };
    access.onstatechange = listen;
    listen();
  }
}
