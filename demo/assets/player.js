// The transport, the list of texts and the panels.
const PLAY_MILLISECONDS = 4000;
const PHASE_NAMES = {
  syntax: "Phase 1: syntax alone",
  both: "Phase 2: syntax and text together",
  text: "Phase 3: text on finished syntax",
};

let timer = null;

const field = (name) => find(`.editor [name=${name}]`);

function setPanel(name, open) {
  find(`.${name}`).hidden = !open;
  find(`[data-panel=${name}]`).ariaExpanded = open;
  if (open && name === "trajectory") buildMaps();
  if (open && name === "editor") pause();
  if (open && name === "attention" && !hasAttention()) trigger("submit", { action: "attention", chosen, frame });
  drawAttention();
}

function choose(index) {
  chosen = find(".player").dataset.chosen = Math.max(0, Math.min(index, data.lanes.length - 1));
  const lane = data.lanes[chosen];
  buildStages();
  if (!find(".trajectory").hidden) buildMaps();
  if (!hasAttention()) setPanel("attention", false);
  find("[data-panel=attention]").hidden = !hasAttention() && (data.forward || !trigger);
  find(".phase-strip").replaceChildren(...lane.phases.map((phase) => make("span", phase)));
  field("position").replaceChildren(...lane.streams[1].finals.map((word, place) => new Option(`${place + 1}: ${word}`, place)));
  field("tag").replaceChildren(new Option("as it goes", ""), ...lane.streams[0].names.map((tag) => new Option(tag)));
  element.querySelectorAll(".sample").forEach((button, number) => (button.ariaPressed = number === chosen));
}

function phaseName() {
  if (data.forward) return frame === 0 ? "Your sentence" : "Adding noise: what each vector says by itself";
  if (frame === 0) return data.lanes[chosen].clocks[0][1] < 1 ? "Your sentence, partly noised" : "Pure noise";
  return frame === lastFrame() ? "Finished" : PHASE_NAMES[data.lanes[chosen].phases[frame - 1]];
}

function show(wanted) {
  frame = Math.max(0, Math.min(wanted, lastFrame()));
  const clocks = data.lanes[chosen].clocks[stepShown()];
  find(".phase").textContent = phaseName();
  find(".noise").textContent = `noise: syntax ${percent(clocks[0])}, text ${percent(clocks[1])}`;
  find(".counter").textContent = `step ${frame} / ${lastFrame()}`;
  find(".scrubber").value = frame;
  find(".maps").style.setProperty("--progress", frame / lastFrame());
  drawStages();
  drawAttention();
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
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  seek(still && !data.forward ? lastFrame() : 0);
  if (!still) play();
}

function load() {
  readScene(props.value);
  find(".player").inert = !data;
  if (!data) return void (find(".phase").textContent = "Writing the first texts…");
  find(".scrubber").max = lastFrame();
  const items = data.lanes.map((lane, index) => {
    const button = Object.assign(make("button", "sample", lane.text), { type: "button" });
    button.dataset.sample = index;
    return make("li", "", "", [button, ...(lane.rounded ? [make("p", "rounded", `By rounding: ${lane.rounded}`)] : [])]);
  });
  find(".samples").replaceChildren(...items);
  find("[data-panel=editor]").hidden = data.forward || !trigger;
  replay(data.chosen);
  if (data.frame !== null) seek(data.frame);
  setPanel("editor", false);
  setPanel("trajectory", data.showsMap || !find(".trajectory").hidden);
  setPanel("attention", hasAttention());
}

const ACTIONS = {
  toggle: () => (timer === null ? play() : pause()),
  back: () => seek(frame - 1),
  forward: () => seek(frame + 1),
  branch: () => {
    const edit = { position: +field("position").value, word: field("word").value, tag: field("tag").value };
    trigger("submit", { action: "branch", chosen, frame, ...edit });
  },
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

// Clicking a position offers its present guess for pinning, or for typing over.
function edit({ lane, position }) {
  choose(+lane);
  show(frame);
  setPanel("editor", true);
  field("position").value = position;
  field("word").value = candidates(data.lanes[chosen], 1, +position, frame)[0]?.name ?? "";
  field("word").select();
}

element.addEventListener("click", ({ target }) => {
  const { action, sample, panel } = target.closest("button")?.dataset ?? {};
  if (action) ACTIONS[action]();
  if (sample) replay(+sample);
  if (panel) setPanel(panel, find(`.${panel}`).hidden);
  if (target.closest(".cell") && !find("[data-panel=editor]").hidden) edit(target.closest(".cell").dataset);
});
element.addEventListener("input", ({ target }) => target.matches(".scrubber") && seek(+target.value));
element.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".editor input")) ACTIONS.branch();
  const isOwn = event.target.closest(".editor") || (event.key === " " && event.target.matches("[data-action], [data-panel]"));
  if (!(event.key in KEYS) || isOwn || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});

watch("value", load);
load();
