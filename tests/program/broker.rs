//! `replay` and `record` against a real RabbitMQ, which each test starts on loopback.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use lapin::options::{ExchangeDeclareOptions, QueueDeclareOptions};
use lapin::{Connection, ExchangeKind};

use crate::scratch::Scratch;

/// A broker that lives as long as its standard input is open.
struct Broker {
    process: Child,
    url: String,
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "waited in vain for {what}"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Broker {
    fn start(scratch: &Scratch) -> Self {
        assert!(
            std::env::var_os("RABBITMQ").is_some(),
            "`make test` installs RabbitMQ and names its folder"
        );
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [amqp, node, epmd] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let line = format!(
            "mkdir -p broker && exec sh {}/scripts/broker.sh $PWD/broker {amqp} {node} {epmd}",
            env!("CARGO_MANIFEST_DIR")
        );
        let broker = Self {
            process: scratch
                .command(&line)
                .stdin(Stdio::piped())
                .spawn()
                .unwrap(),
            url: format!("amqp://127.0.0.1:{amqp}"),
        };
        wait_until("the broker", || {
            scratch
                .run(&format!("record --amqp {} --count 0", broker.url))
                .code
                == 0
        });
        broker
    }

    /// Starts a recording, and returns once its queue is bound.
    fn record(&self, scratch: &Scratch, flags: &str) -> Child {
        let line = format!("exec backtrail record --amqp {} {flags}", self.url);
        let (mut child, mut note) = (
            scratch
                .command(&line)
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
            String::new(),
        );
        BufReader::new(child.stderr.as_mut().unwrap())
            .read_line(&mut note)
            .unwrap();
        assert!(note.contains("recording"), "{note}");
        child
    }

    fn replay(&self, scratch: &Scratch, flags: &str) {
        scratch.ok(&format!("replay --speed max --amqp {} {flags}", self.url));
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

fn keys(scratch: &Scratch, trace: &str) -> String {
    scratch.run(&format!("query {trace} --format keys")).out
}

/// The broker's own matching, through an exchange that exists already and is durable.
fn routes_as_query_selects(scratch: &Scratch, broker: &Broker) {
    let (mut random, trace) = (fastrand::Rng::with_seed(1), "traces/dying-seller");
    let lines: Vec<String> = keys(scratch, trace)
        .lines()
        .map(|line| line.split(' ').next().unwrap().into())
        .collect();
    let mut binding = || {
        let (key, length) = (random.choice(&lines).unwrap(), random.usize(1..18));
        let tail = random.bool().then_some("#");
        let words = key
            .split('.')
            .take(length)
            .map(|word| [word, word, word, "*", "*", "#", "#", "client1"][random.usize(..8)]);
        words.chain(tail).collect::<Vec<_>>().join(".")
    };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let connection = Connection::connect(&broker.url, Default::default())
            .await
            .unwrap();
        let (channel, mut queues) = (connection.create_channel().await.unwrap(), Vec::new());
        let durable = ExchangeDeclareOptions {
            durable: true,
            ..Default::default()
        };
        channel
            .exchange_declare(
                "kept".into(),
                ExchangeKind::Topic,
                durable,
                Default::default(),
            )
            .await
            .unwrap();
        for key in (0..200).map(|_| binding()) {
            let own = QueueDeclareOptions {
                exclusive: true,
                ..Default::default()
            };
            let queue = channel
                .queue_declare("".into(), own, Default::default())
                .await
                .unwrap()
                .name()
                .clone();
            channel
                .queue_bind(
                    queue.clone(),
                    "kept".into(),
                    key.as_str().into(),
                    Default::default(),
                    Default::default(),
                )
                .await
                .unwrap();
            queues.push((key, queue));
        }
        broker.replay(scratch, &format!("{trace} --exchange kept"));
        let mut matching = 0;
        for (key, queue) in queues {
            let mut routed = String::new();
            while let Some(message) = channel
                .basic_get(queue.clone(), Default::default())
                .await
                .unwrap()
            {
                routed += &format!("{}\n", String::from_utf8_lossy(&message.data));
            }
            matching += usize::from(!routed.is_empty());
            assert_eq!(
                routed,
                keys(scratch, &format!("{trace} -k '{key}'")),
                "{key}"
            );
        }
        assert!((40..190).contains(&matching), "{matching}");
    });
}

fn comes_back_the_same(scratch: &Scratch, broker: &Broker) {
    for (number, selector) in ["#", "SELLER*.{s}.*.info.# msg.price>5"]
        .into_iter()
        .enumerate()
    {
        let wanted = keys(scratch, &format!("traces/sweep.log.gz -k '{selector}'"));
        let mut recording = broker.record(
            scratch,
            &format!(
                "-k '{selector}' --count {} --for 3m -o {number}.jsonl",
                wanted.lines().count()
            ),
        );
        broker.replay(scratch, "traces/sweep.log.gz");
        assert!(recording.wait().unwrap().success() && !wanted.is_empty());
        assert!(
            keys(scratch, &format!("{number}.jsonl")) == wanted,
            "{selector}"
        );
    }
}

fn a_killed_recording_is_readable_and_is_appended_to(scratch: &Scratch, broker: &Broker) {
    let events = keys(scratch, "traces/cases/1").lines().count();
    for (round, signal, code) in [(1, "KILL", None), (2, "INT", Some(0))] {
        let mut recording = broker.record(scratch, "-o kept.jsonl");
        broker.replay(scratch, "traces/cases/1");
        wait_until("the events", || {
            scratch.read("kept.jsonl").lines().count() == round * events
        });
        scratch.shell(&format!("kill -{signal} {}", recording.id()));
        assert_eq!(recording.wait().unwrap().code(), code);
        assert_eq!(
            scratch.ok("query kept.jsonl --strict --count").trim(),
            (round * events).to_string()
        );
    }
    scratch.write("notes.txt", "mine");
    scratch.refuses(
        &format!("record --amqp {} -o notes.txt", broker.url),
        "is no recording",
    );
    assert_eq!(scratch.read("notes.txt"), "mine");
}

fn credentials_are_never_shown(scratch: &Scratch, broker: &Broker) {
    let with = |credentials: &str| {
        format!(
            "backtrail record --count 0 --amqp '{}'",
            broker.url.replace("//", &format!("//{credentials}"))
        )
    };
    for line in [
        with("guest:hunter2@"),
        with("guest:1/hunter2@"),
        format!("BACKTRAIL_AMQP_PASSWORD=hunter2 {}", with("")),
    ] {
        let ran = scratch.shell(&line);
        assert!(ran.code == 2 && !ran.err.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn replay_and_record() {
    let scratch = Scratch::new();
    let broker = Broker::start(&scratch);
    routes_as_query_selects(&scratch, &broker);
    comes_back_the_same(&scratch, &broker);
    a_killed_recording_is_readable_and_is_appended_to(&scratch, &broker);
    credentials_are_never_shown(&scratch, &broker);

    scratch.write(
        "slow.csv",
        "time,action\n1700000000,a\n1700000000,b\n1700003600,c\n",
    );
    let recording = broker.record(&scratch, "-o lost.jsonl");
    let replay = scratch
        .command(&format!("backtrail replay slow.csv --amqp {}", broker.url))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the first events", || {
        scratch.read("lost.jsonl").lines().count() == 2
    });
    drop(broker);
    for (process, saying) in [
        (replay, "go on with --skip"),
        (recording, "the recording ends here"),
    ] {
        let output = process.wait_with_output().unwrap();
        assert!(
            output.status.code() == Some(2)
                && String::from_utf8_lossy(&output.stderr).contains(saying),
            "{output:?}"
        );
    }
    assert_eq!(
        scratch.ok("replay slow.csv --skip 2").split('.').nth(2),
        Some("c")
    );
}

#[test]
fn the_tracing_plugins_logs_load_and_replay() {
    let scratch = Scratch::with("broker/plugins", "[rabbitmq_tracing].");
    // The plugin needs the management plugin, whose listener is kept on loopback too.
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let (folder, listener) = (
        scratch.path("traced"),
        format!(
            "{{rabbitmq_management, [{{tcp_config, [{{ip, \"127.0.0.1\"}}, {{port, {port}}}]}}]}}"
        ),
    );
    scratch.write(
        "broker/advanced.config",
        format!("[{{rabbitmq_tracing, [{{directory, {folder:?}}}]}}, {listener}]."),
    );
    let broker = Broker::start(&scratch);
    for form in ["text", "json"] {
        let body = format!(r##"{{"format":"{form}","pattern":"#"}}"##);
        let put = format!(
            "python3 -c 'import http.client, sys; c = http.client.HTTPConnection(\"127.0.0.1\", {port}); c.request(\"PUT\", \"/api/traces/%2f/{form}\", sys.argv[1], \
             {{\"Authorization\": \"Basic Z3Vlc3Q6Z3Vlc3Q=\", \"Content-Type\": \"application/json\"}}); sys.exit(c.getresponse().status > 299)' '{body}'"
        );
        wait_until("the plugin", || scratch.shell(&put).code == 0);
    }
    let wanted = keys(&scratch, "traces/dying-seller");
    let count = format!("--count {} --for 3m", wanted.lines().count());
    let mut recording = broker.record(&scratch, &format!("{count} -o first.jsonl"));
    broker.replay(&scratch, "traces/dying-seller");
    recording.wait().unwrap();
    for form in ["text", "json"] {
        wait_until("the plugin's log", || {
            keys(&scratch, &format!("traced/{form}.log")) == wanted
        });
    }
    scratch.shell("cp traced/*.log .");
    for form in ["text", "json"] {
        let mut recording = broker.record(&scratch, &format!("{count} -o {form}.jsonl"));
        broker.replay(&scratch, &format!("{form}.log"));
        recording.wait().unwrap();
        assert_eq!(
            scratch.events(&format!("{form}.jsonl"), "routing_key,body"),
            scratch.events("first.jsonl", "routing_key,body")
        );
    }
}
