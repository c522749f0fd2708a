// The unified attention map and PLayer's attention, at the step that is shown.
const ATTENTION_CELL = 12;

const hasAttention = () => data.attention?.lane === chosen;

function heatMap(values, rows, length) {
  const columns = values.length / lastFrame() / rows, start = (Math.max(frame, 1) - 1) * rows * columns;
  const canvas = Object.assign(make("canvas", ""), { width: columns, height: rows });
  const pen = canvas.getContext("2d"), step = values.subarray(start, start + rows * columns), most = Math.max(...step, 1);
  const inks = [ink(0, 1), ink(1, 1)];
  step.forEach((value, place) => {
    const row = Math.floor(place / columns);
    Object.assign(pen, { fillStyle: inks[+(row >= rows - length)], globalAlpha: (value / most) ** 0.7 });
    pen.fillRect(place % columns, row, 1, 1);
  });
  const box = make("div", columns === 2 * length ? "heat blocks" : "heat", "", [canvas]);
  Object.assign(box.style, { width: `${columns * ATTENTION_CELL}px`, height: `${rows * ATTENTION_CELL}px` });
  return { box, columns };
}

function drawAttention() {
  if (find(".attention").hidden) return;
  if (!hasAttention()) return find(".attention .grid").replaceChildren("Tracing…");
  const [between, styled] = data.attention.parts, [tags, words] = data.lanes[chosen].streams.map((each) => each.finals);
  const rows = Math.sqrt(between.length / lastFrame()), labels = [...tags, ...words].slice(-rows);
  const [map, personalities] = [between, styled].map((values) => heatMap(values, rows, words.length));
  const gammas = Array.from({ length: personalities.columns }, (_, index) => `γ${index + 1}`);
  find(".attention .grid").replaceChildren(
    make("span", ""), names("across", labels), names("across", gammas), names("down", labels), map.box, personalities.box,
  );
}
