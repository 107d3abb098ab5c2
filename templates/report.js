const timeline = document.querySelector(".timeline");
const rows = [...timeline.querySelectorAll("tbody tr")];
const control = name => timeline.querySelector(`[name=${name}]`);
const cell = (row, name) => row.querySelector(`.${name}`).textContent;
const choices = ["agent", "level"];
const tip = document.querySelector("#tip");
const rangeBar = document.querySelector("#range");
// The parts of the charts over which time runs. Each knows the milliseconds at its two ends.
const strips = [...document.querySelectorAll("rect[data-from]")];
// A drag over fewer pixels than this is a click.
const LEAST_DRAG = 4;
// The chosen time, as milliseconds `from` and `to`.
let range = null;

function isInRange(row) {
  if (!range) return true;
  const time = parseFloat(row.dataset.time);
  return range.from <= time && time <= range.to;
}

function filter() {
  const text = control("text").value.toLowerCase();
  for (const row of rows) {
    const isChosen = choices.every(name => ["", cell(row, name)].includes(control(name).value));
    row.hidden = !(isChosen && isInRange(row) && row.textContent.toLowerCase().includes(text));
  }
  const shown = rows.filter(row => !row.hidden).length;
  timeline.querySelector("output").textContent = `${shown} of ${rows.length} events`;
  rangeBar.querySelector("span").textContent = `${shown} of ${rows.length} listed events are in the chosen time.`;
  rangeBar.hidden = !range;
}

function timeAt(strip, x) {
  const box = strip.getBoundingClientRect();
  const share = Math.min(1, Math.max(0, (x - box.left) / box.width));
  return Number(strip.dataset.from) + share * (strip.dataset.to - strip.dataset.from);
}

// Shades the chosen time in every chart.
function shadeRange() {
  for (const shade of document.querySelectorAll(".chosen")) shade.remove();
  if (!range) return;
  for (const strip of strips) {
    const share = time => Math.min(1, Math.max(0, (time - strip.dataset.from) / (strip.dataset.to - strip.dataset.from)));
    const width = strip.width.baseVal.value;
    const shade = document.createElementNS(strip.namespaceURI, "rect");
    shade.classList.add("chosen");
    shade.setAttribute("x", strip.x.baseVal.value + share(range.from) * width);
    shade.setAttribute("width", (share(range.to) - share(range.from)) * width);
    shade.setAttribute("y", strip.y.baseVal.value);
    shade.setAttribute("height", strip.height.baseVal.value);
    strip.ownerSVGElement.append(shade);
  }
}

function clearRange() {
  range = null;
  shadeRange();
  filter();
}

function startDrag(down) {
  const strip = document.elementsFromPoint(down.clientX, down.clientY).find(element => strips.includes(element));
  if (!strip || down.button !== 0) return;
  const drag = new AbortController();
  const move = event => {
    const ends = [down.clientX, event.clientX].map(x => timeAt(strip, x));
    const isClick = Math.abs(event.clientX - down.clientX) < LEAST_DRAG;
    range = isClick ? null : { from: Math.min(...ends), to: Math.max(...ends) };
    shadeRange();
  };
  const end = event => {
    drag.abort();
    if (event.type === "pointerup") move(event);
    filter();
  };
  addEventListener("pointermove", move, { signal: drag.signal });
  addEventListener("pointerup", end, { signal: drag.signal });
  addEventListener("pointercancel", end, { signal: drag.signal });
}

function showTip(event) {
  const text = event.target.dataset?.hint;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const beside = (pointer, size, room) => Math.max(0, pointer + 14 + size > room ? pointer - 14 - size : pointer + 14);
  tip.style.left = `${beside(event.clientX, tip.offsetWidth, innerWidth)}px`;
  tip.style.top = `${beside(event.clientY, tip.offsetHeight, innerHeight)}px`;
}

// The browser would show a chart's titles too, but only after a second.
for (const title of document.querySelectorAll("rect > title")) {
  title.parentNode.dataset.hint = title.textContent;
  title.remove();
}
for (const name of choices) {
  const values = new Set(rows.map(row => cell(row, name)));
  for (const value of [...values].filter(Boolean).sort()) control(name).add(new Option(value, value));
}
timeline.addEventListener("input", filter);
rangeBar.querySelector("button").addEventListener("click", clearRange);
addEventListener("keydown", event => event.key === "Escape" && clearRange());
addEventListener("pointerdown", startDrag);
addEventListener("pointermove", showTip);
addEventListener("click", event => {
  if (getSelection().isCollapsed) event.target.closest(".events td")?.parentNode.classList.toggle("whole");
});
filter();
const list = timeline.querySelector(".scroll");
list.scrollTop = (timeline.querySelector(".chain")?.offsetTop ?? 0) - list.clientHeight / 2;
