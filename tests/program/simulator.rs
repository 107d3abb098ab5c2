//! A seeded simulator of services that call each other, with one of the faults that `diagnose` must find.
//! It writes what such a system would: spans, log lines and metrics, as JSON Lines.

use fastrand::Rng;
use serde_json::{Value, json};

/// Milliseconds since 1970.
const START: f64 = 1_780_000_000_000.0;
const MILLIS_BETWEEN_REQUESTS: f64 = 400.0;
const MILLIS_BETWEEN_METRICS: f64 = 4000.0;
const NAMES: [&str; 12] = [
    "atrium", "bakery", "cellar", "dairy", "easel", "forge", "garden", "harbour", "inkwell",
    "joinery", "kiln", "loft",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    SlowService,
    SlowNetwork,
    /// The service is somewhat slower, and its queue is full.
    ExhaustedResource,
    /// The service fails, and so does each caller above it.
    SpreadingError,
    /// The service returns without its calls and its last line, and nothing logs an error.
    EarlyReturn,
    /// Calls to the service are refused.
    Unreachable,
    /// The service is unreachable, and logs its start and a crash again and again.
    CrashLoop,
    /// The service logs nothing more, and its callers wait for it, give up and go on.
    Dead,
    /// The service calls a tool with the same arguments until it is stopped.
    ToolLoop,
}

impl Fault {
    pub const ALL: [Self; 9] = [
        Self::SlowService,
        Self::SlowNetwork,
        Self::ExhaustedResource,
        Self::SpreadingError,
        Self::EarlyReturn,
        Self::Unreachable,
        Self::CrashLoop,
        Self::Dead,
        Self::ToolLoop,
    ];
}

struct Service {
    name: &'static str,
    /// The median milliseconds of its own work.
    work: f64,
    /// The services that it calls, each of which comes later in the list.
    callees: Vec<usize>,
    /// The share of its requests in which it logs an error that does no harm.
    chronic_errors: f64,
}

/// A random call graph. Requests come in at the first service.
pub struct System {
    services: Vec<Service>,
}

/// A fault in one service, from one request on.
#[derive(Clone, Copy)]
pub struct Injection {
    pub fault: Fault,
    pub service: usize,
    pub first_request: usize,
}

impl System {
    pub fn random(rng: &mut Rng) -> Self {
        let mut names = NAMES;
        rng.shuffle(&mut names);
        let mut services: Vec<Service> = Vec::new();
        for (number, name) in names.into_iter().enumerate().take(rng.usize(5..9)) {
            for _ in 0..number.min(rng.usize(1..3)) {
                let callees = &mut services[rng.usize(..number)].callees;
                if !callees.contains(&number) {
                    callees.push(number);
                }
            }
            services.push(Service {
                name,
                work: 2.0 + 18.0 * rng.f64(),
                callees: Vec::new(),
                chronic_errors: if rng.f64() < 0.3 { 0.15 } else { 0.0 },
            });
        }
        Self { services }
    }

    pub fn name(&self, service: usize) -> &str {
        self.services[service].name
    }

    /// Any service but the first, which nothing calls.
    pub fn random_callee(&self, rng: &mut Rng) -> usize {
        rng.usize(1..self.services.len())
    }

    /// What the system records while it serves some requests.
    pub fn record(&self, rng: &mut Rng, requests: usize, injections: &[Injection]) -> String {
        let mut recorder = Recorder {
            system: self,
            rng,
            active: Vec::new(),
            trace_id: String::new(),
            now: START,
            lines: String::new(),
        };
        for service in &self.services {
            recorder.start_up(service);
        }
        let mut next_metrics = START;
        for request in 0..requests {
            recorder.now = time_of_request(request);
            recorder.active = injections.to_vec();
            recorder
                .active
                .retain(|injection| request >= injection.first_request);
            if recorder.now >= next_metrics {
                recorder.report_state();
                next_metrics += MILLIS_BETWEEN_METRICS;
            }
            recorder.trace_id = recorder.new_id();
            recorder.serve(0, "");
        }
        recorder.lines
    }
}

/// When a request comes in, in milliseconds since 1970.
pub fn time_of_request(request: usize) -> f64 {
    START + (request + 1) as f64 * MILLIS_BETWEEN_REQUESTS
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Done,
    Failed,
}

struct Recorder<'r> {
    system: &'r System,
    rng: &'r mut Rng,
    /// The faults that have begun.
    active: Vec<Injection>,
    trace_id: String,
    now: f64,
    lines: String,
}

/// A span that has begun.
struct OpenSpan {
    id: String,
    parent: String,
    start: f64,
}

impl Recorder<'_> {
    fn has(&self, service: usize, fault: Fault) -> bool {
        let mut active = self.active.iter();
        active.any(|injection| injection.service == service && injection.fault == fault)
    }

    fn new_id(&mut self) -> String {
        format!("{:016x}", self.rng.u64(..))
    }

    /// Lets about some milliseconds pass. Now and then the machine pauses.
    fn spend(&mut self, millis: f64) {
        let spread = (self.rng.f64() + self.rng.f64() - 1.0) * 0.8;
        let pause = if self.rng.f64() < 0.005 { 60.0 } else { 0.0 };
        self.now += millis * spread.exp() + pause;
    }

    fn write(&mut self, time: f64, service: &str, mut event: Value) {
        event["ts"] = json!((time * 1000.0) as u64);
        event["service"] = json!(service);
        self.lines += &format!("{event}\n");
    }

    fn log(&mut self, service: &str, span: &OpenSpan, level: &str, message: &str) {
        let line = json!({"level": level, "message": message, "trace_id": self.trace_id, "span_id": span.id});
        self.write(self.now, service, line);
    }

    fn open(&mut self, parent: &str) -> OpenSpan {
        OpenSpan {
            id: self.new_id(),
            parent: parent.to_owned(),
            start: self.now,
        }
    }

    fn close(&mut self, service: &str, span: OpenSpan, action: &str, outcome: Outcome) {
        let event = json!({
            "level": if outcome == Outcome::Failed { "error" } else { "info" },
            "action": action,
            "duration_ms": self.now - span.start,
            "trace_id": self.trace_id,
            "span_id": span.id,
            "parent_id": span.parent,
        });
        self.write(span.start, service, event);
    }

    fn start_up(&mut self, service: &Service) {
        for message in [
            "reading the settings",
            "opening the store",
            "warming the cache",
        ] {
            self.now += 1.0;
            self.write(
                self.now,
                service.name,
                json!({"level": "info", "message": message}),
            );
        }
    }

    /// Writes each service's metrics, or its next start and crash.
    fn report_state(&mut self) {
        let system = self.system;
        for (number, service) in system.services.iter().enumerate() {
            if self.has(number, Fault::CrashLoop) {
                self.start_up(service);
                let crash = json!({"level": "fatal", "message": "the store is corrupt"});
                self.write(self.now + 0.5, service.name, crash);
            } else if !self.has(number, Fault::Dead) {
                let backlog = if self.has(number, Fault::ExhaustedResource) {
                    400
                } else {
                    0
                };
                let metrics =
                    json!({"queue": backlog + self.rng.u32(1..20), "heap": self.rng.u32(200..300)});
                self.write(self.now, service.name, metrics);
            }
        }
    }

    fn serve(&mut self, number: usize, caller: &str) -> Outcome {
        let service = &self.system.services[number];
        let span = self.open(caller);
        self.log(service.name, &span, "info", "request taken up");
        self.spend(service.work);
        if self.has(number, Fault::SlowService) {
            self.spend(300.0);
        }
        if self.has(number, Fault::ExhaustedResource) {
            self.spend(1.5 * service.work);
        }
        if self.rng.f64() < service.chronic_errors {
            self.log(service.name, &span, "error", "the old index is stale");
        }
        let outcome = self.work(number, &span);
        self.close(
            service.name,
            span,
            &format!("serve {}", service.name),
            outcome,
        );
        outcome
    }

    fn work(&mut self, number: usize, span: &OpenSpan) -> Outcome {
        let service = &self.system.services[number];
        if self.has(number, Fault::EarlyReturn) {
            return Outcome::Done;
        }
        if self.has(number, Fault::SpreadingError) {
            self.log(service.name, span, "error", "a value is out of range");
            return Outcome::Failed;
        }
        let is_looping = self.has(number, Fault::ToolLoop);
        let topics = if is_looping {
            &["bread"; 25]
        } else {
            &NAMES[..self.rng.usize(1..3)]
        };
        for topic in topics {
            self.spend(0.5);
            self.log(
                service.name,
                span,
                "info",
                &format!("tool search: \"{topic}\""),
            );
        }
        for &callee in &service.callees {
            if self.call(number, callee, span) == Outcome::Failed {
                self.log(
                    service.name,
                    span,
                    "error",
                    "the request could not be completed",
                );
                return Outcome::Failed;
            }
        }
        self.log(service.name, span, "info", "answer stored");
        Outcome::Done
    }

    fn call(&mut self, caller: usize, callee: usize, parent: &OpenSpan) -> Outcome {
        let span = self.open(&parent.id);
        self.send_from(caller);
        let is_refused = self.has(callee, Fault::Unreachable) || self.has(callee, Fault::CrashLoop);
        let outcome = if is_refused {
            Outcome::Failed
        } else if self.has(callee, Fault::Dead) {
            self.spend(250.0);
            Outcome::Done
        } else {
            let outcome = self.serve(callee, &span.id);
            self.send_from(callee);
            outcome
        };
        // The span's name does not say whom it calls.
        let services = &self.system.services;
        self.close(
            services[caller].name,
            span,
            &format!("step{callee}"),
            outcome,
        );
        outcome
    }

    fn send_from(&mut self, service: usize) {
        self.spend(0.5);
        if self.has(service, Fault::SlowNetwork) {
            self.spend(150.0);
        }
    }
}
