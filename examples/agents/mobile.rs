//! Mobile agents in the manner of Aglets. Each thing that one can do is a place where a fault of
//! Saifan, Dingel, Bradbury and Posse's mutation operators can be switched on.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use crate::agents::{Agent, Message, Platform, work};

/// How many milliseconds an agent waits for something that has no timeout of its own.
pub const IDLE: u64 = 900;

/// What an agent does in its life, given the text that it was created with.
pub type Body = fn(&mut Aglet, &str) -> Option<()>;

/// One run of a system.
pub struct World {
    /// The agent that answers nothing in this run.
    pub silent: Option<String>,
    /// The faults that could have been switched on, each as `OPERATOR@agent:place`.
    pub faults: Mutex<BTreeSet<String>>,
    fault: Option<String>,
    platform: Platform,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// An agent that is at a site.
pub struct Aglet<'a> {
    agent: &'a mut Agent,
    site: String,
    previous: String,
    world: Arc<World>,
}

impl World {
    /// Runs a system whose first agent is given, until all its agents have ended.
    pub fn run(
        folder: &Path,
        fault: Option<&str>,
        silent: Option<&str>,
        first: (&'static str, &str, &str),
        body: Body,
    ) -> Arc<Self> {
        let fault = fault.map(Into::into);
        let silent = silent.map(Into::into);
        let platform = Platform::new(folder, None);
        let world = Arc::new(Self {
            silent,
            faults: Mutex::default(),
            fault,
            platform,
            threads: Mutex::default(),
        });
        world.spawn(first, "created", "", body);
        let next = || world.threads.lock().expect("no holder panics").pop();
        std::iter::from_fn(next).for_each(|thread| _ = thread.join());
        world
    }

    /// The operator that is switched on at a place, among those that apply there.
    fn fault(&self, agent: &str, place: &str, operators: &[&'static str]) -> Option<&'static str> {
        let name = |operator: &str| format!("{operator}@{agent}:{place}");
        self.faults
            .lock()
            .expect("no holder panics")
            .extend(operators.iter().map(|operator| name(operator)));
        operators
            .iter()
            .copied()
            .find(|operator| self.fault == Some(name(operator)))
    }

    fn spawn(
        self: &Arc<Self>,
        (kind, name, site): (&'static str, &str, &str),
        birth: &'static str,
        init: &str,
        body: Body,
    ) {
        let fault = self.fault(name, "life", &["RMRM", "RPRM", "MFCA", "ROCM", "ACON"]);
        let is_changed = !init.is_empty() && self.fault(name, "life", &["MICA"]).is_some();
        let world = self.clone();
        let site = site.to_owned();
        let init = if is_changed { "other" } else { init };
        let init = init.to_owned();
        let thread = self.platform.start((kind, "Aglet"), name, move |agent| {
            let mut aglet = Aglet {
                agent,
                previous: site.clone(),
                site,
                world,
            };
            match fault {
                Some("MFCA") => return,
                // Its run method has the name of a callback that comes first.
                Some("RPRM") => _ = body(&mut aglet, &init),
                _ => {}
            }
            if fault != Some("ROCM") {
                aglet.log(
                    birth,
                    &if init.is_empty() {
                        String::new()
                    } else {
                        format!("with: {init}")
                    },
                );
            }
            if fault == Some("ACON") {
                aglet.world.spawn(
                    (kind, &format!("{}Twin", aglet.name()), &aglet.site),
                    "cloned",
                    &init,
                    body,
                );
            }
            if !matches!(fault, Some("RMRM" | "RPRM")) {
                body(&mut aglet, &init);
            }
            aglet.log("disposed", "");
        });
        self.threads.lock().expect("no holder panics").push(thread);
    }
}

impl Aglet<'_> {
    pub fn name(&self) -> String {
        self.agent.name.clone()
    }

    /// Whether this is the agent that answers nothing in this run.
    pub fn is_silent(&self) -> bool {
        self.world.silent == Some(self.name())
    }

    fn fault(&self, place: &str, operators: &[&'static str]) -> Option<&'static str> {
        self.world.fault(&self.agent.name, place, operators)
    }

    /// Logs an action, with the site as its resource.
    #[track_caller]
    pub fn log(&mut self, action: &str, message: &str) {
        self.agent.info(action, &self.site, message);
    }

    /// Starts an agent of a kind and a name at a site. `birth` is `created` or `cloned`.
    pub fn create(
        &self,
        agent: (&'static str, &str, &str),
        birth: &'static str,
        init: &str,
        body: Body,
    ) {
        self.world.spawn(agent, birth, init, body);
        work(3);
    }

    /// Moves to a site. `None` if the agent has ended instead.
    pub fn dispatch(&mut self, to: &str) -> Option<()> {
        let fault = self.fault(
            &format!("dispatch-{to}"),
            &["CDD", "IDS", "RDS", "RDD", "RDR", "RCBMN", "RARL"],
        );
        let to = match fault {
            Some("RDD") => return None,
            Some("RDS") => return Some(()),
            Some("CDD") => "elsewhere".into(),
            Some("RDR") => self.previous.clone(),
            _ => to.to_owned(),
        };
        let [leaving, coming] = if fault == Some("RCBMN") {
            ["arrives", "departs"]
        } else {
            ["departs", "arrives"]
        };
        self.log(leaving, &format!("to: {to}"));
        work(if fault == Some("IDS") { 300 } else { 4 });
        self.previous = std::mem::replace(&mut self.site, to);
        if fault != Some("RARL") {
            self.log(coming, &format!("to: {}", self.site));
        }
        Some(())
    }

    /// Sends a message with one parameter.
    pub fn send(&self, to: &str, verb: &'static str, parameter: &str) {
        self.deliver(to, verb, parameter, ["CMP", "RSMM", "RPSM"]);
    }

    /// Answers a message.
    pub fn reply(&self, request: &Message, verb: &'static str, parameter: &str) {
        self.deliver(&request.from, verb, parameter, ["MSR", "RSRM", "RPSM"]);
    }

    fn deliver(
        &self,
        to: &str,
        verb: &'static str,
        parameter: &str,
        operators @ [changed, removed, _]: [&'static str; 3],
    ) {
        match self.fault(&format!("{verb}-to-{to}"), &operators) {
            Some(fault) if fault == changed => {
                self.agent.send(to, verb, &[&format!("{parameter}0")])
            }
            Some(fault) if fault == removed => {}
            Some(_) => self.agent.send(to, verb, &[""]),
            None => self.agent.send(to, verb, &[parameter]),
        }
    }

    /// Sends a message to several agents.
    #[allow(dead_code, reason = "not every system has news for all")]
    pub fn notify_all(&self, agents: &[&str], verb: &'static str, parameter: &str) {
        let reached = if self.fault(verb, &["NAN"]).is_some() {
            1
        } else {
            agents.len()
        };
        for to in agents.iter().take(reached) {
            self.send(to, verb, parameter);
        }
    }

    /// Waits for a message of some kind, for a timeout if one is given.
    pub fn receive(&mut self, verb: &'static str, timeout: Option<u64>) -> Option<Message> {
        let place = format!("{verb}-at-{}", self.site);
        let timeout = timeout.filter(|_| self.fault(&place, &["TIMEOUT"]).is_none());
        let verb = if self.fault(&place, &["MSKP"]).is_some() {
            "other"
        } else {
            verb
        };
        self.agent.receive(&[verb], timeout.unwrap_or(IDLE))
    }

    /// The agents that it is to deal with, as the platform's list of proxies gives them.
    pub fn proxies<'n>(&self, active: &[&'n str]) -> Vec<&'n str> {
        match self.fault("proxies", &["CSAP", "CNP", "CPCN"]) {
            Some("CSAP") => Vec::new(),
            Some("CNP") => active[1..].to_vec(),
            Some(_) => [&["stranger"], &active[1..]].concat(),
            None => active.to_vec(),
        }
    }
}
