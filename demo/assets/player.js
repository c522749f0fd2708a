// Runs once as the body of Gradio's js_on_load, which provides `element`, `props` and `watch`.
// Frame 0 is the starting noise; frame k shows the posteriors of step k. Text only ever enters through textContent.
const PLAY_MILLISECONDS = 4000;
const NOISE = "···";
const PHASE_NAMES = {
  syntax: "Phase 1: syntax alone",
  both: "Phase 2: syntax and text together",
  text: "Phase 3: text on finished syntax",
};

let data, streams, timer = null, frame = 0, chosen = 0, pointed = null;

const find = (selector) => element.querySelector(selector);
const lastFrame = () => data.phases.length;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

function make(tag, className, text = "", children = []) {
  const node = Object.assign(document.createElement(tag), { className, textContent: text });
  node.append(...children);
  return node;
}

function unpack(base64) {
  return new Uint16Array(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)).buffer);
}

function readStream({ ids, odds, held }, names, finals, clock) {
  return { ids: unpack(ids), odds: unpack(odds), held, names, finals, clock };
}

function candidates(stream, position, at) {
  if (stream.held[position]) return [{ name: stream.finals[position], odds: 1 }];
  if (at === 0) return [];
  const offset = (step) => ((step - 1) * stream.held.length + position) * data.candidates;
  const winner = stream.ids[offset(lastFrame())];
  return Array.from(stream.ids.subarray(offset(at), offset(at) + data.candidates), (id, rank) => ({
    name: id === winner ? stream.finals[position] : stream.names[id],
    odds: stream.odds[offset(at) + rank] / data.certain,
  }));
}

function choose(index) {
  chosen = Math.max(0, Math.min(index, data.samples.length - 1));
  const sample = data.samples[chosen];
  streams = [
    readStream(sample.tagStream, data.tagNames, sample.tags, 0),
    readStream(sample.wordStream, data.wordNames, sample.words, 1),
  ];
  const cells = sample.words.map((word, position) => {
    const cell = make("div", "cell", "", [make("span", "tag"), make("span", "word")]);
    cell.dataset.position = position;
    cell.style.setProperty("--letters", Math.min(Math.max(word.length, 4), 24)); // fixed, so that lines never reflow
    return cell;
  });
  pointed = null;
  find(".stage").replaceChildren(...cells);
  element.querySelectorAll(".sample").forEach((button, number) => button.setAttribute("aria-pressed", number === chosen));
}

function show(wanted) {
  frame = Math.max(0, Math.min(wanted, lastFrame()));
  const clocks = data.clocks[frame];
  element.querySelectorAll(".cell").forEach((cell, position) => {
    streams.forEach((stream, row) => {
      const waiting = clocks[stream.clock] === 1 && !stream.held[position];
      const best = waiting ? { name: NOISE, odds: 0 } : candidates(stream, position, frame)[0];
      const label = cell.children[row];
      label.textContent = best.name;
      label.style.setProperty("--odds", best.odds);
      label.style.setProperty("--shown", best.name.length);
      label.classList.toggle("held", stream.held[position]);
    });
  });
  const phase = frame === 0 ? "Pure noise" : PHASE_NAMES[data.phases[frame - 1]];
  find(".phase").textContent = frame === lastFrame() ? "Finished" : phase;
  find(".noise").textContent = `noise left: syntax ${percent(clocks[0])}, text ${percent(clocks[1])}`;
  find(".counter").textContent = `step ${frame} / ${lastFrame()}`;
  find(".scrubber").value = frame;
  showCandidates();
}

function showCandidates() {
  const box = find(".candidates");
  const lists = pointed ? streams.map((stream) => candidates(stream, +pointed.dataset.position, frame)) : [];
  box.hidden = !lists.some((list) => list.length);
  if (box.hidden) return;
  const line = ({ name, odds }) => {
    const row = make("div", "candidate", "", [make("span", "", name), make("span", "", percent(odds))]);
    row.style.setProperty("--odds", odds);
    return row;
  };
  box.replaceChildren(...lists.map((list, row) => make("div", row ? "words" : "tags", "", list.map(line))));
  const cell = pointed.getBoundingClientRect(), player = find(".player").getBoundingClientRect();
  box.style.left = `${Math.max(0, Math.min(cell.left - player.left, player.width - box.offsetWidth - 8))}px`;
  box.style.top = `${cell.bottom - player.top + 4}px`;
}

function pause() {
  clearInterval(timer);
  timer = null;
  find(".toggle").textContent = "Play";
}

function play() {
  pause();
  if (frame === lastFrame()) show(0);
  find(".toggle").textContent = "Pause";
  timer = setInterval(() => {
    show(frame + 1);
    if (frame === lastFrame()) pause();
  }, Math.min(PLAY_MILLISECONDS / lastFrame(), 500));
}

function seek(wanted) {
  pause();
  show(wanted);
}

function replay(index) {
  choose(index);
  seek(lastFrame());
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) play();
}

function load() {
  data = JSON.parse(props.value);
  find(".player").inert = !data;
  if (!data) return void (find(".phase").textContent = "Writing the first texts…");
  find(".scrubber").max = lastFrame();
  find(".phase-strip").replaceChildren(...data.phases.map((phase) => make("span", phase)));
  const items = data.samples.map((sample, index) => {
    const button = Object.assign(make("button", "sample", sample.decoded ?? sample.text), { type: "button" });
    const rounded = sample.decoded ? [make("p", "rounded", `By rounding: ${sample.text}`)] : [];
    button.dataset.sample = index;
    return make("li", "", "", [button, ...rounded]);
  });
  find(".samples").replaceChildren(...items);
  replay(0);
}

const ACTIONS = {
  toggle: () => (timer === null ? play() : pause()),
  back: () => seek(frame - 1),
  forward: () => seek(frame + 1),
};
const KEYS = {
  " ": ACTIONS.toggle,
  ArrowLeft: ACTIONS.back,
  ArrowRight: ACTIONS.forward,
  Home: () => seek(0),
  End: () => seek(lastFrame()),
  ArrowUp: () => (choose(chosen - 1), show(frame)),
  ArrowDown: () => (choose(chosen + 1), show(frame)),
};

element.addEventListener("click", ({ target }) => {
  const { action, sample } = target.closest("button")?.dataset ?? {};
  if (action) ACTIONS[action]();
  if (sample) replay(+sample);
});
element.addEventListener("input", ({ target }) => seek(+target.value));
element.addEventListener("keydown", (event) => {
  const pressesControl = event.key === " " && event.target.matches("[data-action]");
  if (!(event.key in KEYS) || pressesControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
for (const type of ["pointerover", "pointerleave"]) {
  element.addEventListener(type, ({ target }) => {
    pointed = target.closest(".cell");
    showCandidates();
  });
}

watch("value", load);
load();
