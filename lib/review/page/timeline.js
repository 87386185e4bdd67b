// A lane per class over time. Bars show how many events sound in each column of pixels.

const MAX_LANES = 12, LANE_HEIGHT = 22, AXIS_HEIGHT = 20, NAME_WIDTH = 104, COLUMN_WIDTH = 2;
const TICK_STEPS = [1, 5, 15, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY,
                    7 * DAY, 28 * DAY, 91 * DAY, 365 * DAY, 3650 * DAY];
const timeline = {from: 0, to: 1, width: 1, lanes: [], drag: null};

const timeAtX = x =>
  timeline.from + (x - NAME_WIDTH) / timeline.width * (timeline.to - timeline.from);
const xAtTime = time =>
  NAME_WIDTH + (time - timeline.from) / (timeline.to - timeline.from) * timeline.width;
const clipAt = time =>
  Math.max(0, clipStarts.findLastIndex((start, clip) => start <= time && clip < clips.length));

function describeTime(time) {
  if (view.byClock) return clockText(time);
  const clip = clipAt(time);
  return `${textOf(clips[clip] ?? '')} at ${(time - clipStarts[clip]).toFixed(1)} s`;
}

function wholeRange() {
  let from = Infinity, to = -Infinity;
  for (const event of events) {
    const time = timeOf(event);
    if (time === null) continue;
    from = Math.min(from, time);
    to = Math.max(to, time + event.offset - event.onset);
  }
  if (!view.byClock || from > to) return [0, clipStarts.at(-1) || 1];
  const margin = (to - from) / 100 + 0.5;
  return [from - margin, to + margin];
}

// The classes that have events in view, as {label, count}, the commonest first.
function commonestClasses(shown) {
  const counts = classes.map((_, label) => ({label, count: 0}));
  for (const event of shown) counts[event.label].count++;
  return counts.filter(({count}) => count).sort((a, b) => b.count - a.count);
}

function fitText(pen, text, width) {
  if (pen.measureText(text).width <= width) return text;
  const letters = [...text].slice(0, 80);
  while (letters.length && pen.measureText(letters.join('') + '…').width > width) letters.pop();
  return letters.join('') + '…';
}

// As [time, text].
function clockTicks() {
  const least = (timeline.to - timeline.from) * 78 / timeline.width;
  const step = TICK_STEPS.find(seconds => seconds >= least) ?? least, ticks = [];
  for (let time = Math.ceil(timeline.from / step) * step; time < timeline.to; time += step) {
    const text = clockText(time);
    ticks.push([time, time % DAY ? text.slice(11, step < 60 ? 19 : 16) : text.slice(0, 10)]);
  }
  return ticks;
}

function recordingTicks() {
  const ticks = [];
  for (let clip = clipAt(timeline.from), free = 0; clipStarts[clip] < timeline.to; clip++) {
    const time = Math.max(clipStarts[clip], timeline.from);
    if (clip === clips.length || xAtTime(time) < free) continue;
    ticks.push([time, textOf(clips[clip]).split('/').at(-1)]);
    free = xAtTime(time) + 90;
  }
  return ticks;
}

function drawAxis(pen, style, bottom) {
  const ticks = view.byClock ? clockTicks() : recordingTicks();
  pen.font = `11px ${style.fontFamily}`;
  ticks.forEach(([time, text], i) => {
    const x = Math.round(xAtTime(time)), room = xAtTime(ticks[i + 1]?.[0] ?? timeline.to) - x - 6;
    pen.fillStyle = style.getPropertyValue('--line');
    pen.fillRect(x, 0, 1, bottom + AXIS_HEIGHT - 4);
    pen.fillStyle = style.getPropertyValue('--faint');
    if (room > (view.byClock ? pen.measureText(text).width : 40))
      pen.fillText(fitText(pen, text, room), x + 4, bottom + AXIS_HEIGHT / 2);
  });
}

// For each lane, the events that sound in each column.
function countColumns(shown) {
  const columns = Math.ceil(timeline.width / COLUMN_WIDTH), counts = [];
  const columnAt = time =>
    Math.min(Math.max(Math.floor((xAtTime(time) - NAME_WIDTH) / COLUMN_WIDTH), 0), columns - 1);
  for (const label of timeline.lanes) counts[label] = new Int32Array(columns + 1);
  for (const event of shown) {
    const lane = counts[event.label], time = timeOf(event);
    if (!lane) continue;
    lane[columnAt(time)]++;
    lane[columnAt(time + event.offset - event.onset) + 1]--;
  }
  counts.forEach(lane => lane.forEach((_, i) => lane[i] += lane[i - 1] ?? 0));
  return timeline.lanes.map(label => counts[label]);
}

function drawLane(pen, style, counts, lane) {
  const label = timeline.lanes[lane], bottom = (lane + 1) * LANE_HEIGHT, most = Math.max(...counts);
  pen.globalAlpha = view.label < 0 || view.label === label ? 1 : 0.3;
  pen.fillStyle = style.color;
  pen.fillText(fitText(pen, className(label), NAME_WIDTH - 8), 0, bottom - LANE_HEIGHT / 2 + 2);
  pen.fillStyle = style.getPropertyValue('--line');
  pen.fillRect(NAME_WIDTH, bottom, timeline.width, 1);
  pen.fillStyle = classColour(label);
  counts.forEach((count, column) => {
    const height = count && 2 + (LANE_HEIGHT - 6) * count / most;
    pen.fillRect(NAME_WIDTH + column * COLUMN_WIDTH, bottom - height, COLUMN_WIDTH, height);
  });
}

// `shown` are the events in view, and `commonest` their classes.
function drawTimeline(shown, commonest) {
  const canvas = byId('timeline'), style = getComputedStyle(canvas), pen = canvas.getContext('2d');
  timeline.lanes = commonest.map(({label}) => label)
    .filter((label, rank) => rank < MAX_LANES || label === view.label);
  [timeline.from, timeline.to] = view.range ?? wholeRange();
  const bottom = Math.max(timeline.lanes.length, 1) * LANE_HEIGHT;
  canvas.style.height = `${bottom + AXIS_HEIGHT}px`;
  timeline.width = Math.max(canvas.clientWidth - NAME_WIDTH, 1);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  drawAxis(pen, style, bottom);
  pen.font = `12px ${style.fontFamily}`;
  countColumns(shown).forEach((counts, lane) => drawLane(pen, style, counts, lane));
  byId('range').textContent = view.byClock
    ? `${clockText(timeline.from).slice(0, 16)} to ${clockText(timeline.to).slice(0, 16)}` : '';
  byId('unzoom').hidden = !view.range;
}

// Dragging picks a range, a click zooms in fivefold, and a click on a name picks its class.
function listenToTimeline(changeView) {
  const canvas = byId('timeline');
  const clamped = x => Math.min(Math.max(x, NAME_WIDTH), NAME_WIDTH + timeline.width);
  canvas.onpointerleave = () =>
    byId('pointer').textContent = 'Drag or click to zoom in. Click a name to review that class.';
  canvas.onpointerleave();
  canvas.onpointerdown = ({offsetX, pointerId, isTrusted}) => {
    timeline.drag = offsetX;
    if (isTrusted) canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = ({offsetX}) => {
    byId('pointer').textContent = describeTime(timeAtX(clamped(offsetX)));
    if (timeline.drag === null) return;
    const [left, right] = [timeline.drag, offsetX].map(clamped).sort((a, b) => a - b);
    canvas.style.background =
      `linear-gradient(90deg, #0000 ${left}px, #5b93ee40 0 ${right}px, #0000 0)`;
  };
  canvas.onpointercancel = () => {
    timeline.drag = null;
    canvas.style.background = '';
  };
  canvas.onpointerup = ({offsetX, offsetY}) => {
    const start = timeline.drag, isClick = Math.abs(offsetX - start) < 4;
    canvas.onpointercancel();
    if (start === null) return;
    if (isClick && offsetX < NAME_WIDTH) {
      const label = timeline.lanes[Math.floor(offsetY / LANE_HEIGHT)] ?? -1;
      changeView({label: label === view.label ? -1 : label});
      return;
    }
    const ends = isClick ? [-1, 1].map(side => offsetX + side * timeline.width / 10) : [start, offsetX];
    const [from, to] = ends.map(clamped).map(timeAtX).sort((a, b) => a - b);
    changeView({range: [from, Math.max(to, from + 1)]});
  };
}
