// The tags and words of one step, and the rivals of the position that is pointed at.
let pointed = null;

function buildStages() {
  const stages = lanesShown().map((lane) => {
    const cells = lane.streams[1].finals.map((_, position) => {
      const cell = make("div", "cell", "", [make("span", "tag"), make("span", "word")]);
      Object.assign(cell.dataset, { position, lane: data.lanes.indexOf(lane) });
      // Fixed, and the same in both lanes, so that lines never reflow and positions line up.
      const letters = Math.max(4, ...lanesShown().map((each) => each.streams[1].finals[position].length));
      cell.style.setProperty("--letters", Math.min(letters, 24));
      return cell;
    });
    return make("div", "stage", "", [...(lane.label ? [make("strong", "label", lane.label)] : []), ...cells]);
  });
  pointed = null;
  find(".stages").replaceChildren(...stages);
}

function drawStages() {
  const best = (lane, row, position) => candidates(lane, row, position, stepShown())[0] ?? { name: NOISE, odds: 0 };
  element.querySelectorAll(".cell").forEach((cell) => {
    const lane = +cell.dataset.lane, position = +cell.dataset.position;
    [...cell.children].forEach((label, row) => {
      const { name, odds, held = false } = best(data.lanes[lane], row, position);
      const other = data.paired ? best(data.lanes[1 - lane], row, position).name : name;
      label.textContent = name;
      label.style.setProperty("--odds", odds);
      label.style.setProperty("--shown", name.length);
      label.classList.toggle("held", held);
      label.classList.toggle("differs", name !== NOISE && other.toLowerCase() !== name.toLowerCase());
    });
  });
  drawRivals();
}

function drawRivals() {
  const box = find(".candidates");
  const lists = pointed ? [0, 1].map((row) => candidates(data.lanes[pointed.dataset.lane], row, +pointed.dataset.position, stepShown())) : [];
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

for (const type of ["pointerover", "pointerleave"]) {
  element.addEventListener(type, ({ target }) => {
    pointed = target.closest(".cell");
    drawRivals();
  });
}
