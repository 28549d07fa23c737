"use strict";
const MOST_LABELLED = 80;
const MOST_EDGES = 300;

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const changes = all("#changes details");
const texts = changes.map((change) => change.textContent.toLowerCase());
const buttons = new Map(all("#order button").map((button) => [Number(button.dataset.step), button]));
const earlier = new Map();
const later = new Map();
let picked = null;

for (const [first, then] of JSON.parse(byId("links").textContent)) {
  (earlier.get(then) ?? earlier.set(then, []).get(then)).push(first);
  (later.get(first) ?? later.set(first, []).get(first)).push(then);
}

// The nearest steps that have a button. The others only join groups or evaluate something.
function neighbours(step, links) {
  const seen = new Set(links.get(step));
  for (const next of seen) {
    if (!buttons.has(next)) links.get(next)?.forEach((further) => seen.add(further));
  }
  return [...seen].filter((next) => buttons.has(next));
}

function drawEdges(pairs) {
  const origin = byId("order").getBoundingClientRect();
  const end = (step, side) => {
    const box = buttons.get(step).getBoundingClientRect();
    return [box.left + box.width / 2 - origin.left, box[side] - origin.top];
  };
  const visible = pairs.filter((pair) => pair.every((step) => !buttons.get(step).hidden));
  const curves = visible.slice(0, MOST_EDGES).map(([first, then]) => {
    const [[x1, y1], [x2, y2]] = [end(first, "bottom"), end(then, "top")];
    return `M${x1} ${y1}C${x1} ${y1 + 20} ${x2} ${y2 - 20} ${x2} ${y2}`;
  });
  byId("edges").innerHTML = `<path d="${curves.join("")}"/>`;
}

function drawOrder() {
  const visible = [...buttons.keys()].filter((step) => !buttons.get(step).hidden);
  const dense = visible.length > MOST_LABELLED;
  byId("order").classList.toggle("dense", dense);
  byId("order").classList.toggle("focused", picked !== null);
  all("#order .near, #order .current").forEach((button) => button.classList.remove("near", "current"));
  if (picked === null) {
    byId("picked").textContent = "";
    drawEdges(dense ? [] : visible.flatMap((step) => neighbours(step, earlier).map((first) => [first, step])));
    return;
  }
  const [before, after] = [neighbours(picked, earlier), neighbours(picked, later)];
  buttons.get(picked).classList.add("current");
  [...before, ...after].forEach((step) => buttons.get(step).classList.add("near"));
  byId("picked").textContent = `${buttons.get(picked).textContent}: waits for ${before.length}, holds up ${after.length}`;
  drawEdges([...before.map((first) => [first, picked]), ...after.map((then) => [picked, then])]);
}

function applyFilter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const kinds = new Set(all("header :checked").map((box) => box.value));
  changes.forEach((change, at) => {
    change.hidden = !kinds.has(change.dataset.kind) || !words.every((word) => texts[at].includes(word));
  });
  // Changes are listed in the digest's order, so each of its lines stands for the next few.
  let next = 0;
  for (const line of all("#digest li")) {
    line.hidden = changes.slice(next, (next += Number(line.dataset.count))).every((change) => change.hidden);
  }
  buttons.forEach((button) => (button.hidden = changes[button.dataset.change]?.hidden ?? false));
  all(".wave").forEach((wave) => (wave.hidden = !wave.querySelector("button:not([hidden])")));
  byId("shown").textContent = `${changes.filter((change) => !change.hidden).length} of ${changes.length} shown`;
  picked = null;
  drawOrder();
}

buttons.forEach((button, step) => {
  button.title = button.textContent;
  button.onclick = () => {
    picked = picked === step ? null : step;
    drawOrder();
    const change = changes[button.dataset.change];
    if (change && picked !== null) {
      change.open = true;
      change.scrollIntoView({ block: "nearest" });
    }
  };
});
changes.forEach((change) => (change.open = changes.length <= 20));
document.querySelector("header").oninput = applyFilter;
window.onresize = drawOrder;
applyFilter();
