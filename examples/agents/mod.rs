//! A small platform for the example systems. Each agent is a thread with an inbox, and logs dotted
//! keys with real times to a file of its own.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use backtrail::trace::time::{self, Zone};
use backtrail::trace::{Event, Level, Tag, key};

/// What is done with each event besides writing it to its agent's file.
pub type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// A message between agents.
pub struct Message {
    pub from: String,
    pub verb: &'static str,
    pub words: Vec<String>,
}

/// The agents of one run.
#[derive(Clone)]
pub struct Platform {
    folder: PathBuf,
    inboxes: Arc<Mutex<HashMap<String, Sender<Message>>>>,
    listener: Option<Listener>,
}

/// One agent's view of the platform.
pub struct Agent {
    pub name: String,
    /// The method that its next events name.
    pub method: &'static str,
    /// Whether it got its name, which another agent may have had.
    pub is_connected: bool,
    kind: &'static str,
    class: &'static str,
    inbox: Receiver<Message>,
    /// Messages that came while it waited for others.
    unread: VecDeque<Message>,
    file: File,
    platform: Platform,
}

/// Waits for some milliseconds, as work would.
pub fn work(ms: u64) {
    thread::sleep(Duration::from_millis(ms));
}

impl Platform {
    pub fn new(folder: &Path, listener: Option<Listener>) -> Self {
        fs::create_dir_all(folder).expect("the folder can be made");
        Self {
            folder: folder.into(),
            inboxes: Arc::default(),
            listener,
        }
    }

    /// Starts an agent. It can receive messages as soon as this returns.
    pub fn start(
        &self,
        (kind, class): (&'static str, &'static str),
        name: &str,
        live: impl FnOnce(&mut Agent) + Send + 'static,
    ) -> JoinHandle<()> {
        let mut agent = self.join((kind, class), name);
        thread::spawn(move || live(&mut agent))
    }

    /// An agent that lives on the caller's thread.
    pub fn join(&self, (kind, class): (&'static str, &'static str), name: &str) -> Agent {
        let (sender, inbox) = channel();
        let mut inboxes = self.inboxes.lock().expect("no holder panics");
        let is_connected = !inboxes.contains_key(name);
        inboxes.entry(name.into()).or_insert(sender);
        let path = self.folder.join(format!(
            "{name}{}.log",
            if is_connected { "" } else { "-again" }
        ));
        let file = File::create(path).expect("the log can be written");
        Agent {
            name: name.into(),
            method: "setup",
            is_connected,
            kind,
            class,
            inbox,
            unread: VecDeque::new(),
            file,
            platform: self.clone(),
        }
    }

    /// Sends a message. One to an agent that has ended is lost, as on a real platform.
    pub fn send(&self, from: &str, to: &str, verb: &'static str, words: &[&str]) {
        let message = Message {
            from: from.into(),
            verb,
            words: words.iter().map(|word| word.to_string()).collect(),
        };
        self.inboxes
            .lock()
            .expect("no holder panics")
            .get(to)
            .map(|inbox| inbox.send(message));
    }
}

impl Agent {
    #[track_caller]
    pub fn log(&mut self, level: Level, action: &str, resource: &str, message: &str) {
        let line = Location::caller().line().to_string();
        let mut event = Event::default();
        let mut text = String::new();
        event.time = Some(time::now());
        let words = [
            self.kind,
            &self.name,
            action,
            level.name(),
            self.class,
            self.method,
            &line,
            resource,
        ];
        Tag::KEY_WORDS
            .into_iter()
            .zip(words)
            .chain([(Tag::MESSAGE, message)])
            .for_each(|(tag, word)| event.set(tag, word));
        key::write_line(&event, Zone::UTC, &mut text);
        self.file
            .write_all((text + "\n").as_bytes())
            .expect("the log can be written");
        if let Some(listen) = &self.platform.listener {
            listen(&event);
        }
    }

    #[track_caller]
    pub fn info(&mut self, action: &str, resource: &str, message: &str) {
        self.log(Level::Info, action, resource, message);
    }

    /// Sends a message, which takes a millisecond, as over a network.
    pub fn send(&self, to: &str, verb: &'static str, words: &[&str]) {
        work(1);
        self.platform.send(&self.name, to, verb, words);
    }

    /// The next message with one of these verbs, or with any if there are none, within some milliseconds.
    pub fn receive(&mut self, verbs: &[&str], patience: u64) -> Option<Message> {
        let is_wanted = |message: &Message| verbs.is_empty() || verbs.contains(&message.verb);
        let deadline = Instant::now() + Duration::from_millis(patience);
        loop {
            if let Some(at) = self.unread.iter().position(is_wanted) {
                return self.unread.remove(at);
            }
            self.unread.push_back(
                self.inbox
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    .ok()?,
            );
        }
    }

    /// The next message, until the one that says `stop`.
    pub fn serve(&mut self) -> Option<Message> {
        self.receive(&[], 600_000)
            .filter(|message| message.verb != "stop")
    }
}
