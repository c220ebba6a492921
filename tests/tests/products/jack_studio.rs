//! A JACK server with no sound card, and on it a keyboard, a voice and an ear.

use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use consort_measure::fixtures::sine;
use jack::contrib::ClosureProcessHandler;
use jack::{
    AsyncClient, AudioIn, AudioOut, Client, ClientOptions, Control, MidiOut, PortFlags,
    ProcessScope, RawMidi,
};

use crate::support::{Running, eventually};

const SERVER: &str = "JACK_DEFAULT_SERVER";
pub const PERIOD: u32 = 1024;
pub const VOICE_HZ: f64 = 440.0;

type Cycle = Box<dyn FnMut(&Client, &ProcessScope) -> Control + Send>;

/// Gives a test's own process a server's name to itself.
pub fn name_a_server(test: &mut Command) {
    test.env(SERVER, format!("consort-test-{}", std::process::id()));
}

/// The client goes before its server does.
pub struct Studio {
    client: AsyncClient<(), ClosureProcessHandler<(), Cycle>>,
    _server: Running,
    pub rate: usize,
    keys: Sender<(u32, [u8; 3])>,
    pub heard: Receiver<f32>,
}

impl Studio {
    pub fn open(rate: usize) -> Self {
        let mut jackd = Command::new("jackd");
        jackd.args([
            "--no-realtime",
            "--sync",
            "-n",
            &std::env::var(SERVER).unwrap(),
            "-d",
            "dummy",
        ]);
        jackd.args(["-p", &PERIOD.to_string(), "-r", &rate.to_string()]);
        let server = Running(jackd.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());

        let (client, _) = eventually(|| Client::new("player", ClientOptions::NO_START_SERVER).ok());
        let mut port = client.register_port("keys", MidiOut::default()).unwrap();
        let ear = client.register_port("ear", AudioIn::default()).unwrap();
        let mut mouth = client.register_port("voice", AudioOut::default()).unwrap();
        let mut voice = sine(VOICE_HZ, rate as u32, rate).into_iter().cycle();
        let ((keys, pressed), (hear, heard)) = (mpsc::channel::<(u32, [u8; 3])>(), mpsc::channel());
        let cycle: Cycle = Box::new(move |_, scope| {
            let mut writer = port.writer(scope);
            pressed
                .try_iter()
                .for_each(|(time, bytes)| writer.write(&RawMidi { time, bytes: &bytes }).unwrap());
            ear.as_slice(scope).iter().for_each(|&sample| _ = hear.send(sample));
            mouth.as_mut_slice(scope).fill_with(|| voice.next().unwrap());
            Control::Continue
        });
        let client = client.activate_async((), ClosureProcessHandler::new(cycle)).unwrap();
        Self { client, _server: server, rate, keys, heard }
    }

    /// Waits for Consort's output and listens to it, and for Consort to find the keyboard.
    pub fn connect(&self) {
        let client = self.client.as_client();
        let outputs = || client.ports(Some("^consort"), Some("audio"), PortFlags::IS_OUTPUT);
        eventually(|| client.connect_ports_by_name(&outputs().pop()?, "player:ear").ok());
        eventually(|| {
            (client.port_by_name("player:keys")?.connected_count().ok()? == 1).then_some(())
        });
    }

    fn consorts_inputs(&self) -> Vec<String> {
        self.client.as_client().ports(Some("^consort"), Some("audio"), PortFlags::IS_INPUT)
    }

    /// How many audio inputs Consort has open.
    pub fn microphones(&self) -> usize {
        self.consorts_inputs().len()
    }

    /// Waits for Consort to open a microphone, and sings into it.
    pub fn speak(&self) {
        let connect =
            |input: &String| self.client.as_client().connect_ports_by_name("player:voice", input);
        eventually(|| connect(self.consorts_inputs().get(1)?).ok());
    }

    /// Plugs in another keyboard, and waits for Consort to find it.
    pub fn plug_in(&self) {
        let port = self.client.as_client().register_port("pads", MidiOut::default()).unwrap();
        eventually(|| (port.connected_count().ok()? == 1).then_some(()));
    }

    /// Sends a message so many frames into the next period.
    pub fn press(&self, frame: u32, bytes: [u8; 3]) {
        self.keys.send((frame, bytes)).unwrap();
    }

    /// The second half of the next second.
    pub fn listen(&self) -> Vec<f32> {
        self.heard.try_iter().for_each(drop);
        let next = |_| self.heard.recv_timeout(Duration::from_secs(20)).unwrap();
        (0..self.rate).map(next).skip(self.rate / 2).collect()
    }
}
