// The player's scripts run together as the body of Gradio's js_on_load, which provides `element`, `props`, `watch` and
// `trigger`. Step 0 is the starting noise; step k has the posteriors of step k. Text only ever enters through textContent.
const NOISE = "···";

let data, frame = 0, chosen = 0;

const find = (selector) => element.querySelector(selector);
const lastFrame = () => data.lanes[0].phases.length;
const stepShown = () => (data.forward ? lastFrame() - frame : frame);
const lanesShown = () => (data.paired ? data.lanes : [data.lanes[chosen]]);
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const ink = (row, share) => `rgb(${getComputedStyle(element).getPropertyValue(row ? "--text-ink" : "--syntax-ink")} / ${share})`;

function make(tag, className, text = "", children = []) {
  const node = Object.assign(document.createElement(tag), { className, textContent: text });
  node.append(...children);
  return node;
}

function names(direction, labels) {
  return make("div", `names ${direction}`, "", labels.map((label) => make("span", "", label)));
}

function unpack(base64) {
  return new Uint16Array(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)).buffer);
}

function readScene(json) {
  data = JSON.parse(json);
  for (const stream of data?.lanes.flatMap((lane) => lane.streams) ?? []) {
    Object.assign(stream, { ids: unpack(stream.ids), odds: unpack(stream.odds) });
  }
  if (data?.attention) data.attention = { lane: data.chosen, parts: data.attention.map(unpack) };
}

// The likeliest tags (row 0) or words (row 1) at a position, best first. None while the stream is pure noise.
function candidates(lane, row, position, step) {
  const stream = lane.streams[row], final = stream.finals[position], held = stream.heldFrom[position];
  if (step >= held) return [{ name: final, odds: 1, final: true, held: true }];
  if (step === 0 || lane.clocks[step][row] === 1) return [];
  const offset = (at) => ((at - 1) * stream.finals.length + position) * data.candidates;
  const winner = held > lastFrame() ? stream.ids[offset(lastFrame())] : -1;
  return Array.from(stream.ids.subarray(offset(step), offset(step) + data.candidates), (id, rank) => ({
    name: id === winner ? final : stream.names[id],
    odds: stream.odds[offset(step) + rank] / data.certain,
    final: id === winner,
  }));
}
