//! Chromium with one page, driven through its DevTools protocol, so that the pointer and the keys are real.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::scratch::Scratch;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    session: Option<Value>,
}

/// A place in the window.
#[derive(Clone, Copy)]
pub struct Pointer {
    x: f64,
    y: f64,
}

impl Browser {
    /// Opens a file of a scratch folder.
    pub fn open(scratch: &Scratch, name: &str) -> Self {
        // Chromium starts as root only without its sandbox. It takes commands on descriptor 3, and answers on 4.
        let line = "exec chromium --headless $([ $(id -u) = 0 ] && echo --no-sandbox) --disable-gpu --no-first-run \
                    --disable-background-networking --disable-component-update --user-data-dir=profile \
                    --window-size=1280,900 --remote-debugging-pipe 3<&0 4>&1 >/dev/null 2>&1";
        let mut command = scratch.command(line);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Self {
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            last_id: 0,
            session: None,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attached = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target["targetId"], "flatten": true}),
        );
        browser.session = Some(attached["sessionId"].clone());
        browser.call(
            "Page.navigate",
            json!({"url": format!("file://{}", scratch.path(name).display())}),
        );
        browser.evaluate("new Promise(done => document.readyState == 'complete' ? done() : addEventListener('load', () => done()))");
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium has gone");
            let reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].clone();
            }
        }
    }

    /// The value of some JavaScript.
    pub fn evaluate(&mut self, expression: &str) -> Value {
        let parameters =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let reply = self.call("Runtime.evaluate", parameters);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].clone()
    }

    /// Scrolls to an element, and gives the place at some share of its width.
    pub fn place(&mut self, selector: &str, share: f64) -> Pointer {
        let rect = self.evaluate(&format!(
            "{{ const element = document.querySelector('{selector}');
               element.scrollIntoView({{block: 'center'}});
               element.getBoundingClientRect().toJSON() }}"
        ));
        let side = |name: &str| rect[name].as_f64().unwrap();
        Pointer {
            x: side("left") + share * side("width"),
            y: side("top") + side("height") / 2.0,
        }
    }

    fn mouse(&mut self, kind: &str, at: Pointer, button: &str) {
        let parameters =
            json!({"type": kind, "x": at.x, "y": at.y, "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", parameters);
    }

    pub fn point_at(&mut self, at: Pointer) {
        self.mouse("mouseMoved", at, "none");
    }

    pub fn drag(&mut self, from: Pointer, to: Pointer) {
        self.mouse("mousePressed", from, "left");
        self.mouse("mouseMoved", to, "left");
        self.mouse("mouseReleased", to, "left");
    }

    pub fn click(&mut self, selector: &str) {
        let at = self.place(selector, 0.5);
        self.drag(at, at);
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its commands do.
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
