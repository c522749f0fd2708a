// The whole trajectory in one picture: steps down, positions across.
const MAP_COLUMN = 8, MAP_ROW = 3;

function streamPicture(lane, row) {
  const length = lane.streams[row].finals.length, steps = lastFrame();
  const canvas = Object.assign(make("canvas", ""), { width: length * MAP_COLUMN, height: steps * MAP_ROW });
  const pen = canvas.getContext("2d"), colour = ink(row, 1), tick = getComputedStyle(find(".player")).color;
  if (data.forward) pen.setTransform(1, 0, 0, -1, 0, canvas.height);
  for (let position = 0; position < length; position++) {
    let settled = 0;
    for (let step = 1; step <= steps; step++) {
      const found = candidates(lane, row, position, step);
      if (!found[0]?.final) settled = step;
      Object.assign(pen, { fillStyle: colour, globalAlpha: 0.8 * (found.find((each) => each.final)?.odds ?? 0) });
      pen.fillRect(position * MAP_COLUMN, (step - 1) * MAP_ROW, MAP_COLUMN - 1, MAP_ROW);
    }
    Object.assign(pen, { fillStyle: tick, globalAlpha: 1 });
    pen.fillRect(position * MAP_COLUMN, settled * MAP_ROW, MAP_COLUMN - 1, Math.ceil(steps / 12));
  }
  const picture = make("div", "picture", "", [canvas]);
  Object.assign(picture, { role: "img", ariaLabel: `When each ${row ? "word" : "tag"} settles` });
  picture.onpointerdown = picture.onpointermove = ({ buttons, offsetY }) => buttons && seek(Math.round((offsetY / picture.clientHeight) * steps));
  return picture;
}

function buildMaps() {
  const maps = lanesShown().map((lane) =>
    make("figure", "map", "", [make("strong", "", lane.label), streamPicture(lane, 0), streamPicture(lane, 1), names("across", lane.streams[1].finals)]),
  );
  find(".maps").replaceChildren(...maps);
}
